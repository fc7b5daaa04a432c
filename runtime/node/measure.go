package node

import (
	"context"
	"time"

	"golang.org/x/sys/unix"

	"cluster/auth"
	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/wire"
)

// measurePatience bounds the wait for a shepherd to measure its step.
const measurePatience = 10 * time.Second

// measure serves a wire.MeasureStep.
func (n *node) measure(ctx context.Context, who *auth.Principal, stream *wire.Stream) error {
	var request wire.MeasureStep
	if err := stream.Receive(&request); err != nil {
		return err
	}
	conn, theirs, err := link.Pair()
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := n.askShepherd(who, &request, theirs); err != nil {
		_ = unix.Close(theirs)
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, measurePatience)
	defer cancel()
	context.AfterFunc(ctx, conn.Close)
	var reply wire.StepMeasure
	if err := conn.Receive(&reply); err != nil && ctx.Err() != nil {
		return model.CodeTimedOut.Err()
	} else if err != nil {
		return model.CodeAlreadyDone.Err()
	}
	return stream.Queue(&reply)
}

// askShepherd passes fd to the shepherd of a running step, for its answer.
func (n *node) askShepherd(who *auth.Principal, request *wire.MeasureStep, fd int) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	a := n.attempts[request.Attempt]
	if a == nil || a.job == nil {
		return model.CodeAlreadyDone.Err()
	} else if !who.MayActOn(a.job) {
		return model.CodeInvalidUser.Err()
	}
	s := a.steps[request.Step]
	if s == nil || s.result != nil {
		return model.CodeAlreadyDone.Err()
	}
	select {
	case s.attaches <- attachment{fd: fd, measure: true}:
		return nil
	default:
		return model.CodeUnavailable.With("the step's shepherd is behind")
	}
}
