// Package shepherd runs a batch script, or a step's tasks on one node, and sees them to their end.
//
// A shepherd is a process that tends one step at a time and then takes the next, so that a job does not wait
// for a program to start. It adopts every orphan among its descendants: when it has no child, nothing of the
// step is left. It needs the node daemon only to get work, and goes on while the daemon is away.
package shepherd

import (
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/spool"
)

// privateUmask keeps the shepherd's own files and socket from other users.
const privateUmask = 0o077

// settleTime is how long after a step's start, end or burst of output the shepherd gives back spare memory.
const settleTime = 2 * time.Second

// message is news of the daemon: an order, a new connection or, with neither, the loss of the old one.
type message struct {
	order     *link.Order
	attached  *link.Conn // the socket of order.Attach
	connected *link.Conn
}

type shepherd struct {
	pid      int
	spool    spool.Folder
	daemon   *link.Conn // nil while it is away
	retiring bool       // take no further step
	messages chan message
	children chan os.Signal
	stop     chan os.Signal
	settled  *time.Timer
}

// Tend runs the steps that arrive on link.InheritedFD. It returns when it has neither a step nor a daemon,
// and the program must then exit, which ends its goroutines.
func Tend(folder spool.Folder) error {
	s := &shepherd{
		pid: os.Getpid(), spool: folder, daemon: link.Adopt(link.InheritedFD),
		messages: make(chan message), children: make(chan os.Signal, 1), stop: make(chan os.Signal, 1),
		settled: time.NewTimer(settleTime),
	}
	signal.Notify(s.children, unix.SIGCHLD)
	signal.Notify(s.stop, unix.SIGTERM)
	defer os.RemoveAll(folder.Home(s.pid))
	listener, err := s.settle()
	if err != nil {
		return err
	}
	go s.listen(s.daemon, listener)
	s.greet()
	for s.daemon != nil && !s.retiring {
		select {
		case <-s.stop:
			s.retiring = true
		case <-s.settled.C:
			debug.FreeOSMemory()
		case next := <-s.messages:
			s.whileIdle(next)
		}
	}
	return nil
}

// settle prepares the process, and makes its folder and socket.
func (s *shepherd) settle() (*link.Listener, error) {
	unix.Umask(privateUmask)
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("become a subreaper: %w", err)
	}
	if err := keepFilesFromTasks(); err != nil {
		return nil, err
	}
	home := s.spool.Home(s.pid)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	if err := os.Chmod(home, 0o711); err != nil {
		return nil, err
	}
	return link.Listen(s.spool.Socket(s.pid))
}

// keepFilesFromTasks makes every inherited file close on exec.
func keepFilesFromTasks() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// listen reads each connection to its end before it accepts the next. So when a new daemon has its Hello,
// the spool shows everything that the old one assigned.
func (s *shepherd) listen(conn *link.Conn, listener *link.Listener) {
	for {
		for order := new(link.Order); conn.Receive(order) == nil; order = new(link.Order) {
			next := message{order: order}
			if order.Attach != nil {
				next.attached = conn.Take()
			}
			s.messages <- next
		}
		s.messages <- message{}
		fd, err := listener.Accept()
		if err != nil {
			listener.Close() // a daemon that cannot get through takes the step for lost
			return
		}
		conn = link.Adopt(fd)
		s.messages <- message{connected: conn}
	}
}

// greet, like every write to the daemon, leaves it to listen to notice a lost connection.
func (s *shepherd) greet() { _ = s.daemon.Send(&link.Hello{PID: s.pid}) }

// reconnect takes a message without an order.
func (s *shepherd) reconnect(next message) {
	if s.daemon != nil {
		s.daemon.Close()
	}
	if s.daemon = next.connected; s.daemon != nil {
		s.greet()
	}
}

func (s *shepherd) whileIdle(next message) {
	switch {
	case next.order == nil:
		s.reconnect(next)
	case next.attached != nil:
		next.attached.Close()
	case next.order.Run != nil:
		s.settled.Reset(settleTime)
		result := s.tend(next.order.Run)
		s.settled.Reset(settleTime)
		if s.daemon != nil {
			_ = s.daemon.Send(&link.Report{Result: result, Retiring: s.retiring})
		}
	}
}
