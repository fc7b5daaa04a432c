package remote

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	sudoPrompt = "[cluster:sudo-password]"
	// started is the script's first line of output. What comes before it is from the login shell's start-up files.
	started = "[cluster:started]"
	// startTimeout bounds the wait for sudo, which may be asking a directory server.
	startTimeout = time.Minute
	stderrKept   = 4 << 10
)

// Process is a script that runs as root on a host.
type Process struct {
	Stdin  io.WriteCloser
	Stdout *bufio.Reader
	stderr *errorStream
	wait   func() error
}

// Failure explains why the output has ended, once the process is gone.
func (p *Process) Failure() error {
	p.Stdin.Close()
	_ = p.wait()
	if text := p.stderr.String(); text != "" {
		return fmt.Errorf("%q", text)
	}
	return errors.New("the connection was lost")
}

// Stop ends the input and waits for the process.
func (p *Process) Stop() {
	p.Stdin.Close()
	_ = p.wait()
}

// StartAsRoot runs a shell script, through sudo unless the login user is root. The script must be one line
// without backslashes or exclamation marks, so that every login shell passes it on unchanged.
func (h *Host) StartAsRoot(ctx context.Context, script string) (*Process, error) {
	command := "/bin/sh -c " + quote(`echo "`+started+`"; `+script)
	if !h.isRoot {
		command = "sudo -S -p " + quote(sudoPrompt) + " " + command
	}
	stderr := &errorStream{prompts: make(chan struct{}, 1)}
	stdin, stdout, wait, err := h.start("exec "+command, stderr)
	if err != nil {
		return nil, fmt.Errorf("start a shell: %w", err)
	}
	process := &Process{Stdin: stdin, Stdout: bufio.NewReader(stdout), stderr: stderr, wait: sync.OnceValue(wait)}
	if err := h.awaitStart(ctx, process); err != nil {
		stdin.Close()
		if h.isRoot || ctx.Err() != nil {
			return nil, fmt.Errorf("start a shell: %w", err)
		}
		return nil, fmt.Errorf("sudo refused %s: %w; give %s full sudo rights (a line such as \"%s ALL=(ALL) NOPASSWD: ALL\" "+
			"in /etc/sudoers.d), or set ssh.user to root", h.user, err, h.user, h.user)
	}
	return process, nil
}

func (h *Host) awaitStart(ctx context.Context, process *Process) error {
	outcome := make(chan error, 1)
	go func() { // ends with the process's output, at the latest when the host is closed
		for {
			line, err := process.Stdout.ReadString('\n')
			if err != nil {
				outcome <- process.Failure()
				return
			} else if strings.HasSuffix(line, started+"\n") {
				outcome <- nil
				return
			}
		}
	}()
	passwords := &attempts{dialer: h.dialer, kind: "sudo " + h.user, host: h.name, question: "sudo password for " + h.user}
	for {
		select {
		case err := <-outcome:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(startTimeout):
			return errors.New("no answer within a minute")
		case <-process.stderr.prompts:
			password, err := passwords.next()
			if err != nil {
				return fmt.Errorf("it wants a password, and %w", err)
			}
			_, _ = io.WriteString(process.Stdin, password+"\n") // a failure shows as the end of the output
		}
	}
}

// errorStream keeps the end of a process's standard error, and signals each prompt of sudo in it.
type errorStream struct {
	mu      sync.Mutex
	text    []byte
	prompts chan struct{}
}

func (s *errorStream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text, data...)
	if _, after, found := bytes.Cut(s.text, []byte(sudoPrompt)); found {
		s.text = after
		select {
		case s.prompts <- struct{}{}:
		default:
		}
	}
	s.text = s.text[max(len(s.text)-stderrKept, 0):]
	return len(data), nil
}

func (s *errorStream) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(strings.Fields(string(s.text)), " ")
}
