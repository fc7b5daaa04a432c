package dbd

import (
	"context"
	"time"

	"cluster/auth"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// sightPatience is how long a query waits to hear from the controller who the caller is.
const sightPatience = 2 * time.Second

// sight returns whose records PrivateData lets a caller see, or nil for everybody's. Levels and coordinators
// are the controller's to know, so while it is away a user sees only their own.
func (s *server) sight(ctx context.Context, who *auth.Principal, what model.PrivateData) *wire.Sight {
	if who.Admin || s.env.CurrentConfig().Settings.Accounting.Private&what == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, sightPatience)
	defer cancel()
	sight := new(wire.Sight)
	if err := s.env.Controller().Call(ctx, &wire.GetSight{UID: who.UID, Host: who.Host, Trusted: who.Trusted()}, sight); err != nil {
		if sight = new(wire.Sight); who.Trusted() {
			sight.Own = &who.UID
		}
	}
	return sight
}
