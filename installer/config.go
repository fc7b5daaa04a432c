package installer

import (
	"context"

	"cluster/configgen"
	"cluster/inventory"
)

// Config generates the configuration from the inventory and the hosts as they are. Problems of the preflight
// stand in its way only if they leave nothing to generate from.
func (s *Session) Config(ctx context.Context, inv *inventory.Inventory) (*configgen.Config, error) {
	p, err := s.examine(ctx, inv, intent{mode: readOnly})
	if err != nil {
		return nil, err
	} else if p.Config == nil {
		return nil, &Refusal{p.Findings}
	}
	return p.Config, nil
}
