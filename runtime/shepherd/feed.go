package shepherd

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/wire"
)

const (
	chunkBytes   = 64 << 10 // the most that is read from a task at once: what a pipe holds
	messageBytes = 128 << 10
	windowBytes  = 1 << 20 // how much output may wait for srun before the tasks have to
	eventBytes   = 64      // what an event counts for, besides its data
)

// feed is a step's side of the exchange with srun. It keeps each event until srun has acknowledged it, so
// that the exchange can go on over another connection.
type feed struct {
	requests chan *wire.StepInput // those with a signal, Terminate or a window
	gone     chan struct{}        // closed once srun has left for good
	grew     func()               // called when output has taken more memory
	workers  sync.WaitGroup

	mutex  sync.Mutex
	room   *sync.Cond // for the outlets
	news   *sync.Cond // for the sender
	inflow *sync.Cond // for pour

	conn   *link.Conn  // nil while srun is away
	lease  *time.Timer // runs while srun is away
	quiet  *time.Timer // runs while the sender holds back
	left   bool        // gone is closed
	events []wire.TaskEvent
	first  uint64 // the number of events[0]
	held   int    // the bytes of events
	spare  [][]byte
	result *model.StepResult
	input  input
}

// newFeed returns a feed that at first speaks only for output or the result. A short step thus costs srun
// one message from each node. srun sends input only after a message, so a step that reads it waits less.
func newFeed(readsInput bool, grew func()) *feed {
	quiet := 10 * time.Millisecond
	if readsInput {
		quiet = 2 * time.Millisecond
	}
	f := &feed{requests: make(chan *wire.StepInput), gone: make(chan struct{}), grew: grew}
	f.room, f.news, f.inflow = sync.NewCond(&f.mutex), sync.NewCond(&f.mutex), sync.NewCond(&f.mutex)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.lease = time.AfterFunc(wire.LeaseGrace.Std(), f.leave)
	f.quiet = time.AfterFunc(quiet, func() {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.speak()
	})
	return f
}

// speak ends the first quiet, and wakes the sender.
func (f *feed) speak() {
	if f.quiet != nil {
		f.quiet.Stop()
		f.quiet = nil
	}
	f.news.Broadcast()
}

// add queues an event, whether or not there is room.
func (f *feed) add(event wire.TaskEvent) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.queue(event)
}

func (f *feed) queue(event wire.TaskEvent) {
	if !f.left && f.result == nil {
		f.events = append(f.events, event)
		f.held += eventBytes + cap(event.Data)
	}
	if f.quiet == nil || len(event.Data) > 0 {
		f.speak()
	}
}

// read queues what one read from a task's pipe gives. Reading under the lock keeps the pipe's data in order.
func (f *feed) read(fd, rank int, stderr bool) (int, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	waiting, _ := unix.IoctlGetUint32(fd, unix.TIOCINQ)
	var data []byte
	if last := len(f.spare) - 1; waiting < chunkBytes/2 {
		data = make([]byte, max(waiting, 1)) // with nothing waiting, the read tells whether the pipe has ended
	} else if last >= 0 {
		data, f.spare = f.spare[last][:chunkBytes], f.spare[:last]
	} else {
		data = make([]byte, chunkBytes)
		f.grew()
	}
	n, err := unix.Read(fd, data)
	if n > 0 {
		f.queue(wire.TaskEvent{Rank: rank, Stderr: stderr, Data: data[:n]})
	}
	return n, err
}

func (f *feed) hasRoom() bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.held < windowBytes
}

func (f *feed) awaitRoom() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for f.held >= windowBytes {
		f.room.Wait()
	}
}

// acknowledge drops the events that srun has.
func (f *feed) acknowledge(received uint64) {
	if received <= f.first {
		return
	}
	count := min(received-f.first, uint64(len(f.events)))
	for _, event := range f.events[:count] {
		f.held -= eventBytes + cap(event.Data)
		if cap(event.Data) == chunkBytes {
			f.spare = append(f.spare, event.Data)
		}
	}
	f.events, f.first = slices.Delete(f.events, 0, int(count)), f.first+count
	f.room.Broadcast()
}

// trim lets go of the buffers that are not in use.
func (f *feed) trim() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.spare = nil
}

// finish ends the events with the step's result.
func (f *feed) finish(result model.StepResult) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.result = &result
	f.speak()
}

// leave gives srun up. Output is dropped from then on.
func (f *feed) leave() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.left {
		return
	}
	f.left = true
	close(f.gone)
	f.detach()
	f.lease.Stop()
	f.acknowledge(f.first + uint64(len(f.events)))
	f.inflow.Broadcast()
}

// close waits for the feed's goroutines. The tasks' pipes have been closed.
func (f *feed) close() {
	f.leave()
	f.workers.Wait()
}
