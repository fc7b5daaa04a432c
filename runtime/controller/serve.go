package controller

import (
	"context"

	"cluster/auth"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// call is one request being served. Its ctx ends when the caller is gone or the leader's term is over.
type call struct {
	*leader
	ctx    context.Context
	who    *auth.Principal
	header *wire.Header
	stream *wire.Stream
}

func (c *controller) handle(ctx context.Context, who *auth.Principal, header *wire.Header, stream *wire.Stream) error {
	l := c.leader.Load()
	if l == nil {
		return model.CodeUnavailable.With("the controller cannot write its log, or is stopping")
	}
	return c.statistics.serve(&call{leader: l, ctx: ctx, who: who, header: header, stream: stream})
}

func (c *call) dispatch() error {
	switch c.header.Op {
	case wire.OpPing:
		return serve(c, c.ping)
	case wire.OpSubmit:
		return serve(c, c.submit)
	case wire.OpWaitJob:
		return serve(c, c.waitJob)
	case wire.OpAllocate:
		return serve(c, c.allocate)
	case wire.OpCreateStep:
		return serve(c, c.createStep)
	case wire.OpListJobs:
		return serve(c, c.listJobs)
	case wire.OpListSteps:
		return serve(c, c.listSteps)
	case wire.OpGetScript:
		return serve(c, c.getScript)
	case wire.OpChangeJobs:
		return serve(c, c.changeJobs)
	case wire.OpListNodes:
		return serve(c, c.listNodes)
	case wire.OpUpdateNodes:
		return serve(c, c.updateNodes)
	case wire.OpChangePartition:
		return serve(c, c.changePartition)
	case wire.OpGetConfig:
		return serve(c, c.getConfig)
	case wire.OpReconfigure:
		return serve(c, c.reconfigure)
	case wire.OpListLicenses:
		return serve(c, c.listLicenses)
	case wire.OpChangeReservation:
		return serve(c, c.changeReservation)
	case wire.OpListReservations:
		return serve(c, c.listReservations)
	case wire.OpListPriorities:
		return serve(c, c.listPriorities)
	case wire.OpGetStatistics:
		return serve(c, c.getStatistics)
	case wire.OpResetStatistics:
		return serve(c, c.resetStatistics)
	case wire.OpChangeAccounts:
		return serve(c, c.changeAccounts)
	case wire.OpListAccounts:
		return serve(c, c.listAccounts)
	case wire.OpListShares:
		return serve(c, c.listShares)
	case wire.OpGetSight:
		return serve(c, c.getSight)
	case wire.OpNodeSession:
		return serve(c, c.nodeSession)
	case wire.OpReadOutbox:
		return serve(c, c.readOutbox)
	}
	return model.CodeNotSupported.Err()
}

// serve receives a request and hands it to its handler.
func serve[T any, P interface {
	*T
	wire.Receivable
}](c *call, handle func(P) error) error {
	request := P(new(T))
	if err := c.stream.Receive(request); err != nil {
		return err
	}
	return handle(request)
}

// commit carries out a command in the caller's name, once however often the caller retries.
func (c *call) commit(command *state.Command) (state.Result, error) {
	command.Request, command.Actor.UID = c.header.Request[:], c.who.UID
	command.Actor.Admin, command.Actor.Delegate = c.who.Operator(), !c.who.Admin
	command.Actor.Level, command.Actor.Trusted = c.who.Level, c.who.Trusted()
	return c.ledger.Commit(command)
}

// recall finds the result of an earlier try, which must stand even if the request would be refused by now.
func (c *call) recall() (result state.Result, found bool, err error) {
	if !c.header.Retry {
		return result, false, nil
	}
	if result, err = c.commit(&state.Command{}); model.CodeOf(err) == model.CodeProtocol {
		return result, false, nil
	}
	return result, err == nil, err
}

// await waits for either of two events, of which one may be nil.
func (c *call) await(one, other <-chan struct{}) error {
	select {
	case <-one:
	case <-other:
	case <-c.ctx.Done():
		return model.CodeInterrupted.Err()
	case <-c.leader.ctx.Done():
		return model.CodeInterrupted.Err()
	}
	return nil
}
