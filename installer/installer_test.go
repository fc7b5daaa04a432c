package installer

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"cluster/installer/agent"
	"cluster/inventory"
	"cluster/runtime/wire"
)

func TestRecordFormats(t *testing.T) {
	r, err := parseRecord([]byte(`{"format": 1,
		"hosts": {"h2": {"roles": ["compute"], "facts": {"address": "192.0.2.2", "cpus": 8, "memory_mib": 1024}}},
		"accounts": {"slurm": {"uid": 601, "gid": 601, "group": "slurm"}}, "revoked": {"h3": "2027-01-02T03:04:05.000000006Z"}}`))
	if err != nil || r.facts()["h2"].Address != netip.MustParseAddr("192.0.2.2") || r.facts()["h2"].CPUs != 8 ||
		r.Accounts["slurm"].UID != 601 || r.Revoked["h3"].Nanosecond() != 6 {
		t.Errorf("format 1 gives %+v, %v", r, err)
	}
	if _, err := parseRecord([]byte(`{"format": 2}`)); err == nil || !strings.Contains(err.Error(), "later release") {
		t.Errorf("format 2 gives %v", err)
	}
}

func TestEveryNodeIsTriedFromAnotherAtConstantCost(t *testing.T) {
	hosts := []inventory.Host{{Name: "head", Roles: inventory.Controller | inventory.Dbd}}
	for i := range 50 {
		hosts = append(hosts, inventory.Host{Name: fmt.Sprint("n", i), Roles: inventory.Compute})
	}
	needed, tried := neededPaths(targetsOf(hosts)), map[string]bool{}
	for _, host := range hosts[1:] {
		paths := needed[host.Name]
		if len(paths) != 3 || paths[2].Host == host.Name || !slices.Contains(needed["head"], agent.Daemon{Service: wire.ServiceNode, Host: host.Name}) {
			t.Fatalf("%s tries %v", host.Name, paths)
		}
		tried[paths[2].Host] = true
	}
	if len(tried) != 50 {
		t.Errorf("only %d nodes are tried from another", len(tried))
	}
}
