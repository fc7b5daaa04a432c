package srun

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// catchSignals starts to catch the signals that srun acts on, and does not wait for the slow start of that.
// One that comes sooner ends srun, and with it what srun holds.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 8)
	go func() {
		signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2)
		if !signal.Ignored(syscall.SIGHUP) {
			signal.Notify(signals, syscall.SIGHUP)
		}
	}()
	return signals
}

func (s *step) onSignal(received os.Signal) {
	switch number := received.(syscall.Signal); number {
	case syscall.SIGINT:
		s.onInterrupt()
	case syscall.SIGUSR1, syscall.SIGUSR2:
		s.broadcast(wire.StepInput{Signal: model.Signal(number)}, false)
	default:
		// A job that ends signals its script's processes, srun among them. The tasks keep their time to clean up.
		if number == syscall.SIGTERM && (s.aborted && !s.outcome.forced || s.jobIsEnding()) {
			return
		}
		s.force(number)
	}
}

func (s *step) jobIsEnding() bool {
	if s.ownsJob() {
		return false
	}
	job := s.lookUp(model.JobRef{ID: s.job.ID})
	return job != nil && (job.Completing || job.Ended != 0 && job.Ended <= model.TimeOf(time.Now()))
}

// onInterrupt shows the tasks' states on a Ctrl-C, and ends the step on a second one that follows at once.
func (s *step) onInterrupt() {
	again := time.Since(s.interrupted) < time.Second
	s.interrupted = time.Now()
	if !again && !s.o.Step.QuitOnInterrupt && !s.o.Step.ForwardSignals && !s.outcome.forced {
		s.notef("interrupt (one more within 1 sec to abort)")
		s.tellStates()
		return
	}
	s.notef("sending Ctrl-C to %s", s)
	s.broadcast(wire.StepInput{Signal: model.Signal(syscall.SIGINT)}, false)
	if again || !s.o.Step.ForwardSignals {
		s.force(syscall.SIGINT)
	}
}

// force kills the tasks. Asked a second time, it stops waiting for them.
func (s *step) force(cause syscall.Signal) {
	if s.outcome.forced {
		s.notef("job abort in progress")
		s.count(model.ExitStatus{Signal: model.Signal(cause)})
		s.hurried = true
		s.abandon()
		return
	}
	s.outcome.forced = true
	s.notef("forcing job termination")
	s.tellAborted()
	s.broadcast(wire.StepInput{Signal: model.SigKill}, true)
}

// allowOpenFiles lets srun open a socket for each of very many nodes.
func allowOpenFiles() {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		limit.Cur = limit.Max
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) // the sockets' own errors will tell
	}
}
