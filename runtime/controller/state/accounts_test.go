package state_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/state"
	"cluster/runtime/controller/statetest"
	"cluster/runtime/model"
)

const enforcing = `AccountingStorageEnforce=limits,qos
PriorityWeightFairShare=1000
DefMemPerCPU=10
NodeName=n[1-3] CPUs=4 RealMemory=1000
PartitionName=p Nodes=ALL Default=YES MaxTime=60
`

// tree is a cluster with the accounts a and b below top, and the QOS normal and q.
type tree struct {
	*statetest.Cluster
	t rapid.TB
}

func members() []string { return []string{"ann", "ben"} }

func newTree(t rapid.TB, conf string) *tree {
	cluster, err := statetest.New(conf, "")
	if err != nil {
		t.Fatal(err)
	}
	c := &tree{cluster, t}
	c.must(model.AccountChange{Entity: model.EntityQOS, Where: model.AccountFilter{QOS: []string{"q"}}})
	c.must(model.AccountChange{Where: inAccounts("top"), Set: model.AccountValues{QOS: &[]string{"normal", "q"}}})
	c.must(model.AccountChange{Where: inAccounts("a", "b"), Set: model.AccountValues{Parent: new("top")}})
	c.must(model.AccountChange{Entity: model.EntityUser, Where: model.AccountFilter{Users: members(), Accounts: []string{"a", "b"}}})
	return c
}

func inAccounts(names ...string) model.AccountFilter { return model.AccountFilter{Accounts: names} }

func (c *tree) change(user string, level model.AdminLevel, change model.AccountChange) *model.Error {
	return c.Apply(&state.Command{
		Actor: state.Actor{Name: user, Level: level}, ChangeAccounts: &state.ChangeAccounts{Changes: []model.AccountChange{change}},
	}).Err
}

func (c *tree) must(change model.AccountChange) {
	if err := c.change("root", model.LevelAdministrator, change); err != nil {
		c.t.Fatal(err)
	}
}

func (c *tree) submit(user string, spec model.JobSpec) state.Result {
	spec.Batch = true
	owner := model.Owner{UID: 1000 + model.UID(user[0]), User: user}
	job, err := admission.Admit(c.View.Site, &spec, owner, admission.Submitter{}, c.Now)
	if err != nil {
		c.t.Fatal(err)
	}
	return c.Apply(&state.Command{Submit: &state.Submit{Job: job, Payload: &model.Payload{Script: []byte("#!")}}})
}

// bound is a limit, and the jobs that it counts, told apart without the code under test.
type bound struct {
	model.Limit
	counts func(*model.Job) bool
}

// drawBounds sets each kind of limit on associations or on the QOS, since one on a QOS overrides the others.
func (c *tree) drawBounds(t *rapid.T) (bounds []bound) {
	for _, limit := range []model.Limit{{Kind: model.GrpJobs}, {Kind: model.GrpSubmit}, {Kind: model.GrpTRES, TRES: "cpu"}, {Kind: model.MaxJobs}, {Kind: model.MaxSubmit}} {
		limit.Value = rapid.Int64Range(3, 9).Draw(t, "value")
		change := model.AccountChange{Verb: model.VerbModify, Set: model.AccountValues{Limits: []model.Limit{limit}}}
		group := func(*model.Job) bool { return true }
		on := rapid.SampledFrom([]string{"", "top", "a", "q"}).Draw(t, "on")
		switch change.Where = inAccounts(on); on {
		case "":
			continue
		case "q":
			change.Entity, change.Where = model.EntityQOS, model.AccountFilter{QOS: []string{on}}
			group = func(job *model.Job) bool { return job.QOS() == on }
		case "a":
			group = func(job *model.Job) bool { return job.Spec.Account == on }
		}
		c.must(change)
		for i := range 4 {
			user, account := members()[i%2], []string{"a", "b"}[i/2]
			bounds = append(bounds, bound{limit, func(job *model.Job) bool {
				return group(job) && (limit.Kind.Group() || job.Owner.User == user && (on == "q" || job.Spec.Account == account))
			}})
		}
	}
	return bounds
}

func (c *tree) recount(b bound) (sum int64) {
	for job := range c.View.Jobs() {
		switch {
		case !b.counts(job):
		case b.Kind == model.GrpSubmit || b.Kind == model.MaxSubmit:
			sum += accounts.Jobs(job)
		case job.State == model.Running && b.Kind == model.GrpTRES:
			sum += int64(model.TotalOf(job.Shares).CPUs)
		case job.State == model.Running:
			sum++
		}
	}
	return sum
}

func (c *tree) running() (jobs []*model.Job) {
	return slices.DeleteFunc(slices.Collect(c.View.Jobs()), func(job *model.Job) bool { return job.State != model.Running })
}

func (c *tree) usage(account string) float64 {
	book := c.View.Site.Accounts
	return accounts.NewFairTree(book, &c.View.Usage, c.Now).Of(book.Association(model.AssociationKey{Account: account})).Usage
}

func (c *tree) submitRandom(t *rapid.T, bounds []bound) {
	user, spec := rapid.SampledFrom(members()).Draw(t, "user"), model.JobSpec{
		Account: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "account"), QOS: rapid.SampledFrom([]string{"normal", "q"}).Draw(t, "qos"),
		Resources: model.Resources{Tasks: rapid.IntRange(1, 3).Draw(t, "tasks")},
	}
	count := rapid.Int64Range(1, 3).Draw(t, "count")
	if count > 1 {
		spec.Array = fmt.Sprint("1-", count)
	}
	full := slices.ContainsFunc(bounds, func(b bound) bool {
		return (b.Kind == model.GrpSubmit || b.Kind == model.MaxSubmit) &&
			b.counts(&model.Job{Owner: model.Owner{User: user}, Spec: &spec}) && c.recount(b)+count > b.Value
	})
	if err := c.submit(user, spec).Err; (err != nil) != full {
		t.Fatalf("a recount says full=%v, and the submission gave %v", full, err)
	}
}

func TestRandomLimitsAreNeverPassed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newTree(t, "PriorityDecayHalfLife=0\n"+enforcing)
		bounds, billed := c.drawBounds(t), 0
		t.Repeat(map[string]func(*rapid.T){
			"submit":   func(t *rapid.T) { c.submitRandom(t, bounds) },
			"schedule": func(*rapid.T) { c.Schedule() },
			"exit": func(t *rapid.T) {
				if jobs := c.running(); len(jobs) > 0 {
					c.Exit(rapid.SampledFrom(jobs).Draw(t, "job"), 0)
				}
			},
			"wait": func(*rapid.T) {
				for _, job := range c.running() {
					billed += 7 * model.TotalOf(job.Shares).CPUs
				}
				c.Advance(7)
			},
			"restore": func(t *rapid.T) {
				var err error
				if c.State, err = state.Restore(bytes.NewReader(statetest.Encode(c.State))); err != nil {
					t.Fatal(err)
				}
				c.Apply(&state.Command{Tick: &state.Tick{}})
			},
			"": func(t *rapid.T) {
				for _, b := range bounds {
					if sum := c.recount(b); sum > b.Value {
						t.Fatalf("%+v is passed: %d", b.Limit, sum)
					}
				}
				if got := c.usage("top"); got != float64(billed) {
					t.Fatalf("usage is %v, and a recount gives %d", got, billed)
				}
			},
		})
		for c.Schedule(); len(c.running()) > 0; c.Schedule() {
			c.Exit(c.running()[0], 0)
		}
		for job := range c.View.Jobs() {
			if !job.Finished() {
				t.Fatalf("job %s never ran", job.ShownID())
			}
		}
		replayed := state.New()
		for _, entry := range c.Log {
			statetest.Replay(replayed, entry)
		}
		if !bytes.Equal(normalSnapshot(t, replayed), normalSnapshot(t, c.State)) {
			t.Fatal("the log gives another state")
		}
	})
}

// normalSnapshot encodes a state twice, which makes empty and missing lists alike.
func normalSnapshot(t rapid.TB, s *state.State) []byte {
	restored, err := state.Restore(bytes.NewReader(statetest.Encode(s)))
	if err != nil {
		t.Fatal(err)
	}
	return statetest.Encode(restored)
}

func TestUsageIsBilledDecaysAndRunsOut(t *testing.T) {
	c := newTree(t, "PriorityDecayHalfLife=1:00:00\n"+enforcing+"PartitionName=dear Nodes=ALL TRESBillingWeights=CPU=2,Mem=1G\n")
	c.must(model.AccountChange{Verb: model.VerbModify, Where: inAccounts("top"), Set: model.AccountValues{
		Limits: []model.Limit{{Kind: model.GrpTRESMins, TRES: "billing", Value: 100}},
	}})
	id := c.submit("ann", model.JobSpec{Partition: "dear", Resources: model.Resources{Memory: model.Memory{Size: 512, Per: model.PerNode}}}).Job
	c.Schedule()
	if c.Advance(model.Minute); c.View.Judge(c.Now).Exhausted(c.View.Job(id)) {
		t.Error("100 minutes were used up in one")
	}
	c.Advance(59 * model.Minute)
	want := 2.5 * 3600 / math.Ln2 / 2
	if got := c.usage("a"); math.Abs(got-want) > 1e-6 || !c.View.Judge(c.Now).Exhausted(c.View.Job(id)) {
		t.Errorf("usage after a half-life is %v; want %v, which is over the limit", got, want)
	}
	c.Exit(c.View.Job(id), 0)
	if c.Advance(model.Hour); math.Abs(c.usage("a")-want/2) > 1e-6 {
		t.Errorf("usage after an idle half-life is %v, want %v", c.usage("a"), want/2)
	}
}

func TestDeletingAnAccountLeavesItsUsageAbove(t *testing.T) {
	c := newTree(t, "PriorityDecayHalfLife=1:00:00\n"+enforcing)
	c.must(model.AccountChange{Verb: model.VerbModify, Where: inAccounts("top"), Set: model.AccountValues{
		Limits: []model.Limit{{Kind: model.GrpTRESMins, TRES: "cpu", Value: 10}},
	}})
	id := c.submit("ann", model.JobSpec{Account: "b"}).Job
	c.Schedule()
	c.Advance(20 * model.Minute)
	c.Exit(c.View.Job(id), 0)
	want := c.usage("top")
	c.must(model.AccountChange{Verb: model.VerbDelete, Where: inAccounts("b")})
	id = c.submit("ann", model.JobSpec{Account: "a"}).Job
	if c.Schedule(); math.Abs(c.usage("top")-want) > 1e-6 || c.usage("a") != 0 || c.View.Job(id).State != model.Pending {
		t.Errorf("top has used %v, want %v; a has used %v; the next job is %s", c.usage("top"), want, c.usage("a"), c.View.Job(id).State)
	}
}

func TestNewcomersGetEqualShares(t *testing.T) {
	c := newTree(t, "EnrollAccount=users\n"+enforcing)
	whole := model.JobSpec{Account: "elsewhere", QOS: "theirs", Resources: model.Resources{Tasks: 12}}
	first := c.submit("cy", whole).Job
	c.Schedule()
	c.submit("cy", whole)
	last := c.submit("di", whole).Job
	c.Advance(model.Minute)
	c.Exit(c.View.Job(first), 0)
	c.Schedule()
	if job := c.View.Job(last); job.State != model.Running || job.Spec.Account != "users" {
		t.Errorf("the job of the user without usage is %s in account %q", job.State, job.Spec.Account)
	}
}

func TestFirstJobOfANewcomerMeetsTheClustersLimits(t *testing.T) {
	c := newTree(t, "EnrollAccount=users\n"+enforcing)
	c.must(model.AccountChange{Verb: model.VerbModify, Entity: model.EntityCluster, Set: model.AccountValues{
		Limits: []model.Limit{{Kind: model.MaxWall, Value: 10}},
	}})
	id := c.submit("cy", model.JobSpec{}).Job
	if c.Schedule(); c.View.Job(id).State != model.Running || c.View.Job(id).TimeLimit != 10*model.Minute {
		t.Errorf("the job is %s with a limit of %s", c.View.Job(id).State, c.View.Job(id).TimeLimit)
	}
}

func TestRightsOverAccounts(t *testing.T) {
	ben := model.AccountFilter{Users: []string{"ben"}, Accounts: []string{"a"}}
	modifyBen := func(v model.AccountValues) model.AccountChange {
		return model.AccountChange{Verb: model.VerbModify, Entity: model.EntityUser, Where: ben, Set: v}
	}
	maxJobs := func(n int64) model.AccountValues {
		return model.AccountValues{Limits: []model.Limit{{Kind: model.MaxJobs, Value: n}}}
	}
	for name, test := range map[string]struct {
		change model.AccountChange
		least  string
	}{
		"a lower limit":     {modifyBen(maxJobs(2)), "coordinator"},
		"a higher limit":    {modifyBen(maxJobs(9)), "operator"},
		"its own account":   {model.AccountChange{Verb: model.VerbModify, Where: inAccounts("a"), Set: maxJobs(1)}, "operator"},
		"a sub-account":     {model.AccountChange{Where: inAccounts("c"), Set: model.AccountValues{Parent: new("a")}}, "coordinator"},
		"clearing usage":    {modifyBen(model.AccountValues{ClearUsage: true}), "operator"},
		"a whole user":      {model.AccountChange{Verb: model.VerbDelete, Entity: model.EntityUser, Where: model.AccountFilter{Users: ben.Users}}, "operator"},
		"making operators":  {modifyBen(model.AccountValues{Level: new(model.LevelOperator)}), "operator"},
		"making admins":     {modifyBen(model.AccountValues{Level: new(model.LevelAdministrator)}), "administrator"},
		"a QOS":             {model.AccountChange{Entity: model.EntityQOS, Where: model.AccountFilter{QOS: []string{"new"}}}, "administrator"},
		"a cycle in a tree": {model.AccountChange{Verb: model.VerbModify, Where: inAccounts("top"), Set: model.AccountValues{Parent: new("a")}}, "nobody"},
	} {
		ranks := []string{"user", "coordinator", "operator", "administrator", "nobody"}
		for i, rank := range ranks[:4] {
			c := newTree(t, enforcing)
			c.must(model.AccountChange{Verb: model.VerbModify, Where: inAccounts("a"), Set: maxJobs(5)})
			if rank == "coordinator" {
				c.must(model.AccountChange{Entity: model.EntityCoordinator, Where: model.AccountFilter{Users: []string{"ann"}, Accounts: ben.Accounts}})
			}
			if err := c.change("ann", model.AdminLevel(max(i-1, 0)), test.change); (err == nil) != (i >= slices.Index(ranks, test.least)) {
				t.Errorf("%s, asked by the %s: %v", name, rank, err)
			}
		}
	}
}
