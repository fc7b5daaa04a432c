package shepherd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"cluster/runtime/filepattern"
	"cluster/runtime/model"
	"cluster/runtime/shepherd/spawn"
	"cluster/runtime/wire"
)

// streamSpec tells where the tasks' standard streams lead.
type streamSpec struct {
	files      model.IO // a stream without a name leads to srun
	folder     string
	appends    bool
	inputRank  *int
	labelWidth int // of the rank before each line in a file; zero for no label
	values     filepattern.Values
	terminal   *wire.Window
	unbuffered bool
}

// task is a process that the shepherd starts.
type task struct {
	rank     int
	files    [3]int    // its standard streams, until it has started
	stderr   int       // the file of its standard error, or -1 if that goes to srun
	input    *os.File  // nil unless it reads from srun
	outlets  []*outlet // its streams that go to srun
	argv     []string
	terminal *outlet        // nil unless it has a controlling terminal
	epilog   *spawn.Command // how it was started; nil unless it has epilogs to come
}

// streams are the open files of a step's tasks.
type streams struct {
	tasks     []*task
	outputs   map[string]int // by path: tasks that share a file share its descriptor
	labellers []*labeller
	labelling sync.WaitGroup
	theirs    []int // descriptors that only the tasks need
}

// open makes a task for each rank. It runs as the owner, who must own the pipes too in order to open
// /dev/stderr.
func (s *streams) open(spec *streamSpec, ranks []int) (err error) {
	s.outputs = map[string]int{}
	for _, rank := range ranks {
		t := &task{rank: rank, stderr: -1}
		s.tasks = append(s.tasks, t)
		spec.values.Rank = rank
		if spec.terminal != nil {
			if err := s.openInteractive(t, spec.terminal); err != nil {
				return err
			}
			continue
		}
		if t.files[unix.Stdin], err = s.openInput(spec, t); err != nil {
			return err
		}
		if t.files[unix.Stdout], err = s.openOutput(spec, t, spec.files.Stdout, false); err != nil {
			return err
		}
		if t.files[unix.Stderr], err = s.openOutput(spec, t, spec.files.Stderr, true); err != nil {
			return err
		}
	}
	return nil
}

func (s *streams) openInput(spec *streamSpec, t *task) (fd int, err error) {
	path := os.DevNull
	if spec.files.Stdin != "" {
		path = filepattern.Path(spec.files.Stdin, spec.folder, spec.values)
	} else if spec.inputRank == nil || *spec.inputRank == t.rank {
		fd, t.input, err = s.pipe(0)
		return fd, err
	}
	if fd, err = openFile(path, unix.O_RDONLY); err != nil {
		return 0, fmt.Errorf("cannot open the input file %s: %s", path, describe(err))
	}
	s.theirs = append(s.theirs, fd)
	return fd, nil
}

func (s *streams) openOutput(spec *streamSpec, t *task, pattern string, stderr bool) (int, error) {
	if pattern == "" && spec.unbuffered && !stderr {
		return s.openUnbuffered(t)
	} else if pattern == "" {
		fd, ours, err := s.pipe(1)
		if err == nil {
			t.outlets = append(t.outlets, newOutlet(ours, t.rank, stderr))
		}
		return fd, err
	}
	path := filepattern.Path(pattern, spec.folder, spec.values)
	file, open := s.outputs[path]
	if !open {
		var err error
		if file, err = createFile(path, spec.appends); err != nil {
			return 0, fmt.Errorf("cannot open the output file %s: %s", path, describe(err))
		}
		s.outputs[path] = file
	}
	if stderr {
		t.stderr = file
	}
	if spec.labelWidth == 0 {
		return file, nil
	}
	fd, ours, err := s.pipe(1)
	if err == nil {
		s.labellers = append(s.labellers, &labeller{pipe: ours, file: file, label: fmt.Sprintf("%*d: ", spec.labelWidth, t.rank)})
	}
	return fd, err
}

// createFile opens an output file, making its folders if need be. Writes always go to its end, since other
// steps may share it.
func createFile(path string, appends bool) (int, error) {
	flags := unix.O_WRONLY | unix.O_CREAT | unix.O_APPEND
	if !appends {
		flags |= unix.O_TRUNC
	}
	fd, err := openFile(path, flags)
	if !errors.Is(err, unix.ENOENT) {
		return fd, err
	}
	if failure, failed := errors.AsType[*fs.PathError](os.MkdirAll(path[:strings.LastIndexByte(path, '/')+1], 0o755)); failed {
		return 0, failure.Err
	}
	return openFile(path, flags)
}

// openFile leaves the file in blocking mode, whatever its kind, as programs expect.
func openFile(path string, flags int) (int, error) {
	for {
		if fd, err := unix.Open(path, flags|unix.O_CLOEXEC|unix.O_NOCTTY, 0o666); err != unix.EINTR {
			return fd, err
		}
	}
}

// pipe returns the task's end of a new pipe (0 to read, 1 to write), and the shepherd's.
func (s *streams) pipe(end int) (theirs int, ours *os.File, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return 0, nil, fmt.Errorf("make a pipe: %w", err)
	}
	_, _ = unix.FcntlInt(uintptr(ends[1-end]), unix.F_SETFL, unix.O_NONBLOCK) // no pipe refuses it
	s.theirs = append(s.theirs, ends[end])
	return ends[end], os.NewFile(uintptr(ends[1-end]), "pipe"), nil
}

// connect starts to carry data between the tasks, which have started, and srun or their labelled files.
func (s *streams) connect(f *feed, owner *spawn.Identity) {
	s.closeTheirs()
	for _, l := range s.labellers {
		s.labelling.Go(func() { l.copy(owner) })
	}
	var inputs []*os.File
	for _, t := range s.tasks {
		for _, o := range t.outlets {
			o.feed = f
			f.workers.Go(o.pump)
		}
		if t.input != nil {
			inputs = append(inputs, t.input)
		}
	}
	if f != nil {
		f.workers.Go(func() { f.pour(inputs) })
	}
}

func (s *streams) closeTheirs() {
	for _, fd := range s.theirs {
		_ = unix.Close(fd)
	}
	s.theirs = nil
}

func (s *streams) drain() {
	for _, t := range s.tasks {
		t.drain()
	}
}

func (s *streams) close() {
	s.closeTheirs()
	for _, l := range s.labellers {
		_ = l.pipe.Close()
	}
	for _, fd := range s.outputs {
		_ = unix.Close(fd)
	}
	for _, t := range s.tasks {
		t.closeInput()
		for _, o := range t.outlets {
			_ = o.pipe.Close()
		}
	}
}

// drain passes on the output that waits in the task's pipes.
func (t *task) drain() {
	for _, o := range t.outlets {
		o.drain()
	}
}

func (t *task) closeInput() {
	if t.input != nil {
		_ = t.input.Close()
	}
}
