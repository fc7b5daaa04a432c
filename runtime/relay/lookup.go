package relay

import (
	"context"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func (r *relay) lookUp(ctx context.Context, stream *wire.Stream) (err error) {
	var request wire.Lookup
	if err := stream.Receive(&request); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, openingTimeout)
	defer cancel()
	reply := wire.Accounts{Users: make([]model.Owner, len(request.Users)), Groups: make([]model.Owner, len(request.Groups))}
	for i, name := range request.Users {
		if reply.Users[i], err = r.env.Users.Account(ctx, name); err != nil {
			return err
		}
		reply.Proper = append(reply.Proper, r.env.Users.ProperName(ctx, name))
	}
	for i, name := range request.Groups {
		if reply.Groups[i], err = r.env.Users.Group(ctx, name); err != nil {
			return err
		}
	}
	return stream.Queue(&reply)
}
