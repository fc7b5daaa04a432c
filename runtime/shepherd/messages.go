package shepherd

import (
	"bytes"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/shepherd/spawn"
	"cluster/runtime/wire"
)

// How long the shepherd waits for a user's file to take a message, and the tasks' last output.
const (
	messagePatience = 2 * time.Second
	outputPatience  = 5 * time.Minute
)

// explain tells the user why a task never ran its program.
func (r *run) explain(t *task, failure *spawn.Failure) {
	program := t.argv[0]
	text := failure.Call + ": " + describe(failure.Errno)
	if failure.Call == spawn.Exec {
		found := make(chan string, 1)
		if failure.Errno == unix.ENOENT && r.patiently(messagePatience, func() { found <- interpreterOf(r.launch.resolve(program)) }) {
			if interpreter := <-found; interpreter != "" {
				program = "bad interpreter(" + interpreter + ")"
			}
		}
		text = "execve(): " + program + ": " + describe(failure.Errno)
	}
	r.say(t, text)
	if r.Step == nil {
		r.result.Failure = text
	}
}

// interpreterOf returns the program on a script's #! line, if it has one.
func interpreterOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256))
	line, _, _ := bytes.Cut(start, []byte("\n"))
	if command, found := strings.CutPrefix(string(line), "#!"); found {
		program, _, _ := strings.Cut(strings.TrimLeft(command, " \t"), " ")
		return program
	}
	return ""
}

// describe gives an error as the C library words it.
func describe(err error) string {
	text := err.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

// say writes a line to a task's standard error, as Slurm's step daemon does.
func (r *run) say(t *task, text string) {
	line := []byte("slurmstepd: error: " + text + "\n")
	if t.stderr < 0 {
		r.feed.add(wire.TaskEvent{Rank: t.rank, Stderr: true, Data: line})
		return
	}
	if fd, err := unix.FcntlInt(uintptr(t.stderr), unix.F_DUPFD_CLOEXEC, 0); err == nil { // the write may outlast the step
		r.patiently(messagePatience, func() {
			_ = writeAll(fd, line)
			_ = unix.Close(fd)
		})
	}
}

// patiently touches the user's files as the user, and reports whether that was done in time. If it hangs,
// the shepherd goes on without it and retires after this step.
func (r *run) patiently(patience time.Duration, act func()) bool {
	done, owner := make(chan error, 1), r.launch.owner
	go func() { done <- owner.Do(func() error { act(); return nil }) }()
	select {
	case err := <-done:
		return err == nil
	case <-time.After(patience):
		r.retiring = true
		return false
	}
}
