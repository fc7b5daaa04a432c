package installer

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"

	"cluster/auth"
	"cluster/configgen"
	"cluster/installer/agent"
	"cluster/installer/preflight"
)

const recordFormat = 1

// record is what the installer must remember of a cluster. It is kept on the controller.
type record struct {
	Format   int                     `json:"format"`
	Hosts    map[string]recordedHost `json:"hosts"`
	Accounts map[string]preflight.ID `json:"accounts"` // also of people no longer listed, whose numbers stay taken
	Revoked  auth.Revocations        `json:"revoked,omitempty"`
	// Former has the last address of each removed host, so that one that was down can be uninstalled later.
	Former map[string]netip.Addr `json:"former"`
}

// recordedHost lets the configuration be made while the host is down.
type recordedHost struct {
	Roles []string        `json:"roles"`
	Facts configgen.Facts `json:"facts"`
}

// readRecord returns a record without hosts before the first install.
func readRecord(ctx context.Context, controller *target) (*record, error) {
	text, err := agent.ReadRecord.Call(ctx, controller.agent, agent.None{})
	if err == nil {
		var r *record
		if r, err = parseRecord(text); err == nil {
			return r, nil
		}
	}
	return nil, fmt.Errorf("%s: read %s: %w", controller.Name, agent.RecordPath, err)
}

func parseRecord(text []byte) (*record, error) {
	r := &record{
		Format: recordFormat, Hosts: map[string]recordedHost{}, Accounts: map[string]preflight.ID{}, Former: map[string]netip.Addr{},
	}
	if text == nil {
		return r, nil
	}
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("%w; restore it, or delete it and apply while every host is up", err)
	} else if r.Format > recordFormat {
		return nil, fmt.Errorf("its format %d is from a later release; use that release's cluster", r.Format)
	}
	return r, nil
}

func (r *record) encode() ([]byte, error) {
	text, err := json.MarshalIndent(r, "", " ")
	return append(text, '\n'), err
}

func (r *record) facts() map[string]configgen.Facts {
	all := map[string]configgen.Facts{}
	for name, host := range r.Hosts {
		all[name] = host.Facts
	}
	return all
}
