package users

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	lookupTimeout   = 10 * time.Second
	foundLifetime   = time.Minute
	missingLifetime = time.Second
	maxAnswers      = 1 << 16
	// getentMissing is getent's exit status for a key that does not exist.
	getentMissing = 2
)

// cache remembers what lookup programs printed. A new one takes over when the local files change.
type cache struct {
	running singleflight.Group

	mutex   sync.Mutex
	answers map[question]answer
}

// question is the command line PROGRAM ARGUMENT -- KEY.
type question struct{ program, argument, key string }

type answer struct {
	line    string // empty if there is no such entry
	expires time.Time
}

func (c *cache) ask(ctx context.Context, q question) (string, error) {
	if q.key == "" || strings.ContainsAny(q.key, "\x00\n:") {
		return "", nil
	}
	c.mutex.Lock()
	known := c.answers[q]
	c.mutex.Unlock()
	if time.Now().Before(known.expires) {
		return known.line, nil
	}
	select {
	case <-ctx.Done():
		return "", fmt.Errorf("look up %s: %w", q.key, ctx.Err())
	case result := <-c.running.DoChan(q.argument+" "+q.key, func() (any, error) { return c.refresh(q) }):
		if result.Err != nil && known.line != "" {
			return known.line, nil // a directory server that hangs should not stop known users' jobs
		}
		return result.Val.(string), result.Err
	}
}

func (c *cache) refresh(q question) (string, error) {
	line, err := q.run()
	if err != nil {
		return "", err
	}
	lifetime := foundLifetime
	if line == "" {
		lifetime = missingLifetime
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.answers == nil || len(c.answers) >= maxAnswers {
		c.answers = map[question]answer{}
	}
	c.answers[q] = answer{line: line, expires: time.Now().Add(lifetime)}
	return line, nil
}

func (q question) run() (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, q.program, q.argument, "--", q.key)
	command.WaitDelay = time.Second
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && q.program == "getent" && exit.ExitCode() == getentMissing {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("run %s %s %s: %w", q.program, q.argument, q.key, err)
	}
	line, _, _ := bytes.Cut(output, []byte("\n"))
	return string(line), nil
}
