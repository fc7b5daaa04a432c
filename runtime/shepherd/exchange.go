package shepherd

import (
	"errors"
	"os"

	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/wire"
)

// input is srun's standard input on its way to the tasks.
type input struct {
	waiting  []byte
	received uint64 // the offset after waiting
	taken    uint64 // the offset up to which the tasks have it
	ended    bool
}

// attach goes on over a new connection, from the event numbered received.
func (f *feed) attach(conn *link.Conn, received uint64) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.left {
		conn.Close()
		return
	} else if received < f.first || received > f.first+uint64(len(f.events)) {
		_ = conn.End(model.CodeProtocol.With("the step's output cannot be resumed from there"))
		conn.Close()
		return
	}
	f.detach()
	f.lease.Stop()
	f.conn = conn
	f.acknowledge(received)
	f.workers.Go(func() { f.send(conn) })
	f.workers.Go(func() { f.receive(conn) })
}

func (f *feed) detach() {
	if f.conn != nil {
		f.conn.Close()
		f.conn = nil
		f.lease.Reset(wire.LeaseGrace.Std())
		f.news.Broadcast()
	}
}

// send writes the news until the result is out or conn is replaced. It leaves a failure to receive.
func (f *feed) send(conn *link.Conn) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for f.conn == conn && f.quiet != nil {
		f.news.Wait()
	}
	for next := f.first; f.conn == conn; {
		news := f.newsFrom(next)
		next = max(next, f.first) + uint64(len(news.Events))
		err := conn.Queue(news) // under the lock, since an acknowledgement frees the events' buffers
		f.mutex.Unlock()
		err = errors.Join(err, conn.Flush())
		f.mutex.Lock()
		if err != nil || news.Result != nil {
			return
		}
		for f.conn == conn && next == f.first+uint64(len(f.events)) && news.InputTaken == f.input.taken && f.result == nil {
			f.news.Wait()
		}
	}
}

// newsFrom returns a message with as many events from next on as fit.
func (f *feed) newsFrom(next uint64) *wire.StepNews {
	unsent := f.events[max(next, f.first)-f.first:]
	count := 0
	for size := 0; count < len(unsent) && size < messageBytes; count++ {
		size += eventBytes + len(unsent[count].Data)
	}
	news := &wire.StepNews{Events: unsent[:count], InputTaken: f.input.taken}
	if count == len(unsent) {
		news.Result = f.result
	}
	return news
}

// receive never waits for the tasks, so that signals and acknowledgements get past input that they ignore.
func (f *feed) receive(conn *link.Conn) {
	for {
		message := new(wire.StepInput)
		err := conn.Receive(message)
		if errors.Is(err, wire.ErrBroken) {
			f.mutex.Lock()
			defer f.mutex.Unlock()
			if f.conn == conn {
				f.detach()
			}
			return
		} else if err != nil || f.accept(message) != nil {
			f.leave()
			return
		}
		if message.Signal != 0 || message.Terminate || message.Window != nil {
			select {
			case f.requests <- message:
			case <-f.gone:
			}
		}
	}
}

func (f *feed) accept(message *wire.StepInput) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.acknowledge(message.Received)
	if len(message.Data) == 0 && !message.EOF {
		return nil
	}
	in, end := &f.input, message.Offset+uint64(len(message.Data))
	if message.Offset > in.received || end > in.taken+wire.InputWindow {
		return errors.New("the input has a gap, or is past its window")
	}
	if end > in.received {
		in.waiting, in.received = append(in.waiting, message.Data[in.received-message.Offset:]...), end
	}
	in.ended = in.ended || message.EOF
	f.inflow.Broadcast()
	return nil
}

// pour copies the input to each pipe, at the pace of the slowest task that still has it open.
func (f *feed) pour(pipes []*os.File) {
	for data := f.nextInput(0); len(data) > 0; data = f.nextInput(len(data)) {
		for _, pipe := range pipes {
			_, _ = pipe.Write(data) // a task that has ended, or closed its input, wants no more
		}
	}
	for _, pipe := range pipes {
		_ = pipe.Close()
	}
}

// nextInput notes that some bytes were taken, and waits for more. It returns none at the end.
func (f *feed) nextInput(taken int) []byte {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if taken > 0 {
		f.input.taken += uint64(taken)
		f.news.Broadcast()
	}
	for len(f.input.waiting) == 0 && !f.input.ended && !f.left {
		f.inflow.Wait()
	}
	data := f.input.waiting
	f.input.waiting = nil
	return data
}
