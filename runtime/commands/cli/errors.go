package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"cluster/runtime/client"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/model"
)

// Status is an error that ends a command with this exit status, and prints nothing.
type Status int

func (s Status) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// Raw is an error that is printed as it is, without the command's name.
type Raw string

func (r Raw) Error() string { return string(r) }

// Fatal is an error that is printed as "NAME: fatal: TEXT".
type Fatal string

func (f Fatal) Error() string { return string(f) }

type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

// WithStatus makes err end the command with a status other than 1. It keeps nil, a Status and a status that
// err already has.
func WithStatus(status int, err error) error {
	_, silent := errors.AsType[Status](err)
	if _, chosen := errors.AsType[statusError](err); err == nil || silent || chosen {
		return err
	}
	return statusError{err, status}
}

// Exit prints the error that ends a command, and returns its exit status.
func (c *Command) Exit(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[Status](err); ok {
		return int(status)
	}
	c.Report(err)
	if chosen, ok := errors.AsType[statusError](err); ok {
		return chosen.status
	}
	return 1
}

// Report prints an error as Slurm's commands do: each of its lines after "NAME: error: ", unless it is a
// getopt.SyntaxError, Raw or Fatal. The note of a *model.Error comes first, on a line of its own.
func (c *Command) Report(err error) {
	text := err.Error()
	if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.Note != "" {
		c.Errorf("%s", refusal.Note)
		text = strings.Replace(text, refusal.Error(), refusal.Code.String(), 1)
	}
	if _, ok := errors.AsType[getopt.SyntaxError](err); ok {
		c.Infof("%s\nTry \"%s --help\" for more information", text, c.Name)
	} else if _, ok := errors.AsType[Raw](err); ok {
		_, _ = fmt.Fprintln(c.Stderr, text)
	} else if _, ok := errors.AsType[Fatal](err); ok {
		c.Infof("fatal: %s", text)
	} else {
		for line := range strings.SplitSeq(text, "\n") {
			c.Errorf("%s", line)
		}
	}
}

// Refusal words a failed request the way of slurm_perror: "slurm_load_jobs error: Invalid job id specified".
func Refusal(prefix string, err error) error {
	if errors.Is(err, client.ErrUncertain) { // programs know a controller's outage by Slurm's words after the prefix
		err = model.CodeUnavailable.Err()
	}
	return fmt.Errorf("%w: %w", Raw(prefix), err)
}

// Errorf prints "NAME: error: ..." on standard error.
func (c *Command) Errorf(format string, args ...any) { c.Infof("error: "+format, args...) }

// Warnf prints "NAME: warning: ..." on standard error.
func (c *Command) Warnf(format string, args ...any) { c.Infof("warning: "+format, args...) }

// Infof prints "NAME: ..." on standard error.
func (c *Command) Infof(format string, args ...any) {
	_, _ = fmt.Fprintf(c.Stderr, c.Name+": "+format+"\n", args...)
}

// Strerror words a failed system call as the C library does: "No such file or directory".
func Strerror(err error) string {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		return err.Error()
	}
	text := errno.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}
