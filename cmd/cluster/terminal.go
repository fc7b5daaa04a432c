package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"cluster/installer"
)

// terminal asks plain questions on standard input and standard error.
type terminal struct{ ctx context.Context }

// openTerminal returns nil if nobody could answer.
func openTerminal(ctx context.Context) *terminal {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	return &terminal{ctx}
}

func (t *terminal) TrustHostKey(host, keyType, fingerprint string) (bool, error) {
	return t.agree(fmt.Sprintf("The host key of %s is not known yet: %s %s\nTrust it?", host, keyType, fingerprint))
}

func (t *terminal) Secret(question string) (string, error) {
	return t.ask(func(line *term.Terminal) (string, error) { return line.ReadPassword(question + ": ") })
}

func (t *terminal) agree(question string) (bool, error) {
	answer, err := t.ask(func(line *term.Terminal) (string, error) {
		fmt.Fprint(line, question+" [y/N] ")
		return line.ReadLine()
	})
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))), err
}

// ask turns off the echo before the question appears. Ctrl-C then arrives as the end of the input, and is
// passed on as the signal that it stands for.
func (t *terminal) ask(read func(*term.Terminal) (string, error)) (string, error) {
	if t.ctx.Err() != nil {
		return "", installer.ErrInterrupted
	}
	input := int(os.Stdin.Fd())
	before, err := term.MakeRaw(input)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(input, before) }()
	answers := make(chan string, 1)
	go func() { // if it is left waiting, the program is about to end
		answer, err := read(term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{os.Stdin, os.Stderr}, ""))
		if err == nil {
			answers <- answer
		} else if self, err := os.FindProcess(os.Getpid()); err == nil {
			_ = self.Signal(os.Interrupt)
		}
	}()
	select {
	case answer := <-answers:
		return answer, nil
	case <-t.ctx.Done():
		fmt.Fprint(os.Stderr, "\r\n")
		return "", installer.ErrInterrupted
	}
}
