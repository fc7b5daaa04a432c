package accounts

import (
	"slices"
	"strings"

	"cluster/runtime/model"
)

// scope is the jobs that a limit counts: those of an association and all below it, or those of a QOS,
// perhaps only of one user or account.
type scope struct {
	model.AssociationKey
	qos string
}

// rule is a limit that binds a class of jobs.
type rule struct {
	model.Limit
	scope scope
}

// rules is all that binds a class of jobs in one partition.
type rules struct {
	list    []rule
	flags   model.QOSFlags // of the job's QOS and the partition's together
	factor  float64        // the UsageFactor of the job's QOS
	invalid model.Reason   // set if its association or QOS is gone
}

// rulesOf lists limits in Slurm's order of precedence: the partition's QOS, the job's, then the user's
// association and those above it. The first to set a limit decides, except that the group limits of all the
// associations bind together.
func (t Terms) rulesOf(c class, partitionQOS string) *rules {
	own, association := t.Book.QOS(c.qos), t.associationOf(c)
	switch {
	case association == nil && t.Settings.Associations:
		return &rules{invalid: model.ReasonInvalidAccount}
	case own == nil, t.Settings.QOS && association != nil && !slices.Contains(t.Book.allowedQOS(association), c.qos):
		return &rules{invalid: model.ReasonInvalidQOS}
	}
	r, order := &rules{factor: own.UsageFactor}, []*model.QOS{t.Book.QOS(partitionQOS), own}
	if own.Flags&model.OverPartQOS != 0 {
		slices.Reverse(order)
	}
	for _, qos := range order {
		if qos != nil && t.Settings.Limits {
			r.flags |= qos.Flags
			for _, limit := range qos.Limits {
				r.add(rule{limit, qosScope(limit.Kind, qos.Name, c)})
			}
		}
	}
	for above := range t.Book.Lineage(association) {
		for _, limit := range above.Limits {
			counted := association
			if limit.Kind.Group() {
				counted = above
			}
			if own.LimitFactor > 0 && (limit.Kind == model.GrpTRES || limit.Kind == model.MaxTRES) {
				limit.Value = int64(min(float64(limit.Value)*own.LimitFactor, 1<<62))
			}
			if t.Settings.Limits {
				r.add(rule{limit, scope{AssociationKey: counted.Key}})
			}
		}
	}
	return r
}

// associationOf gives a user who has yet to be enrolled the limits that they will have, so that a first job
// can be tested and its time limit chosen.
func (t Terms) associationOf(c class) *model.Association {
	if found := t.Book.Find(c.AssociationKey); found != nil || c.Account == "" ||
		c.Account != t.Settings.EnrollAccount || t.Book.User(c.User) != nil {
		return found
	}
	if t.Book.Account(c.Account) == nil {
		c.Account = model.RootAccount
	}
	return &model.Association{Key: model.AssociationKey{Account: c.Account, User: c.User}}
}

func qosScope(kind model.LimitKind, qos string, c class) scope {
	s := scope{qos: qos}
	switch kind {
	case model.MaxJobs, model.MaxSubmit, model.MaxTRESPerUser, model.MaxTRESRunMinsPerUser:
		s.User = c.User
	case model.MaxJobsPerAccount, model.MaxSubmitPerAccount, model.MaxTRESPerAccount, model.MaxTRESRunMinsPerAccount:
		s.Account = c.Account
	}
	return s
}

func (r *rules) add(next rule) {
	if next.Kind != model.PriorityValue && !slices.ContainsFunc(r.list, func(earlier rule) bool {
		return earlier.Kind == next.Kind && earlier.TRES == next.TRES && (earlier.scope.qos != "" || !next.Kind.Group())
	}) {
		r.list = append(r.list, next)
	}
}

// reasonForms gives Slurm's pending reason for each kind of limit. # stands for QOS or Assoc, and * for the
// resource. Slurm spells those for CPUs, and some for nodes, in ways of their own.
var reasonForms = [...]struct{ usual, cpu, node string }{
	model.GrpJobs:                  {usual: "#GrpJobsLimit"},
	model.GrpSubmit:                {usual: "#GrpSubmitJobsLimit"},
	model.GrpWall:                  {usual: "#GrpWallLimit"},
	model.MaxJobsPerAccount:        {usual: "MaxJobsPerAccount"},
	model.MaxJobs:                  {usual: "#MaxJobs@Limit"},
	model.MaxSubmitPerAccount:      {usual: "MaxSubmitJobsPerAccount"},
	model.MaxSubmit:                {usual: "#MaxSubmitJob@Limit"},
	model.MaxWall:                  {usual: "#MaxWallDurationPerJobLimit"},
	model.GrpTRESMins:              {"#Grp*Minutes", "#GrpCPUMinutesLimit", ""},
	model.GrpTRES:                  {"#Grp*", "#GrpCpuLimit", "#GrpNodeLimit"},
	model.GrpTRESRunMins:           {"#Grp*RunMinutes", "#GrpCPURunMinutesLimit", ""},
	model.MaxTRESMins:              {"#Max*MinutesPerJob", "#MaxCpuMinutesPerJobLimit", ""},
	model.MaxTRES:                  {"#Max*PerJob", "#MaxCpuPerJobLimit", "#MaxNodePerJobLimit"},
	model.MaxTRESPerNode:           {usual: "#Max*PerNode"},
	model.MinTRES:                  {"#Min*", "#MinCpuNotSatisfied", ""},
	model.MaxTRESPerAccount:        {usual: "Max*PerAccount"},
	model.MaxTRESPerUser:           {"#Max*PerUser", "#MaxCpuPerUserLimit", "#MaxNodePerUserLimit"},
	model.MaxTRESRunMinsPerAccount: {usual: "Max*RunMinsPerAccount"},
	model.MaxTRESRunMinsPerUser:    {usual: "Max*RunMinsPerUser"},
}

// reason names a rule as Slurm does when a job waits for it.
func (r *rule) reason() string {
	forms, owner, perUser, memory := reasonForms[r.Kind], "Assoc", "", "Mem"
	if r.scope.qos != "" {
		owner, perUser, memory = "QOS", "PerUser", "Memory"
	}
	form, resource := forms.usual, "Unknown"
	switch kind, _, _ := strings.Cut(r.TRES, "/"); {
	case kind == "cpu" && forms.cpu != "":
		form = forms.cpu
	case kind == "node" && forms.node != "":
		form = forms.node
	case kind == "mem" && r.Kind == model.GrpTRES:
		resource = "MemLimit"
	case kind == "mem":
		resource = memory
	case kind == "gres":
		resource = "GRES"
	case slices.Contains([]string{"cpu", "node", "billing", "energy", "license"}, kind):
		resource = strings.ToUpper(kind[:1]) + kind[1:]
	}
	return strings.Replace(strings.Replace(strings.Replace(form, "#", owner, 1), "*", resource, 1), "@", perUser, 1)
}
