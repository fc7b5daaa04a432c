package auth

import (
	"strings"
	"testing"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

const (
	alice model.UID = 2001 // has a job on every host
	bob   model.UID = 2002
	slurm model.UID = 64030
)

func admit(roles Roles, relay bool, uid model.UID, gid model.GID, op wire.Op) (*Principal, error) {
	gate := &Gate{
		SlurmUser: slurm,
		HasJob:    func(user model.UID, _ string) bool { return user != bob },
		InGroup:   func(user model.UID, group model.GID) bool { return model.GID(user) == group },
	}
	peer := Peer{Identity: Identity{Host: "h", Roles: roles}, Relay: relay}
	return gate.Admit(peer, &wire.Header{Op: op, Caller: wire.Caller{UID: uid, GID: gid}})
}

func TestGateTable(t *testing.T) {
	callers := []struct {
		name  string
		roles Roles
		relay bool
		uid   model.UID
	}{
		{"login-user", Login, true, bob},
		{"login-root", Login, true, 0},
		{"head-slurm", Controller | Dbd | Compute, true, slurm},
		{"node-user", Compute, true, bob},
		{"node-owner", Compute, true, alice},
		{"node-root", Compute, true, 0},
		{"node-slurm", Compute, true, slurm},
		{"node-daemon", Compute, false, 0},
		{"dbd-root", Dbd, true, 0},
		{"dbd-daemon", Dbd, false, slurm},
	}
	const (
		admins   = "login-root head-slurm"
		owners   = "login-user " + admins + " node-owner node-root node-slurm node-daemon"
		everyone = "login-user " + admins + " node-user node-owner node-root node-slurm node-daemon dbd-root dbd-daemon"
	)
	want := map[wire.Op]string{
		wire.OpPing: everyone, wire.OpWaitJob: everyone, wire.OpListJobs: everyone, wire.OpListSteps: everyone,
		wire.OpListNodes: everyone, wire.OpGetConfig: everyone, wire.OpListLicenses: everyone,
		wire.OpHistory: everyone, wire.OpReadUsage: everyone, wire.OpLookup: everyone,
		wire.OpCreateStep: owners, wire.OpGetScript: owners, wire.OpChangeJobs: owners, wire.OpAttachStep: owners,
		wire.OpSubmit:          "login-user " + admins + " node-owner",
		wire.OpAllocate:        "login-user " + admins + " node-owner",
		wire.OpUpdateNodes:     admins + " node-root node-daemon",
		wire.OpChangePartition: admins,
		wire.OpListAccounts:    everyone, wire.OpListShares: everyone, wire.OpGetSight: "dbd-daemon",
		wire.OpChangeAccounts:   "login-user " + admins,
		wire.OpReconfigure:      admins,
		wire.OpListReservations: everyone, wire.OpListPriorities: everyone, wire.OpGetStatistics: everyone,
		wire.OpChangeReservation: "login-user " + admins,
		wire.OpMeasureStep:       owners,
		wire.OpResetStatistics:   admins,
		wire.OpNodeSession:       "node-daemon",
		wire.OpReadOutbox:        "dbd-daemon",
	}
	for op := range wire.Op(500) {
		var admitted []string
		for _, c := range callers {
			if who, err := admit(c.roles, c.relay, c.uid, model.GID(c.uid), op); err == nil {
				admitted = append(admitted, c.name)
				if who.Admin != strings.Contains(admins, c.name) {
					t.Errorf("%s has Admin=%v", c.name, who.Admin)
				}
			}
		}
		if got := strings.Join(admitted, " "); got != want[op] {
			t.Errorf("operation %d admits %q, want %q", op, got, want[op])
		}
	}
}

func TestComputeHostCannotChooseAGroup(t *testing.T) {
	if _, err := admit(Compute, true, alice, 0, wire.OpSubmit); model.CodeOf(err) != model.CodeInvalidGroup {
		t.Errorf("got %v", err)
	}
}

func TestMayActOn(t *testing.T) {
	job := func(owner model.UID, node string) *model.Job {
		return &model.Job{Owner: model.Owner{UID: owner}, State: model.Running, Shares: []model.Share{{Node: node}}}
	}
	for name, c := range map[string]struct {
		roles Roles
		uid   model.UID
		job   *model.Job
		want  bool
	}{
		"own job":                           {Login, bob, job(bob, "x"), true},
		"another's job":                     {Login, bob, job(alice, "x"), false},
		"administrator":                     {Login, 0, job(alice, "x"), true},
		"own job elsewhere, from a node":    {Compute, alice, job(alice, "x"), true},
		"node's root and a user's job":      {Compute, 0, job(alice, "h"), false},
		"node's root inside its job":        {Compute, 0, job(0, "h"), true},
		"node's root and its job elsewhere": {Compute, 0, job(0, "x"), false},
		"system user's job elsewhere":       {Compute, 33, job(33, "x"), false},
	} {
		if got := must(admit(c.roles, true, c.uid, 0, wire.OpChangeJobs)).MayActOn(c.job); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestComputeHostOnlyDrainsItself(t *testing.T) {
	who := must(admit(Compute, true, 0, 0, wire.OpUpdateNodes))
	for update, want := range map[*model.NodeUpdate]bool{
		{Nodes: "h", State: model.NodeDrain, Reason: new("disk")}:    true,
		{Nodes: "h,x", State: model.NodeDrain}:                       false,
		{Nodes: "h", State: model.NodeResume}:                        false,
		{Nodes: "h", State: model.NodeDrain, Weight: new(uint32(1))}: false,
	} {
		if who.MayUpdateNodes(update) != want {
			t.Errorf("MayUpdateNodes(%+v) is not %v", update, want)
		}
	}
	if _, err := who.Submitter(&wire.Caller{UID: alice}); err == nil {
		t.Error("it submitted as another user")
	}
	if daemon := must(admit(Compute, false, 0, 0, wire.OpNodeSession)); !daemon.MayRegister("h") || daemon.MayRegister("x") {
		t.Error("its daemon may register exactly itself")
	}
}

func TestLevelsCountOnlyOnTrustedHosts(t *testing.T) {
	gate := &Gate{LevelOf: func(model.UID) model.AdminLevel { return model.LevelAdministrator }}
	header := &wire.Header{Op: wire.OpReconfigure, Caller: wire.Caller{UID: alice}}
	if _, err := gate.Admit(Peer{Identity: Identity{Roles: Compute}, Relay: true}, header); err == nil {
		t.Error("a compute host carried an administrator's rights")
	}
	who, err := gate.Admit(Peer{Identity: Identity{Roles: Login}, Relay: true}, header)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := who.Submitter(&wire.Caller{}); err == nil || who.MayActOn(&model.Job{}) {
		t.Error("an AdminLevel lets its holder run things as root")
	}
}
