// Package hook runs an administrator's programs: prologs, epilogs and health checks.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Set is the programs of one key of slurm.conf.
type Set struct {
	Patterns []string      // a pattern's matches run in reverse alphabetical order, as in Slurm
	Conf     string        // the path of slurm.conf, beside which relative patterns are looked for
	Env      []string      // the whole environment
	Timeout  time.Duration // for all of them; zero for none
}

// Run runs the programs in turn, up to the first that fails. One that is out of time is killed with its
// process group.
func (s Set) Run(ctx context.Context) error {
	if s.Timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, s.Timeout, fmt.Errorf("not done after %v", s.Timeout))
		defer cancel()
	}
	for _, pattern := range s.Patterns {
		programs, err := s.expand(pattern)
		if err != nil {
			return fmt.Errorf("%s: %w", pattern, err)
		}
		for _, program := range slices.Backward(programs) {
			if err := s.runOne(ctx, program); err != nil {
				return fmt.Errorf("%s: %w", program, err)
			}
		}
	}
	return nil
}

func (s Set) expand(pattern string) ([]string, error) {
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(filepath.Dir(s.Conf), pattern)
	}
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}, nil
	}
	matches, err := filepath.Glob(pattern)
	hidden := func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
	return slices.DeleteFunc(matches, func(path string) bool { return hidden(path) && !hidden(pattern) }), err
}

func (s Set) runOne(ctx context.Context, program string) error {
	// A pipe would end a daemon that the program leaves behind, at its next write.
	output, err := os.CreateTemp("", "hook")
	if err == nil {
		defer output.Close()
		_ = os.Remove(output.Name())
	}
	command := exec.Command(program)
	command.Env, command.Dir, command.SysProcAttr = s.Env, "/", &syscall.SysProcAttr{Setsid: true}
	if output != nil { // a full disk is no reason not to run what may clean it
		command.Stdout, command.Stderr = output, output
	}
	if err = command.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }() // it outlasts the call if the program cannot be killed
	select {
	case err = <-ended:
	case <-ctx.Done():
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		err = context.Cause(ctx)
	}
	if err == nil {
		return nil
	}
	return errors.Join(err, lastWords(output))
}

// lastWords returns the end of a program's output, or nil.
func lastWords(output *os.File) error {
	const most = 1024
	size, err := output.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return nil //nolint:nilerr // the program's own failure is what matters
	}
	text := make([]byte, min(size, most))
	n, _ := output.ReadAt(text, size-int64(len(text)))
	return fmt.Errorf("its output ends: %s", text[:n])
}
