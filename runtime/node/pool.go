package node

import (
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/spool"
)

const (
	// warmShepherds wait for work at all times: one for a script, and one for its first step.
	warmShepherds = 2
	// spareTime is how long any more of them do.
	spareTime = 10 * time.Second
	// refillDelay keeps the start of a spare out of the way of the launch that used one up, which will
	// often be over and have given it back.
	refillDelay = 50 * time.Millisecond
	// answerPatience bounds the wait for the holder, and for a shepherd's Hello.
	answerPatience = 30 * time.Second
)

// shepherd is the daemon's connection to a shepherd.
type shepherd struct {
	conn      *link.Conn
	pid       int
	reports   chan *link.Report // closed when the connection ends
	inherited bool              // an earlier daemon started it, perhaps from an earlier release
	idleSince time.Time
}

// pool starts shepherds before they are needed, and keeps them between steps.
type pool struct {
	start   link.Start
	spool   spool.Folder
	held    bool // shepherds come from the holder, rather than as this process's children
	log     *slog.Logger
	workers sync.WaitGroup

	mutex  sync.Mutex
	idle   []*shepherd // the longest idle first
	timer  *time.Timer // for adjust
	due    time.Time   // of timer; zero while it is stopped
	closed bool
}

func newPool(program string, folder spool.Folder, held bool, log *slog.Logger) *pool {
	// One thread and a small heap keep a shepherd's private memory low.
	env := []string{"GOMAXPROCS=1", "GOGC=25"}
	if zone, set := os.LookupEnv("TZ"); set {
		env = append(env, "TZ="+zone)
	}
	return &pool{start: link.Start{Argv: []string{program, "tend", string(folder)}, Env: env}, spool: folder, held: held, log: log}
}

// warm starts the first shepherd, which proves that the node can run jobs.
func (p *pool) warm() error {
	s, err := p.take()
	if err == nil {
		p.put(s, false)
	}
	return err
}

// take returns a shepherd without a step. The caller puts it back, or closes its connection.
func (p *pool) take() (*shepherd, error) {
	p.mutex.Lock()
	if len(p.idle) <= warmShepherds {
		p.adjustIn(refillDelay)
	}
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mutex.Unlock()
		s := p.idle[last]
		p.idle = p.idle[:last]
		return s, nil
	}
	p.mutex.Unlock()
	return p.spawn()
}

// put takes a shepherd back. One that is not wanted exits when its connection closes.
func (p *pool) put(s *shepherd, retiring bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if retiring || s.inherited || p.closed {
		s.conn.Close()
		return
	}
	s.idleSince = time.Now()
	if p.idle = append(p.idle, s); len(p.idle) > warmShepherds {
		p.adjustIn(spareTime)
	}
}

// adjustIn makes sure that adjust runs no later than after delay. The caller holds the mutex.
func (p *pool) adjustIn(delay time.Duration) {
	due := time.Now().Add(delay)
	if !p.due.IsZero() && p.due.Before(due) {
		return
	}
	if p.due = due; p.timer == nil {
		p.timer = time.AfterFunc(delay, p.adjust)
	} else {
		p.timer.Reset(delay)
	}
}

// adjust dismisses the spares that have expired, and starts those that are missing.
func (p *pool) adjust() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.due = (time.Time{}); p.closed {
		return
	}
	for len(p.idle) > warmShepherds && time.Since(p.idle[0].idleSince) >= spareTime {
		p.idle[0].conn.Close()
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	if len(p.idle) > warmShepherds {
		p.adjustIn(time.Until(p.idle[0].idleSince.Add(spareTime)))
	}
	for range warmShepherds - len(p.idle) {
		p.workers.Go(func() {
			if s, err := p.spawn(); err == nil {
				p.put(s, false)
			} else {
				p.log.Error("cannot start a spare shepherd", "error", err)
			}
		})
	}
}

// close dismisses the idle shepherds, and waits for the connections to all of them to end.
func (p *pool) close() {
	p.mutex.Lock()
	p.closed = true
	for _, s := range p.idle {
		s.conn.Close()
	}
	p.mutex.Unlock()
	p.workers.Wait()
}
