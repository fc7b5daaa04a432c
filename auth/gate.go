package auth

import (
	"fmt"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Peer is the other end of a connection.
type Peer struct {
	Identity
	// Relay is set for a host's relay, whose requests are its users'. Otherwise they are a daemon's own.
	Relay bool
	// Address is the IP address that the connection comes from.
	Address string
}

// Trusted reports whether the host may speak for any user.
func (p Peer) Trusted() bool { return p.Roles.Has(Login | Controller) }

// access is who may ask for an operation.
type access uint8

const (
	nobody        access = iota
	anyone               // it only reads what every user may see
	jobOwner             // it acts on existing jobs, each subject to Principal.MayActOn
	submitter            // it makes a job
	nodeKeeper           // it changes nodes, subject to Principal.MayUpdateNodes
	trusted              // any user of a trusted host; the handler decides by the level and by what the request names
	administrator        // root, SlurmUser and those of that AdminLevel, on a trusted host
	nodeDaemon           // subject to Principal.MayRegister
	dbdDaemon
)

// accessTo is the table of the gate. An operation that it lacks is open to nobody.
func accessTo(op wire.Op) access {
	switch op {
	case wire.OpPing, wire.OpWaitJob, wire.OpListJobs, wire.OpListSteps, wire.OpListNodes, wire.OpGetConfig,
		wire.OpListLicenses, wire.OpHistory, wire.OpReadUsage, wire.OpListAccounts, wire.OpListShares, wire.OpLookup:
		return anyone
	case wire.OpListReservations, wire.OpListPriorities, wire.OpGetStatistics:
		return anyone
	case wire.OpChangeReservation, wire.OpChangeAccounts:
		return trusted
	case wire.OpCreateStep, wire.OpGetScript, wire.OpChangeJobs, wire.OpAttachStep, wire.OpMeasureStep:
		return jobOwner
	case wire.OpSubmit, wire.OpAllocate:
		return submitter
	case wire.OpUpdateNodes:
		return nodeKeeper
	case wire.OpChangePartition, wire.OpReconfigure, wire.OpResetStatistics:
		return administrator
	case wire.OpNodeSession:
		return nodeDaemon
	case wire.OpGetSight, wire.OpReadOutbox:
		return dbdDaemon
	}
	return nobody
}

// firstPersonUID is where the common distributions start to number people.
const firstPersonUID model.UID = 1000

// Gate decides every request that reaches a daemon. A callback that is nil answers no.
type Gate struct {
	// SlurmUser administers beside root.
	SlurmUser model.UID
	// HasJob reports whether the user has an active job with a share of the host.
	HasJob func(user model.UID, host string) bool
	// InGroup reports whether the user is a member of the group. A host that is not trusted cannot give its
	// users other groups.
	InGroup func(user model.UID, group model.GID) bool
	// LevelOf returns a user's AdminLevel, which counts only on a trusted host.
	LevelOf func(user model.UID) model.AdminLevel
}

// Admit returns who is asking, or the refusal to send back.
func (g *Gate) Admit(peer Peer, header *wire.Header) (*Principal, error) {
	uid := header.Caller.UID
	privileged := uid == 0 || uid == g.SlurmUser
	who := &Principal{
		Peer:     peer,
		Caller:   header.Caller,
		Admin:    peer.Trusted() && privileged,
		confined: !peer.Trusted() && (privileged || uid < firstPersonUID),
	}
	if who.Admin {
		who.Level = model.LevelAdministrator
	} else if g.LevelOf != nil && peer.Trusted() && peer.Relay {
		who.Level = g.LevelOf(uid)
	}
	if err := g.check(who, header.Op); err != nil {
		return nil, err
	}
	return who, nil
}

func (g *Gate) check(who *Principal, op wire.Op) error {
	switch accessTo(op) {
	case anyone:
		return nil
	case jobOwner:
		return g.checkUser(who)
	case submitter:
		return g.checkSubmitter(who)
	case nodeKeeper:
		return allowIf(who.Level == model.LevelAdministrator || who.keepsNode(), model.CodeInvalidUser)
	case trusted:
		return allowIf(who.Trusted(), model.CodeInvalidUser)
	case administrator:
		return allowIf(who.Level == model.LevelAdministrator, model.CodeInvalidUser)
	case nodeDaemon:
		return allowIf(!who.Relay && who.Roles.Has(Compute), model.CodeAccessDenied)
	case dbdDaemon:
		return allowIf(!who.Relay && who.Roles.Has(Dbd), model.CodeAccessDenied)
	}
	return model.CodeNotSupported.With(fmt.Sprintf("unknown operation %d", op))
}

func (g *Gate) checkUser(who *Principal) error {
	if who.Trusted() || who.Roles.Has(Compute) && g.HasJob != nil && g.HasJob(who.UID, who.Host) {
		return nil
	}
	return model.CodeAccessDenied.With(who.Host + " is not a login host, and you have no job running on it")
}

func (g *Gate) checkSubmitter(who *Principal) error {
	if err := g.checkUser(who); err != nil || who.Trusted() {
		return err
	}
	if who.confined {
		return model.CodeAccessDenied.With("root and system users can submit jobs only from a login or controller host")
	}
	return allowIf(g.InGroup != nil && g.InGroup(who.UID, who.GID), model.CodeInvalidGroup)
}

func allowIf(allowed bool, refusal model.Code) error {
	if allowed {
		return nil
	}
	return refusal.Err()
}

// Principal is a caller that the gate has admitted to an operation. Its methods make the checks that depend
// on what the request names.
type Principal struct {
	Peer
	wire.Caller
	// Admin is root or SlurmUser on a trusted host. Nobody else may run or read anything as another user.
	Admin bool
	Level model.AdminLevel

	confined bool // root or a system user on a host that is not trusted
}

// Operator reports whether the caller may manage everybody's jobs and see what PrivateData hides.
func (p *Principal) Operator() bool { return p.Level >= model.LevelOperator }

// MayActOn reports whether the caller may change or signal a job, start steps in it and read its script.
func (p *Principal) MayActOn(job *model.Job) bool {
	if p.confined && (!job.Active() || model.ShareOn(job.Shares, p.Host) < 0) {
		return false
	}
	return p.Admin || job.Owner.UID == p.UID
}

// Submitter returns who owns a new job: the caller, or whom an administrator named instead.
func (p *Principal) Submitter(as *wire.Caller) (wire.Caller, error) {
	if as == nil || *as == p.Caller {
		return p.Caller, nil
	}
	if !p.Admin {
		return wire.Caller{}, model.CodeInvalidUser.Err()
	}
	return *as, nil
}

// MayUpdateNodes reports whether the caller may make a change: an administrator any, and a compute host's
// root that of draining the host.
func (p *Principal) MayUpdateNodes(update *model.NodeUpdate) bool {
	drainSelf := model.NodeUpdate{Nodes: p.Host, State: model.NodeDrain, Reason: update.Reason}
	return p.Level == model.LevelAdministrator || p.keepsNode() && *update == drainSelf
}

// MayRegister reports whether the caller may hold the session of a node.
func (p *Principal) MayRegister(node string) bool {
	return !p.Relay && p.Roles.Has(Compute) && node == p.Host
}

func (p *Principal) keepsNode() bool { return p.Roles.Has(Compute) && (p.UID == 0 || !p.Relay) }
