package node

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	tending "cluster/runtime/shepherd"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/spool"
)

// awaitHolder returns the holder's process ID. systemd has started it, but it may not be listening yet.
func awaitHolder(ctx context.Context, folder spool.Folder) (int, error) {
	for pause := time.Millisecond; ; pause *= 2 {
		conn, pid, err := link.Dial(folder.HolderSocket())
		if err == nil {
			conn.Close()
			return pid, nil
		} else if pause > answerPatience/2 {
			return 0, fmt.Errorf("cluster-jobs.service does not answer: %w", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func (p *pool) spawn() (s *shepherd, err error) {
	s = new(shepherd)
	child := 0
	if p.held {
		s.conn, err = p.askHolder()
	} else {
		s.conn, child, err = p.startChild()
	}
	if err == nil {
		err = p.connect(s, child)
	}
	if err != nil {
		return nil, fmt.Errorf("start a shepherd: %w", err)
	}
	return s, nil
}

func (p *pool) askHolder() (*link.Conn, error) {
	conn, _, err := link.Dial(p.spool.HolderSocket())
	if err == nil {
		_ = conn.Send(&p.start) // a failure shows when no Hello comes
	}
	return conn, err
}

func (p *pool) startChild() (*link.Conn, int, error) {
	conn, theirs, err := link.Pair()
	if err != nil {
		return nil, 0, err
	}
	defer unix.Close(theirs)
	pid, err := tending.Start(&p.start, theirs)
	if err != nil {
		conn.Close()
	}
	return conn, pid, err
}

// reattach connects to a shepherd of an earlier daemon. It returns nil if that has exited, or has no step.
func (p *pool) reattach(pid int) *shepherd {
	conn, listener, err := link.Dial(p.spool.Socket(pid))
	if err != nil {
		return nil
	}
	s, asked := &shepherd{conn: conn, inherited: true}, time.Now()
	if p.connect(s, 0) == nil {
		return s
	}
	if time.Since(asked) >= answerPatience && listener == pid {
		_ = unix.Kill(pid, unix.SIGKILL) // it hangs, and its step is about to be reported lost
	}
	return nil
}

// connect waits for a shepherd's Hello, and starts to read its reports.
func (p *pool) connect(s *shepherd, child int) error {
	hello := new(link.Hello)
	timeout := time.AfterFunc(answerPatience, s.conn.Close)
	err := s.conn.Receive(hello)
	timeout.Stop()
	s.pid, s.reports = hello.PID, make(chan *link.Report, 1)
	p.workers.Go(func() {
		for report := new(link.Report); err == nil && s.conn.Receive(report) == nil; report = new(link.Report) {
			s.reports <- report // there is one for each step, and so room for it
		}
		s.conn.Close()
		close(s.reports)
		p.drop(s)
		if child != 0 {
			reap(child)
		}
	})
	return err
}

func (p *pool) drop(s *shepherd) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(other *shepherd) bool { return other == s })
}

// reap waits for a shepherd that has lost its connection. A local cluster leaves none behind, so it kills
// one that takes too long.
func reap(pid int) {
	const patience = 5 * time.Second
	process, _ := os.FindProcess(pid) // it cannot fail on Linux
	timeout := time.AfterFunc(patience, func() { _ = process.Kill() })
	defer timeout.Stop()
	_, _ = process.Wait()
}
