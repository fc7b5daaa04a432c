package shepherd

import (
	"bufio"
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"cluster/runtime/shepherd/spawn"
)

// labeller copies a task's output to a file, with a label before each line.
type labeller struct {
	pipe  *os.File
	file  int
	label string
}

// copy runs until the pipe ends. It writes whole lines, since tasks may share the file. If the file takes no
// more, the task finds its pipe closed.
func (l *labeller) copy(owner *spawn.Identity) {
	defer l.pipe.Close()
	reader := bufio.NewReader(l.pipe)
	var lines []byte
	for begun, open := false, true; open; {
		part, err := reader.ReadSlice('\n')
		open = err == nil || errors.Is(err, bufio.ErrBufferFull)
		if !begun && len(part) > 0 {
			lines, begun = append(lines, l.label...), true
		}
		if lines = append(lines, part...); begun && !open {
			lines = append(lines, '\n')
		}
		begun = begun && open && err != nil
		if len(lines) >= chunkBytes || !begun && !hasLine(reader) {
			if owner.Do(func() error { return writeAll(l.file, lines) }) != nil {
				return
			}
			lines = lines[:0]
		}
	}
}

func hasLine(reader *bufio.Reader) bool {
	waiting, _ := reader.Peek(reader.Buffered())
	return slices.Contains(waiting, '\n')
}

func writeAll(fd int, data []byte) error {
	for len(data) > 0 {
		n, err := unix.Write(fd, data)
		if err != nil && err != unix.EINTR {
			return err
		}
		data = data[max(n, 0):]
	}
	return nil
}
