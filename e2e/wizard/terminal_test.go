//go:build e2e

package wizard

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

// terminal runs a command on a pseudo-terminal that answers no queries.
type terminal struct {
	t       *testing.T
	command *exec.Cmd
	pty     *os.File
	grew    chan struct{} // closed when the output has ended

	mu     sync.Mutex
	output []byte
	seen   int // how much of the output earlier expectations have used up
}

func start(t *testing.T, command *exec.Cmd) *terminal {
	t.Helper()
	command.Env = append(command.Environ(), "TERM=xterm-256color", "CI=") // CI would turn the terminal's features off
	file, err := pty.StartWithSize(command, &pty.Winsize{Rows: 40, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, command: command, pty: file, grew: make(chan struct{}, 1)}
	t.Cleanup(func() {
		_ = command.Process.Kill()
		file.Close()
	})
	go term.read()
	return term
}

func (term *terminal) read() {
	defer close(term.grew)
	for buffer := make([]byte, 4096); ; {
		n, err := term.pty.Read(buffer)
		term.mu.Lock()
		term.output = append(term.output, buffer[:n]...)
		term.mu.Unlock()
		if err != nil {
			return
		}
		select {
		case term.grew <- struct{}{}:
		default:
		}
	}
}

func (term *terminal) raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return string(term.output)
}

// expect waits for texts to appear, in their order.
func (term *terminal) expect(texts ...string) {
	term.t.Helper()
	for open, timeout := true, time.After(2*time.Minute); len(texts) > 0; {
		shown := ansi.Strip(term.raw())[term.seen:]
		if i := strings.Index(shown, texts[0]); i >= 0 {
			term.seen, texts = term.seen+i+len(texts[0]), texts[1:]
			continue
		}
		if !open {
			term.t.Fatalf("%q did not appear in:\n%s", texts[0], shown)
		}
		select {
		case _, open = <-term.grew:
		case <-timeout:
			open = false
		}
	}
}

// answer waits for a text, and then types.
func (term *terminal) answer(prompt, keys string) {
	term.t.Helper()
	term.expect(prompt)
	if _, err := term.pty.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// status waits for the command to end.
func (term *terminal) status() int {
	_ = term.command.Wait()
	return term.command.ProcessState.ExitCode()
}
