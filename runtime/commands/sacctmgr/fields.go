package sacctmgr

import (
	"strconv"
	"strings"

	"cluster/runtime/commands/format"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// slurmProtocol is the protocol version of the Slurm release whose commands these follow.
const slurmProtocol = "10752"

// row is a line of a listing. A field of something that it lacks is empty.
type row struct {
	listing *listing
	list    *wire.AccountList
	id      uint32
	account *model.Account
	user    *model.User
	qos     *model.QOS
	place   *wire.ListedAssociation
	tres    string
}

func field(name, aliases, header string, width int, text func(*row) string) format.Field[*row] {
	return format.Field[*row]{Name: name, Aliases: aliases, Header: header, Width: width, Append: format.Text(text)}
}

func ofAssociation(text func(*model.Association) string) func(*row) string {
	return func(r *row) string {
		return textOf(r.place, func(p wire.ListedAssociation) string { return text(p.Association) })
	}
}

func ofQOS(text func(model.QOS) string) func(*row) string {
	return func(r *row) string { return textOf(r.qos, text) }
}

func ofUser(text func(model.User) string) func(*row) string {
	return func(r *row) string { return textOf(r.user, text) }
}

func number(n uint32) string { return strconv.FormatUint(uint64(n), 10) }

func decimal(f float64) string { return strconv.FormatFloat(f, 'f', 6, 64) }

func fields(tree bool) format.Table[*row] {
	type association = *model.Association
	accountWidth := 10
	if tree {
		accountWidth = -20
	}
	t := format.Table[*row]{
		field("Account", "Acct,Accounts", "", accountWidth, (*row).accountName),
		field("AdminLevel", "", "Admin", 9, ofUser(func(u model.User) string { return u.Level.String() })),
		field("Cluster", "Clusters", "", 10, func(r *row) string { return r.list.Cluster.Name }),
		field("Coordinators", "", "Coord Accounts", 20, (*row).coordinators),
		field("Comment", "", "", 20, ofAssociation(func(a association) string { return a.Comment })),
		field("ControlHost", "", "", 15, func(r *row) string { return r.list.Controller.Address }),
		field("ControlPort", "", "", 12, func(r *row) string { return number(uint32(r.list.Controller.Port)) }),
		field("DefaultAccount", "", "Def Acct", 10, ofUser(func(u model.User) string { return u.DefaultAccount })),
		field("DefaultQOS", "", "Def QOS", 9, ofAssociation(func(a association) string { return a.DefaultQOS })),
		field("Description", "", "Descr", 20, func(r *row) string {
			return textOf(r.account, func(a model.Account) string { return a.Description }) +
				textOf(r.qos, func(q model.QOS) string { return q.Description })
		}),
		field("Fairshare", "Share,Shares", "Share", 9, ofAssociation(func(a association) string { return sharesText(a.Shares) })),
		field("ID", "", "", 6, func(r *row) string { return number(r.id) }),
		field("Lineage", "", "", -20, func(r *row) string { return textOf(r.place, lineage) }),
		field("Name", "", "", 10, func(r *row) string {
			_, name, _ := strings.Cut(r.tres, "/")
			return name + textOf(r.qos, func(q model.QOS) string { return q.Name })
		}),
		field("Organization", "", "Org", 20, func(r *row) string {
			return textOf(r.account, func(a model.Account) string { return a.Organization })
		}),
		field("Partition", "Partitions", "", 10, ofAssociation(func(a association) string { return a.Key.Partition })),
		field("ParentName", "", "", 10, ofAssociation(func(a association) string { return a.Parent })),
		field("ParentID", "", "", 8, func(r *row) string {
			return textOf(r.place, func(p wire.ListedAssociation) string { return number(p.ParentID) })
		}),
		field("QOSLevel", "", "QOS", 20, ofAssociation(func(a association) string { return listText(a.QOS) })),
		field("RPC", "", "", 5, func(*row) string { return slurmProtocol }),
		field("Type", "", "", 8, func(r *row) string { kind, _, _ := strings.Cut(r.tres, "/"); return kind }),
		field("User", "Users", "", 10, func(r *row) string {
			if r.user != nil {
				return r.user.Name
			}
			return ofAssociation(func(a association) string { return a.Key.User })(r)
		}),
	}
	for _, name := range limitNames() {
		title, _, _ := strings.Cut(name.spellings, " ")
		t = append(t, field(title, "", "", name.width, func(r *row) string { return r.limit(&name) }))
	}
	return append(t, qosFields()...)
}

func qosFields() format.Table[*row] {
	unset := func(*row) string { return "" } // these cannot be set
	return format.Table[*row]{
		field("Flags", "", "", 40, ofQOS(func(q model.QOS) string { return flagsText(q.Flags) })),
		field("GraceTime", "", "", 10, ofQOS(func(q model.QOS) string { return q.GraceTime.String() })),
		field("Preempt", "", "", 10, ofQOS(func(q model.QOS) string { return listText(q.Preempt) })),
		field("PreemptExemptTime", "", "", 19, ofQOS(func(q model.QOS) string { return textOf(q.ExemptTime, model.Duration.String) })),
		field("PreemptMode", "", "", 11, ofQOS(preemptMode)),
		field("UsageFactor", "", "", 11, ofQOS(func(q model.QOS) string { return decimal(q.UsageFactor) })),
		field("LimitFactor", "", "", 11, ofQOS(func(q model.QOS) string {
			if q.LimitFactor == 0 {
				return ""
			}
			return decimal(q.LimitFactor)
		})),
		field("UsageThreshold", "", "UsageThres", 10, unset),
		field("GrpJobsAccrue", "", "", 13, unset),
		field("MaxJobsAccrue", "", "", 13, unset),
		field("MaxJobsAccruePA", "", "", 15, unset),
		field("MaxJobsAccruePU", "", "", 15, unset),
		field("MinPrioThreshold", "", "MinPrioThres", 12, unset),
	}
}

func preemptMode(q model.QOS) string {
	mode := strings.ToLower(q.PreemptMode.String())
	switch {
	case q.PreemptMode == model.PreemptUnset && q.Within:
		return "within"
	case q.PreemptMode == model.PreemptUnset:
		return "cluster"
	case q.Within:
		return "within," + mode
	}
	return mode
}

func (r *row) accountName() string {
	switch {
	case r.place == nil:
		return textOf(r.account, func(a model.Account) string { return a.Name })
	case r.listing.tree:
		return strings.Repeat(" ", len(r.place.Path)) + r.place.Association.Key.Account
	}
	return r.place.Association.Key.Account
}

func (r *row) coordinators() string {
	var names []string
	for _, c := range r.list.Coordinators {
		if r.user != nil && c.User == r.user.Name {
			names = append(names, c.Account)
		} else if r.account != nil && c.Account == r.account.Name {
			names = append(names, c.User)
		}
	}
	return listText(names)
}

func lineage(p wire.ListedAssociation) string {
	key, path := p.Association.Key, append([]string{}, p.Path...)
	switch {
	case key.Partition != "":
		path = append(path, "0-"+key.User, key.Partition)
	case key.User != "":
		path = append(path, "0-"+key.User)
	default:
		path = append(path, key.Account)
	}
	path[0] = ""
	return strings.Join(path, "/") + "/"
}

func (r *row) limit(name *limitName) string {
	if r.qos == nil {
		return ofAssociation(func(a *model.Association) string { return name.text(a.Limits, &r.list.Cluster, false) })(r)
	}
	if text := name.text(r.qos.Limits, &r.list.Cluster, false); text != "" || name.kind != model.PriorityValue {
		return text
	}
	return "0"
}
