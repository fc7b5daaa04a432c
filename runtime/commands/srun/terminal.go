package srun

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/term"

	"cluster/runtime/commands/cli"
	"cluster/runtime/wire"
)

// checkTerminal decides whether --pty applies.
func (s *session) checkTerminal() error {
	o := s.o
	switch {
	case o.Step.Terminal == nil:
	case o.Spec.IO.Stdin != "" || o.Spec.IO.Stdout != "" || o.Spec.IO.Stderr != "":
		return errors.New("--input, --output and --error cannot be used with --pty")
	case term.IsTerminal(*o.Step.Terminal):
		o.Step.Unbuffered, o.Step.Label = true, false
	default:
		s.c.Errorf("ioctl(TIOCGWINSZ): %s", cli.Strerror(syscall.ENOTTY))
		s.c.Errorf("Not using a pseudo-terminal, disregarding --pty option")
		o.Step.Terminal = nil
	}
	return nil
}

// window returns the size of srun's terminal, or nil without --pty.
func (s *session) window() *wire.Window {
	if s.o.Step.Terminal == nil {
		return nil
	}
	columns, rows, _ := term.GetSize(*s.o.Step.Terminal) // zeros stand for an unknown size
	return &wire.Window{Rows: uint16(rows), Columns: uint16(columns)}
}

// takeTerminal passes every key, Ctrl-C and Ctrl-Z included, and every change of size to task 0's terminal,
// until the function that it returns is called.
func (s *step) takeTerminal() (giveBack func(), err error) {
	if s.o.Step.Terminal == nil {
		return func() {}, nil
	}
	fd := *s.o.Step.Terminal
	before, err := term.MakeRaw(fd)
	if err != nil {
		return nil, fmt.Errorf("Could not set up the terminal: %s", cli.Strerror(err))
	}
	stderr := s.c.Stderr
	if term.IsTerminal(syscall.Stderr) {
		s.c.Stderr = returning{stderr}
	}
	resized := make(chan os.Signal, 1)
	resized <- syscall.SIGWINCH // the size may have changed while the step waited
	signal.Notify(resized, syscall.SIGWINCH)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for range resized {
			s.broadcast(wire.StepInput{Window: s.window()}, false)
		}
	})
	return func() {
		signal.Stop(resized)
		close(resized)
		watcher.Wait()
		s.c.Stderr = stderr
		_ = term.Restore(fd, before) // the terminal may be gone
	}, nil
}

// useTerminal makes the descriptor of --pty=FD the step's input and output.
func (s *step) useTerminal() {
	if fd := s.o.Step.Terminal; fd != nil && *fd > syscall.Stderr {
		file := os.NewFile(uintptr(*fd), "terminal")
		s.c.Stdin, s.c.Stdout = file, file
	}
}

// returning writes srun's own lines to a raw terminal, which does not return the cursor by itself.
type returning struct{ to io.Writer }

func (r returning) Write(text []byte) (int, error) {
	_, err := r.to.Write(bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")))
	return len(text), err
}
