package accounts

import (
	"cmp"
	"math"
	"strings"

	"cluster/runtime/model"
)

// Judge tests jobs against limits at one moment. It adds up only what some limit asks about, and each
// thing once. Only one goroutine may use it.
type Judge struct {
	Terms
	usage        *Usage
	partitionQOS func(partition string) string

	rules    map[class]*rules
	totals   map[question]*total
	ancestry map[[2]string]bool
	planned  []planned
}

// NewJudge returns a judge of a usage that does not change while it is in use.
func NewJudge(terms Terms, usage *Usage, partitionQOS func(partition string) string) *Judge {
	return &Judge{
		Terms: terms, usage: usage, partitionQOS: partitionQOS,
		rules: map[class]*rules{}, totals: map[question]*total{}, ancestry: map[[2]string]bool{},
	}
}

func (j *Judge) rulesFor(job *model.Job, partition string) *rules {
	c := class{KeyOf(job, partition), job.QOS()}
	if j.rules[c] == nil {
		j.rules[c] = j.rulesOf(c, j.partitionQOS(partition))
	}
	return j.rules[c]
}

// Breach tells why a job cannot start. The zero Breach lets it.
type Breach struct {
	Reason model.Reason
	Limit  string // for ReasonLimit: Slurm's name for the reason
	Class  bool   // no job of this user, account and QOS can start in the partition, whatever its size
}

// Check tests whether a job may start with some resources and a time limit.
func (j *Judge) Check(job *model.Job, partition string, tres *model.TRES, limit model.Duration) Breach {
	r := j.rulesFor(job, partition)
	if r.invalid != model.ReasonNone {
		return Breach{Reason: r.invalid, Class: true}
	}
	for i := range r.list {
		rule := &r.list[i]
		if broken, class := j.breaks(rule, r, job, tres, limit); broken {
			return Breach{Reason: model.ReasonLimit, Limit: rule.reason(), Class: class}
		}
	}
	return Breach{}
}

func (j *Judge) breaks(rule *rule, r *rules, job *model.Job, tres *model.TRES, limit model.Duration) (broken, class bool) {
	most, count := float64(rule.Value), countOf(tres, rule.TRES)
	switch rule.Kind {
	case model.GrpJobs, model.MaxJobs, model.MaxJobsPerAccount:
		return j.total(rule.scope, runningJobs, "") >= most, true
	case model.GrpTRES, model.MaxTRESPerUser, model.MaxTRESPerAccount:
		held := j.total(rule.scope, heldTRES, rule.TRES)
		return count > 0 && held+count > most, held >= most && held > 0 && (rule.TRES == "cpu" || rule.TRES == "node")
	case model.GrpTRESRunMins, model.MaxTRESRunMinsPerUser, model.MaxTRESRunMinsPerAccount:
		return count > 0 && j.total(rule.scope, minutesLeft, rule.TRES)+count*minutes(limit)*r.factor > most, false
	case model.GrpTRESMins, model.GrpWall:
		used := j.total(rule.scope, minutesUsed, rule.TRES)
		if count == 0 || used >= most || !j.Settings.Safe {
			return count > 0 && used >= most, rule.TRES == wall || rule.TRES == "cpu"
		}
		if r.flags&model.UsageFactorSafe != 0 {
			count *= r.factor
		}
		return used+j.total(rule.scope, minutesLeft, rule.TRES)+count*minutes(limit) > most, false
	}
	return rule.breaksAlone(job, tres, limit), false
}

// breaksAlone reports whether a job would break a rule even if there were no other.
func (r *rule) breaksAlone(job *model.Job, tres *model.TRES, limit model.Duration) bool {
	most, count := float64(r.Value), countOf(tres, r.TRES)
	switch r.Kind {
	case model.MaxWall:
		return !job.Spec.TimeGranted && float64(limit) > most*float64(model.Minute)
	case model.MaxTRESMins:
		return !job.Spec.TimeGranted && count*minutes(limit) > most
	case model.GrpTRESMins, model.GrpWall, model.GrpTRESRunMins, model.MaxTRESRunMinsPerUser, model.MaxTRESRunMinsPerAccount:
		return count*minutes(limit) > most
	case model.MaxTRES, model.GrpTRES, model.MaxTRESPerUser, model.MaxTRESPerAccount:
		return count > most
	case model.MaxTRESPerNode:
		return count > most*float64(max(tres.Nodes, 1))
	case model.MinTRES:
		return count < most
	}
	return false
}

// Take counts a start that is planned.
func (j *Judge) Take(job *model.Job, partition string, tres model.TRES, limit model.Duration) {
	j.planned = append(j.planned, planned{
		class{KeyOf(job, partition), job.QOS()}, tres, minutes(limit) * j.rulesFor(job, partition).factor,
	})
}

// Admit tests a new job against the limits on submitted jobs and, under DenyOnLimit, against all that it
// could never meet. For a changed job, old is what it was.
func (j *Judge) Admit(job, old *model.Job) error {
	for partition := range strings.SplitSeq(job.Partition, ",") {
		r := j.rulesFor(job, partition)
		for i := range r.list {
			rule, broken := &r.list[i], false
			switch rule.Kind {
			case model.GrpSubmit, model.MaxSubmit, model.MaxSubmitPerAccount:
				broken = (old == nil || !j.counts(rule.scope, classOf(old))) &&
					j.total(rule.scope, submittedJobs, "")+float64(Jobs(job)) > float64(rule.Value)
			default:
				broken = r.flags&model.DenyOnLimit != 0 && rule.breaksAlone(job, &job.Requested, cmp.Or(job.Spec.TimeMin, job.TimeLimit))
			}
			if broken {
				return model.CodeAccountingPolicy.With(rule.reason())
			}
		}
	}
	return nil
}

// Exhausted reports whether a running job's association or QOS has used all the minutes that it may.
func (j *Judge) Exhausted(job *model.Job) bool {
	for _, rule := range j.rulesFor(job, job.Partition).list {
		if (rule.Kind == model.GrpTRESMins || rule.Kind == model.GrpWall) &&
			j.total(rule.scope, minutesUsed, rule.TRES) >= float64(rule.Value) && countOf(new(job.Allocated()), rule.TRES) > 0 {
			return true
		}
	}
	return false
}

// LongestRun returns the longest time limit that the limits on single jobs leave to one.
func (t Terms) LongestRun(job *model.Job, partition *model.Partition) model.Duration {
	longest := float64(model.Unlimited / model.Minute)
	for _, rule := range t.rulesOf(class{KeyOf(job, partition.Name), job.QOS()}, partition.QOS).list {
		if count := countOf(&job.Requested, rule.TRES); count > 0 && (rule.Kind == model.MaxWall || rule.Kind == model.MaxTRESMins) {
			longest = min(longest, math.Floor(float64(rule.Value)/count))
		}
	}
	return model.Duration(max(longest, 1)) * model.Minute
}
