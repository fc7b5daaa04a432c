package proctree

import (
	"bufio"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestDescendantsComeAfterTheirParents(t *testing.T) {
	shell := exec.Command("sh", "-c", "sleep 600 & echo $!; wait")
	output, err := shell.StdoutPipe()
	if err != nil || shell.Start() != nil {
		t.Fatal("cannot start a shell")
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	grandchild, _ := strconv.Atoi(strings.TrimSpace(line))
	found := Descendants(os.Getpid())
	if len(found) != 2 || found[0].PID != shell.Process.Pid || found[1].PID != grandchild || found[0].ProportionalBytes() <= 0 {
		t.Errorf("found %+v, want %d and %d", found, shell.Process.Pid, grandchild)
	}
	if grandchild > 0 {
		_ = unix.Kill(grandchild, unix.SIGKILL)
	}
	_ = shell.Wait()
}

// A process chooses its own name, which must not be able to hide it.
func FuzzNameInStat(f *testing.F) {
	f.Add("a) Z 1 1 1 (\n")
	f.Fuzz(func(t *testing.T, name string) {
		got, alive := parseStat(9, []byte("9 ("+name+") S 8 7 6 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5 100 3 0\n"))
		if want := (Process{PID: 9, Parent: 8, Group: 7, Session: 6, RSSBytes: 3 * int64(os.Getpagesize())}); got != want || !alive {
			t.Errorf("%+v, alive: %v", got, alive)
		}
	})
}
