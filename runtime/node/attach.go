package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tinylib/msgp/msgp"
	"golang.org/x/sys/unix"

	"cluster/auth"
	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/wire"
)

// startPatience is how long a step that has overtaken its job's Start waits for it.
const startPatience = 10 * time.Second

func (n *node) handle(ctx context.Context, who *auth.Principal, header *wire.Header, stream *wire.Stream) error {
	if header.Op == wire.OpMeasureStep {
		return n.measure(ctx, who, stream)
	}
	if header.Op != wire.OpAttachStep {
		return model.CodeNotSupported.With(fmt.Sprintf("a node does not serve operation %d", header.Op))
	}
	request := new(wire.AttachStep)
	if err := stream.Receive(request); err != nil {
		return err
	}
	granted, err := n.Credentials.VerifyGrant(&request.Grant)
	if err != nil {
		return err
	}
	if model.ShareOn(granted.Shares, n.Host) < 0 || granted.ID == model.BatchStep {
		return model.CodeAccessDenied.With("the step has no tasks on " + n.Host)
	}
	if !n.await(ctx, func() bool {
		return n.attempts[granted.Attempt] != nil || slices.Contains(n.forgotten, granted.Attempt)
	}) {
		return model.CodeUnavailable.With(fmt.Sprintf("%s has not heard of job %s from the controller", n.Host, granted.Attempt.Job))
	}
	conn, theirs, err := link.Pair()
	if err != nil {
		return err
	}
	defer conn.Close()
	s, err := n.attach(who, granted, request, theirs)
	if err != nil {
		return err
	}
	return bridge(stream, conn, s)
}

// attach launches the step unless that has been done, and passes fd to its shepherd or closes it.
func (n *node) attach(who *auth.Principal, granted *model.Step, request *wire.AttachStep, fd int) (*step, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	s, err := n.stepFor(who, granted, request)
	if err == nil && s.result == nil {
		select {
		case s.attaches <- attachment{fd: fd, received: request.Received}:
			return s, nil
		default:
			err = model.CodeUnavailable.With("the step's shepherd is behind")
		}
	}
	_ = unix.Close(fd)
	return s, err
}

func (n *node) stepFor(who *auth.Principal, granted *model.Step, request *wire.AttachStep) (*step, error) {
	a := n.attempts[granted.Attempt]
	if a == nil || a.job == nil {
		return nil, model.CodeAlreadyDone.Err()
	} else if who.UID != a.job.Owner.UID || !who.MayActOn(a.job) {
		return nil, model.CodeAccessDenied.With("only the owner of a job may run its steps")
	}
	switch s := a.steps[granted.ID]; {
	case s != nil && (s.session == request.Session || s.session == 0 && s.result != nil):
		return s, nil
	case s != nil:
		return nil, model.CodeAccessDenied.With("the step has been launched by another srun")
	case a.ending != model.Pending || request.Launch == nil || request.Received != 0:
		return nil, model.CodeAlreadyDone.Err()
	}
	return n.launch(a, &link.Assignment{
		Step: granted, Launch: request.Launch, Session: request.Session, LaunchAddress: who.Address,
	}), nil
}

// bridge carries messages between srun and the shepherd without decoding them. If the shepherd hangs up
// first, srun gets the step's result.
func bridge(srun *wire.Stream, shepherd *link.Conn, s *step) error {
	srunLeft := make(chan error, 1)
	go func() {
		err := forward(shepherd.Stream, srun)
		for message := new(msgp.Raw); err == nil; { // the shepherd has stopped reading
			err = srun.Receive(message)
		}
		if errors.Is(err, io.EOF) {
			err = nil
			_ = shepherd.End(nil)
		}
		shepherd.Close()
		srunLeft <- err
	}()
	if refusal, refused := errors.AsType[*model.Error](forward(srun, shepherd.Stream)); refused {
		return refusal
	}
	select {
	case err := <-srunLeft:
		return err
	case <-s.done:
		return srun.Queue(&wire.StepNews{Result: s.result})
	}
}

// forward copies messages. It returns the error of from, or nil once to takes no more.
func forward(to, from *wire.Stream) error {
	for message := new(msgp.Raw); ; {
		if err := from.Receive(message); err != nil {
			return err
		}
		if to.Send(message) != nil {
			return nil //nolint:nilerr // the other direction learns why
		}
	}
}

// hasJob tells the gate whether a user has a job on both this node and host. The job's Start may be on its way.
func (n *node) hasJob(ctx context.Context, user model.UID, host string) bool {
	return n.await(ctx, func() bool {
		for _, a := range n.attempts {
			if a.job != nil && a.job.Owner.UID == user && model.ShareOn(a.job.Shares, host) >= 0 {
				return true
			}
		}
		return false
	})
}

// await waits, for at most startPatience, until a condition on the attempts holds.
func (n *node) await(ctx context.Context, holds func() bool) bool {
	var giveUp <-chan time.Time
	for {
		n.mutex.Lock()
		if holds() {
			n.mutex.Unlock()
			return true
		}
		if n.arrived == nil {
			n.arrived = make(chan struct{})
		}
		arrived := n.arrived
		n.mutex.Unlock()
		if giveUp == nil {
			giveUp = time.After(startPatience)
		}
		select {
		case <-arrived:
		case <-giveUp:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

func (n *node) wakeWaiters() {
	if n.arrived != nil {
		close(n.arrived)
		n.arrived = nil
	}
}
