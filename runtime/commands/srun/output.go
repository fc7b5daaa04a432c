package srun

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"

	"cluster/runtime/wire"
)

// longestLine is how much of an unfinished line is held back so that other tasks' lines do not cut into it.
const longestLine = 64 << 10

// everyRank stands for all tasks where one may be chosen.
const everyRank = -1

// output writes what the tasks print, whole lines at a time.
type output struct {
	mu          sync.Mutex
	sinks       [2]sink // standard output and standard error
	labelWidth  int     // zero without labels
	passThrough bool    // nothing is held back
	waiting     []byte  // for last, so that a batch of events takes one write
	last        *sink
	err         error // the first failed write
}

// sink is where one of the two streams goes.
type sink struct {
	to      io.Writer      // nil drops it
	rank    int            // the only task that is wanted, or everyRank
	partial map[int][]byte // the unfinished line of each task
	open    map[int]bool   // the tasks whose label has been written, but not the end of their line
}

func newOutput(stdout, stderr sink, tasks int, label, unbuffered bool) *output {
	out := &output{sinks: [2]sink{stdout, stderr}, passThrough: unbuffered || tasks == 1}
	if label {
		out.labelWidth = len(strconv.Itoa(tasks - 1))
	}
	for i := range out.sinks {
		out.sinks[i].partial, out.sinks[i].open = map[int][]byte{}, map[int]bool{}
	}
	return out
}

// write returns once the events' output has been written, so that a slow reader slows the tasks.
func (o *output) write(events []wire.TaskEvent) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := range events {
		event, s := &events[i], &o.sinks[0]
		if event.Stderr {
			s = &o.sinks[1]
		}
		if len(event.Data) > 0 && s.to != nil && (s.rank == everyRank || s.rank == event.Rank) {
			o.add(s, event.Rank, event.Data)
		}
		if event.Exit != nil {
			o.endLine(&o.sinks[0], event.Rank)
			o.endLine(&o.sinks[1], event.Rank)
		}
	}
	o.flush()
}

func (o *output) add(s *sink, rank int, data []byte) {
	whole := bytes.LastIndexByte(data, '\n') + 1
	if o.passThrough || whole == 0 && len(s.partial[rank])+len(data) > longestLine {
		whole = len(data)
	}
	if whole > 0 {
		o.emit(s, rank, s.partial[rank])
		o.emit(s, rank, data[:whole])
		delete(s.partial, rank)
	}
	if whole < len(data) {
		s.partial[rank] = append(s.partial[rank], data[whole:]...)
	}
}

// endLine writes a task's unfinished line. With labels it finishes it, as Slurm does.
func (o *output) endLine(s *sink, rank int) {
	o.emit(s, rank, s.partial[rank])
	delete(s.partial, rank)
	if s.open[rank] {
		o.emit(s, rank, []byte{'\n'})
	}
}

func (o *output) emit(s *sink, rank int, data []byte) {
	if len(data) == 0 {
		return
	}
	if o.last != s {
		o.flush()
		o.last = s
	}
	if o.labelWidth == 0 {
		o.waiting = append(o.waiting, data...)
		return
	}
	label, open := fmt.Sprintf("%*d: ", o.labelWidth, rank), s.open[rank]
	for line := range bytes.Lines(data) {
		if !open {
			o.waiting = append(o.waiting, label...)
		}
		o.waiting, open = append(o.waiting, line...), line[len(line)-1] != '\n'
	}
	s.open[rank] = open
}

func (o *output) flush() {
	if len(o.waiting) == 0 {
		return
	}
	if _, err := o.last.to.Write(o.waiting); err != nil && o.err == nil {
		o.err = err
	}
	o.waiting = o.waiting[:0]
}

// close writes what is still held back, and returns the first error of any write.
func (o *output) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := range o.sinks {
		for _, rank := range slices.Sorted(maps.Keys(o.sinks[i].partial)) {
			o.endLine(&o.sinks[i], rank)
		}
	}
	o.flush()
	return o.err
}
