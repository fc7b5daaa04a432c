package noquery_test

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	_ "cluster/installer/wizard" // links Bubble Tea in, as it is in cluster
)

// TestStartingSendsNoQuery starts this program again on a terminal, with no test to run.
func TestStartingSendsNoQuery(t *testing.T) {
	command := exec.Command(os.Args[0], "-test.run=^$")
	command.Env = []string{"TERM=xterm-256color"}
	terminal, err := pty.Start(command)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	out, _ := io.ReadAll(terminal) // it ends with an error once the program has gone
	if err := command.Wait(); err != nil || !strings.Contains(string(out), "PASS") || strings.Contains(string(out), "\x1b") {
		t.Errorf("it printed %q (%v)", out, err)
	}
}
