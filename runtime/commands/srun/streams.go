package srun

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/filepattern"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// connect decides where the tasks' streams lead: to srun's own, to files that srun opens, or to files that the
// nodes open, which it names in launch.
func (s *step) connect(launch *wire.Launch) (err error) {
	names := s.o.Spec.IO
	names.Stderr = cmp.Or(names.Stderr, names.Stdout)
	launch.IO.Append = names.Append
	stdout, err := s.sink(names.Stdout, s.c.Stdout, &launch.IO.Stdout)
	if err != nil {
		return fmt.Errorf("Could not open stdout file: %s", cli.Strerror(err))
	}
	stderr := stdout
	if names.Stderr != names.Stdout || stdout.to == s.c.Stdout || stdout.to == nil {
		if stderr, err = s.sink(names.Stderr, s.c.Stderr, &launch.IO.Stderr); err != nil {
			return fmt.Errorf("Could not open stderr file: %s", cli.Strerror(err))
		}
	}
	s.out = newOutput(stdout, stderr, s.Tasks, s.o.Step.Label, s.o.Step.Unbuffered)
	if s.in, err = s.source(names.Stdin, launch); err != nil {
		return fmt.Errorf("Could not open stdin file: %s", cli.Strerror(err))
	}
	return nil
}

// ownStream reports whether name stands for srun's own stream, and for which task.
func ownStream(name string) (rank int, own bool) {
	if name == "" || strings.EqualFold(name, "all") {
		return everyRank, true
	}
	number, err := strconv.ParseUint(name, 10, 31)
	return int(number), err == nil
}

func (s *step) sink(name string, own io.Writer, onNode *string) (sink, error) {
	if rank, ok := ownStream(name); ok {
		return sink{to: own, rank: rank}, nil
	}
	if name == os.DevNull || filepattern.PerTask(name) {
		*onNode = name
		return sink{}, nil
	}
	path := s.path(name)
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND // a batch script or another step may write there too
	if s.o.Spec.IO.Append != model.Yes {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if errors.Is(err, os.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o755) == nil {
		file, err = os.OpenFile(path, flags, 0o666)
	}
	if err != nil {
		return sink{}, err
	}
	s.files = append(s.files, file)
	return sink{to: file, rank: everyRank}, nil
}

func (s *step) path(pattern string) string {
	return filepattern.Path(pattern, s.o.SubmitDir, filepattern.Values{Job: s.job, Step: s.ID})
}

// source returns what srun must forward as input, or nil.
func (s *step) source(name string, launch *wire.Launch) (io.Reader, error) {
	rank, own := ownStream(name)
	if launch.Terminal != nil {
		rank = 0
	}
	switch {
	case own && isNull(s.c.Stdin), name == os.DevNull:
		launch.IO.Stdin = os.DevNull
		return nil, nil
	case own && rank != everyRank:
		launch.InputRank, s.inputRank = &rank, &rank
		return s.c.Stdin, nil
	case own:
		return s.c.Stdin, nil
	case filepattern.PerTask(name):
		launch.IO.Stdin = name
		return nil, nil
	}
	file, err := os.Open(s.path(name))
	if err == nil {
		s.files = append(s.files, file)
	}
	return file, err
}

func isNull(r io.Reader) bool {
	file, ok := r.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	null, err2 := os.Stat(os.DevNull)
	return err == nil && err2 == nil && os.SameFile(info, null)
}

// forward copies input to the links until it ends or none is left. A read cannot be called off, so nothing
// waits for forward: it ends with the process.
func (s *step) forward(links []*link) {
	const chunk = wire.InputWindow / 4
	file, isFile := s.in.(*os.File)
	terminal := false
	if isFile {
		info, err := file.Stat()
		terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	if terminal { // in the background a read then fails, where it would have stopped srun
		signal.Ignore(syscall.SIGTTIN)
	}
	for buffer := make([]byte, chunk); len(links) > 0; {
		n, err := s.in.Read(buffer)
		if terminal && errors.Is(err, syscall.EIO) {
			time.Sleep(250 * time.Millisecond)
			continue
		}
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, os.ErrClosed) && !errors.Is(err, syscall.EBADF) {
			s.c.Errorf("Could not read stdin: %s", cli.Strerror(err))
		}
		data := slices.Clone(buffer[:n])
		if links = slices.DeleteFunc(links, func(l *link) bool { return !l.feed(data, err != nil) }); err != nil {
			return
		}
	}
}
