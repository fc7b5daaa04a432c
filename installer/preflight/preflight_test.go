package preflight

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"cluster/installer/converge"
	"cluster/installer/facts"
	"cluster/inventory"
	"cluster/runtime/model"
)

func ip(last int) netip.Addr { return netip.AddrFrom4([4]byte{192, 0, 2, byte(last)}) }

// soundSurvey has the controller h1 and the nodes h2 and h3, with nothing to find.
func soundSurvey() *Survey {
	s := &Survey{Inventory: &inventory.Inventory{Name: "lab"}}
	for i, roles := range []inventory.Roles{inventory.Controller | inventory.Dbd, inventory.Compute, inventory.Compute} {
		host := inventory.Host{Name: fmt.Sprint("h", i+1), Roles: roles}
		s.Inventory.Hosts = append(s.Inventory.Hosts, host)
		s.Hosts = append(s.Hosts, &Host{Host: host, Facts: &facts.Host{
			Hostname: host.Name, MachineID: host.Name, Systemd: true, OS: facts.OS{ID: "debian", Version: "12"},
			Addresses: []netip.Addr{ip(i + 101), ip(i + 1)}, Resolved: map[string][]netip.Addr{host.Name: {ip(i + 1)}},
			Folders:   map[string]facts.Folder{HomeFolder: {Source: "files:/home"}},
			FreeBytes: map[string]uint64{facts.ProgramDisk: 1 << 40, facts.StateDisk: 1 << 40},
		}})
	}
	return s
}

func addUser(h *Host, name string, id int) {
	h.Facts.Accounts.Add(facts.Accounts{
		Users:  []facts.User{{Name: name, UID: model.UID(id), GID: model.GID(id)}},
		Groups: []facts.Group{{Name: name, GID: model.GID(id)}},
	})
}

func TestFindings(t *testing.T) {
	member := func(cluster, host, controller, version string) func(*Survey, *Host) {
		return func(_ *Survey, h *Host) {
			h.Installed = &converge.Membership{Cluster: cluster, Host: host, Controller: controller, Version: version}
		}
	}
	for _, test := range []struct {
		spoil func(s *Survey, h2 *Host)
		want  string // the start of the only finding
	}{
		{func(*Survey, *Host) {}, ""},
		{member("lab", "h2", "h1", "0.0.9+abc"), ""},
		{member("other", "h2", "h1", "0.1.0"), `problem: h2: it belongs to the cluster "other"`},
		{member("lab", "h3", "h1", "0.1.0"), `problem: h2: it was installed under the name "h3"`},
		{member("lab", "h2", "h0", "0.1.0"), "problem: h2: its controller is h0"},
		{member("lab", "h2", "h1", "99.0.0+abc"), "problem: h2: it runs 99.0.0+abc"},
		{func(_ *Survey, h *Host) { h.Facts.Systemd = false }, "problem: h2: systemd is not running"},
		{func(_ *Survey, h *Host) { h.Facts.OS = facts.OS{ID: "centos", Version: "7", Pretty: "old"} }, `warning: h2: "old" is not a supported`},
		{func(_ *Survey, h *Host) { h.Facts.MachineID = "h3" }, "problem: h[2-3]: they have the same machine ID"},
		{func(_ *Survey, h *Host) { h.Facts.Hostname = "h1" }, "warning: h[1-2]: they have the same host name"},
		{func(_ *Survey, h *Host) { h.Facts.FreeBytes[facts.StateDisk] = 1 << 20 }, "problem: h2: only 1.0 MiB are free under /var"},
		{func(_ *Survey, h *Host) { h.Facts.ClockAhead = -5 * time.Second }, "warning: h2: its clock is 5s off"},
		{func(_ *Survey, h *Host) { h.Facts.ClockAhead = time.Hour }, "problem: h2: its clock is 1h0m0s off"},
		{func(_ *Survey, h *Host) { h.Facts.ClockAhead, h.Facts.ClockError = 5*time.Second, 4*time.Second }, ""},
		{func(_ *Survey, h *Host) { h.Address = "127.0.0.1" }, "problem: h2: 127.0.0.1 is a loopback address"},
		{func(_ *Survey, h *Host) { h.Address = "192.0.2.3" }, "problem: h[2-3]: they have the same address"},
		{func(_ *Survey, h *Host) { h.Facts.Resolved = nil }, "problem: h2: its name resolves to none of its addresses"},
		{func(_ *Survey, h *Host) { h.Facts.Resolved, h.Facts.Addresses = nil, h.Facts.Addresses[:1] }, ""},
		{func(_ *Survey, h *Host) { h.Facts.Folders = nil }, ""}, // it may be the file server
		{func(s *Survey, h *Host) { h.Facts.Folders, s.Hosts[2].Facts.Folders = nil, nil }, "warning: h[2-3]: /home is not shared"},
		{func(s *Survey, h *Host) { addUser(h, "slurm", 700); addUser(s.Hosts[0], "chrony", 700) }, "problem: h2: slurm needs UID 601"},
		{func(s *Survey, h *Host) {
			addUser(h, "slurm", 700)
			addUser(s.Hosts[0], "chrony", 700)
			s.ReplaceExisting = true
		}, ""},
		{func(s *Survey, h *Host) {
			s.Inventory.Users = []inventory.User{{Name: "alice"}}
			addUser(s.Hosts[0], "alice", 1001)
			addUser(h, "alice", 1002)
		}, "problem: h2: alice needs UID 1001 and GID 1001 on every host, but it has UID 1002"},
	} {
		s := soundSurvey()
		test.spoil(s, s.Hosts[1])
		s.CheckHosts()
		s.ChooseAddresses(func(string) []netip.Addr { return nil })
		s.ChooseAccounts(nil, func([]string) {})
		if test.want == "" && len(s.Findings) > 0 ||
			test.want != "" && (len(s.Findings) != 1 || !strings.HasPrefix(s.Findings[0].String(), test.want) || s.Findings[0].Remedy == "") {
			t.Errorf("got %q, want %q", s.Findings, test.want)
		}
	}
}

// The chosen numbers are distinct and free on every host, though a directory service shows only what it is asked for.
func TestChosenIDsAreFreeEverywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := soundSurvey()
		s.Inventory.Users = []inventory.User{{Name: "alice"}, {Name: "bob", UID: 2002}, {Name: "carol"}}
		ids := rapid.SliceOf(rapid.OneOf(rapid.IntRange(601, 612), rapid.Just(2001), rapid.IntRange(2003, 2012)))
		local, hidden := ids.Draw(t, "local"), ids.Draw(t, "in the directory")
		for i, id := range local {
			addUser(s.Hosts[i%3], fmt.Sprint("local", id), id)
		}
		accounts := s.ChooseAccounts(nil, func(keys []string) {
			for _, id := range hidden {
				if slices.Contains(keys, strconv.Itoa(id)) {
					s.Hosts[id%3].Facts.Accounts.Add(facts.Accounts{Groups: []facts.Group{{Name: "hidden", GID: model.GID(id)}}})
				}
			}
		})
		taken := slices.Concat(local, hidden)
		for _, account := range accounts {
			if slices.Contains(taken, int(account.UID)) || uint32(account.GID) != uint32(account.UID) || account.Person != (account.UID >= 1000) {
				t.Fatalf("%+v, with %v taken", account, taken)
			}
			taken = append(taken, int(account.UID))
		}
		if len(s.Findings) > 0 || accounts[3].UID != 2002 {
			t.Fatalf("accounts %+v, findings %q", accounts, s.Findings)
		}
	})
}

func TestEarlierIDsStay(t *testing.T) {
	s := soundSurvey()
	addUser(s.Hosts[2], "chrony", 650)
	accounts := s.ChooseAccounts(map[string]ID{"slurm": {650, 650, "slurm"}, "former": {601, 601, "former"}}, func([]string) {})
	if accounts[0].UID != 650 || accounts[1].UID != 602 || len(s.Findings) != 1 || !strings.Contains(s.Findings[0].String(), "h3: slurm needs UID 650") {
		t.Errorf("accounts %+v, findings %q", accounts, s.Findings)
	}
}
