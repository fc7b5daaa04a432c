package srun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// step runs a step's tasks and watches over them.
type step struct {
	*session
	*model.Step
	job       *model.Job
	links     []*link
	in        io.Reader
	inputRank *int // the only task that gets in
	out       *output
	files     []*os.File

	outcome     outcome
	lost        bool // some node gave no result, so the controller must be told to end the step
	exited      []bool
	failures    []failure
	tellAt      <-chan time.Time // when to print the failures
	waitOver    <-chan time.Time // when --wait runs out
	interrupted time.Time        // the last Ctrl-C
	terminating bool             // srun is ending the step
	aborted     bool             // it has said that the step is being ended
	abandon     func()           // stops waiting for the nodes
}

func (s *session) newStep(event *wire.StepEvent, launch *wire.Launch) (*step, error) {
	record, err := granted(event)
	if err != nil {
		return nil, err
	}
	st := &step{session: s, Step: record, job: event.Job, exited: make([]bool, record.Tasks)}
	attach := wire.AttachStep{Grant: *event.Grant, Session: rand.Uint64(), Launch: launch}
	for i := range record.Shares {
		st.links = append(st.links, newLink(&record.Shares[i], attach))
	}
	st.useTerminal()
	if err := st.connect(launch); err != nil {
		return nil, err
	}
	return st, st.dealPrograms()
}

func (s *step) String() string { return fmt.Sprintf("StepId=%s.%s", s.job.ID, s.ID) }

// run returns when every node has ended its part or has been given up.
func (s *step) run(released <-chan struct{}) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s.abandon = cancel
	reports := s.start(ctx, released)
	for left := len(s.links); left > 0 && ctx.Err() == nil; {
		select {
		case r := <-reports:
			if r.event != nil {
				s.onEvent(r.link, r.event)
			} else {
				s.onEnd(r)
				left--
			}
		case signal := <-s.signals:
			s.onSignal(signal)
		case <-s.tellAt:
			s.tellFailures()
		case <-s.waitOver:
			s.notef("First task exited %ds ago", int64(s.o.Step.Wait))
			s.tellStates()
			s.terminate(wire.StepInput{Signal: model.SigKill})
			s.tellAborted()
		}
	}
	if s.outcome.exit.Signal == model.SigTerm && !s.aborted {
		s.notef("Force Terminated %s", s)
	}
	if s.lost = s.lost || ctx.Err() != nil; ctx.Err() == nil {
		s.closeStreams()
	}
}

func (s *step) start(ctx context.Context, released <-chan struct{}) <-chan report {
	const mostThreads = 64
	c := *s.c.Client
	if c.Polled = len(s.links) > mostThreads; c.Polled {
		allowOpenFiles()
	}
	reports := make(chan report, len(s.links))
	for _, l := range s.links {
		go l.serve(ctx, &c, released, s.out, reports)
	}
	if s.in != nil {
		rank := s.inputRank
		go s.forward(slices.DeleteFunc(slices.Clone(s.links), func(l *link) bool {
			return rank != nil && !slices.Contains(l.share.Ranks, *rank)
		}))
	}
	return reports
}

func (s *step) closeStreams() {
	err := s.out.close()
	for _, file := range s.files {
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		s.c.Errorf("Could not write all of the output: %s", cli.Strerror(err))
		s.count(model.ExitStatus{Code: 1})
	}
}

func (s *step) onEvent(l *link, event *wire.TaskEvent) {
	if event.Ending != model.Pending && event.Ending != model.OutOfMemory && !s.terminating {
		s.tellAborted()
	}
	if event.Exit == nil || event.Rank < 0 || event.Rank >= len(s.exited) {
		return
	}
	exit := *event.Exit
	s.exited[event.Rank] = true
	if event.OutOfMemory {
		exit = model.ExitStatus{Code: 1}
	}
	s.count(exit)
	if exit != (model.ExitStatus{}) && (!s.outcome.forced || s.interrupted.IsZero()) {
		s.noteFailure(l.share.Node, event)
	}
	switch {
	case s.terminating || s.aborted:
	case exit != model.ExitStatus{} && s.o.Step.KillOnBadExit, event.OutOfMemory && s.o.OOMKillStep:
		s.terminate(wire.StepInput{Terminate: true})
	case s.o.Step.Wait > 0 && s.waitOver == nil:
		s.waitOver = time.After(s.o.Step.Wait.Std())
	}
}

// onEnd handles the end of a node's part.
func (s *step) onEnd(r report) {
	s.tellFailures()
	node := r.link.share.Node
	unfinished := slices.ContainsFunc(r.link.share.Ranks, func(rank int) bool { return !s.exited[rank] })
	switch {
	case r.result == nil && r.link.attach.Launch != nil:
		s.c.Report(fmt.Errorf("Task launch for %s failed on node %s: %w", s, node, r.err))
	case r.result == nil:
		s.c.Errorf("Node failure on %s", node)
	case unfinished && r.result.Failure != "":
		s.c.Errorf("%s: %s", node, strings.TrimPrefix(r.result.Failure, node+": "))
	case unfinished:
		s.tellAborted()
	default:
		return
	}
	s.lost = s.lost || r.result == nil
	s.count(model.ExitStatus{Code: 1})
	if !s.o.Spec.NoKill || r.link.attach.Launch != nil {
		s.broadcast(wire.StepInput{Signal: model.SigKill}, true)
	}
}

// count takes a task's end into the step's status. In Slurm any signal outweighs any exit code.
func (s *step) count(exit model.ExitStatus) {
	if worst := s.outcome.exit; exit.Signal > worst.Signal || worst.Signal == 0 && exit.Code > worst.Code {
		s.outcome.exit = exit
	}
}

func (s *step) terminate(order wire.StepInput) {
	s.tellFailures()
	s.notef("Terminating %s", s)
	s.terminating = true
	s.broadcast(order, true)
}

func (s *step) broadcast(order wire.StepInput, ends bool) {
	for _, l := range s.links {
		l.order(order, ends)
	}
}
