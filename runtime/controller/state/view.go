package state

import (
	"iter"

	"github.com/tidwall/btree"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

// View is the state at one moment. It never changes, so any number of goroutines may read it.
type View struct {
	Config       *model.Config // as last read; nil before the first Configure
	Configured   model.Time
	Site         *site.Site
	Epoch        uint64 // changes with Site and Reservations
	Incarnation  string
	Nodes        []*model.Node // by position in Site
	Licenses     []model.License
	Reservations []*site.Reservation // indexed on Site
	Usage        accounts.Usage
	LastJobID    model.JobID
	LastSerial   model.Serial
	NextDue      model.Time // when a Tick has work to do; zero for never

	// Outbox holds the accounting records after sequence number OutboxBase.
	Outbox     []model.Record
	OutboxBase uint64

	jobs      *btree.Map[model.JobID, *model.Job]
	tasks     *btree.Map[pair, model.JobID] // array ID and index of each task with a record of its own
	arrays    *btree.Map[model.JobID, Tally]
	steps     *btree.Map[pair, *model.Step] // job ID and step ID
	blobs     *btree.Map[model.Hash, blob]
	queue     *btree.BTreeG[queueKey]
	nodeJobs  *btree.BTreeG[nodeJob] // the shares not released yet
	lenders   *btree.Set[model.JobID]
	licensees *btree.Set[model.JobID]
}

// pair is two 32-bit IDs as one key, sorted by the first.
type pair uint64

func pairOf[B ~uint32](first model.JobID, second B) pair { return pair(first)<<32 | pair(second) }

func (p pair) first() model.JobID { return model.JobID(p >> 32) }

// under yields the entries of a map whose keys start with id.
func under[V any](m *btree.Map[pair, V], id model.JobID) iter.Seq[V] {
	return func(yield func(V) bool) {
		m.Ascend(pairOf(id, uint32(0)), func(key pair, value V) bool { return key.first() == id && yield(value) })
	}
}

type blob struct {
	data []byte
	jobs int
}

type nodeJob struct {
	node string
	job  model.JobID
}

func (a nodeJob) less(b nodeJob) bool { return a.node < b.node || a.node == b.node && a.job < b.job }

// Job returns the record with an ID, or nil.
func (v *View) Job(id model.JobID) *model.Job {
	job, _ := v.jobs.Get(id)
	return job
}

// JobCount returns the number of records, finished ones included.
func (v *View) JobCount() int { return v.jobs.Len() }

// Jobs yields all records by rising ID.
func (v *View) Jobs() iter.Seq[*model.Job] {
	return func(yield func(*model.Job) bool) {
		v.jobs.Scan(func(_ model.JobID, job *model.Job) bool { return yield(job) })
	}
}

// Tally sums up an array, if id is an array's.
func (v *View) Tally(id model.JobID) (Tally, bool) { return v.arrays.Get(id) }

// Task returns the record that is or holds one task of an array, or nil.
func (v *View) Task(array model.JobID, task model.TaskID) *model.Job {
	if id, found := v.tasks.Get(pairOf(array, task)); found {
		return v.Job(id)
	}
	if job := v.Job(array); job != nil && job.Array != nil && job.Array.Waiting.Has(task) {
		return job
	}
	return nil
}

// Step returns a running step, or nil.
func (v *View) Step(job model.JobID, id model.StepID) *model.Step {
	step, _ := v.steps.Get(pairOf(job, id))
	return step
}

// Steps yields a job's running steps by rising ID.
func (v *View) Steps(job model.JobID) iter.Seq[*model.Step] { return under(v.steps, job) }

// Payload returns a batch job's script and environment.
func (v *View) Payload(job *model.Job) *model.Payload {
	script, _ := v.blobs.Get(job.Script)
	env, _ := v.blobs.Get(job.Env)
	return &model.Payload{Script: script.data, Env: env.data}
}

// JobsOn yields the jobs that hold a share of a node.
func (v *View) JobsOn(node string) iter.Seq[*model.Job] {
	return func(yield func(*model.Job) bool) {
		v.nodeJobs.Ascend(nodeJob{node: node}, func(key nodeJob) bool { return key.node == node && yield(v.Job(key.job)) })
	}
}

// Holds reports whether a job has a share of a node that is not released.
func (v *View) Holds(node string, job model.JobID) bool {
	_, found := v.nodeJobs.Get(nodeJob{node, job})
	return found
}

// Licensees yields the active jobs that hold licenses.
func (v *View) Licensees() iter.Seq[*model.Job] { return v.members(v.licensees) }

func (v *View) members(set *btree.Set[model.JobID]) iter.Seq[*model.Job] {
	return func(yield func(*model.Job) bool) {
		set.Scan(func(id model.JobID) bool { return yield(v.Job(id)) })
	}
}

// Reservation finds a reservation by name, or returns nil.
func (v *View) Reservation(name string) *site.Reservation {
	for _, r := range v.Reservations {
		if r.Name == name {
			return r
		}
	}
	return nil
}
