package shepherd

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// outlet is a pipe from a task to the feed.
type outlet struct {
	feed     *feed
	pipe     *os.File
	raw      syscall.RawConn
	rank     int
	stderr   bool
	terminal bool // pipe is the master of a pseudo-terminal
}

func newOutlet(pipe *os.File, rank int, stderr bool) *outlet {
	raw, _ := pipe.SyscallConn() // it fails only for a nil file
	return &outlet{pipe: pipe, raw: raw, rank: rank, stderr: stderr}
}

// pump reads until the pipe ends or is closed. It holds no buffer while it waits, as there may be hundreds.
func (o *outlet) pump() {
	for open := true; open; {
		o.feed.awaitRoom()
		closed := o.raw.Read(func(fd uintptr) bool {
			if !o.feed.hasRoom() {
				return true
			}
			n, err := o.feed.read(int(fd), o.rank, o.stderr)
			empty := errors.Is(err, unix.EAGAIN)
			open = n > 0 || empty
			return !empty
		})
		open = open && closed == nil
	}
}

// drain reads what is in the pipe now, whether or not the feed has room.
func (o *outlet) drain() {
	_ = o.raw.Control(func(fd uintptr) { // a closed pipe has been drained
		waiting, _ := unix.IoctlGetUint32(int(fd), unix.TIOCINQ)
		if o.terminal { // its count leaves out what is still on the way, which a read fetches
			waiting = windowBytes
		}
		for left := int(waiting); left > 0; {
			n, _ := o.feed.read(int(fd), o.rank, o.stderr)
			if n <= 0 {
				return
			}
			left -= n
		}
	})
}
