package state

import (
	"cmp"
	"iter"

	"github.com/tidwall/btree"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

//msgp:ignore View pair QueueKey nodeJob blob Queue

// View is the state at one moment. It never changes, so any number of goroutines may read it.
type View struct {
	Config      *model.Config // as last read; nil before the first Configure
	Configured  model.Time
	Site        *site.Site
	Epoch       uint64 // changes with Site
	Incarnation string
	Nodes       []*model.Node // by position in Site
	Licenses    []model.License
	Usage       accounts.Usage
	LastJobID   model.JobID
	LastSerial  model.Serial
	NextDue     model.Time // when a Tick has work to do; zero for never

	// Outbox holds the accounting records after sequence number OutboxBase.
	Outbox     []model.Record
	OutboxBase uint64

	jobs     *btree.Map[model.JobID, *model.Job]
	tasks    *btree.Map[pair, model.JobID] // array ID and index of each task with a record of its own
	arrays   *btree.Map[model.JobID, Tally]
	steps    *btree.Map[pair, *model.Step] // job ID and step ID
	blobs    *btree.Map[model.Hash, blob]
	queue    *btree.BTreeG[QueueKey]
	nodeJobs *btree.BTreeG[nodeJob] // the shares not released yet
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

// QueueKey is a job's place in the queue of one partition.
type QueueKey struct {
	Partition string
	Job       model.JobID
	priority  uint32
	nice      int32
	submitted model.Time
	family    model.JobID // the array's ID, or the job's own
	task      model.TaskID
}

// Compare orders jobs by who starts first, whatever their partitions.
func (a QueueKey) Compare(b QueueKey) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.nice, b.nice),
		cmp.Compare(a.submitted, b.submitted), cmp.Compare(a.family, b.family), cmp.Compare(a.task, b.task))
}

func (a QueueKey) less(b QueueKey) bool {
	if a.Partition != b.Partition {
		return a.Partition < b.Partition
	}
	return a.Compare(b) < 0
}

// Queue walks the jobs of one partition that wait for nothing but the scheduler, best first.
type Queue struct {
	iter      btree.IterG[QueueKey]
	partition string
	valid     bool
}

// Queue starts at the head of a partition's queue.
func (v *View) Queue(partition string) *Queue {
	q := &Queue{iter: v.queue.Iter(), partition: partition}
	q.valid = q.iter.Seek(QueueKey{Partition: partition, priority: ^uint32(0), nice: -1 << 31})
	return q
}

// Head returns the current job, if there is one.
func (q *Queue) Head() (QueueKey, bool) {
	if !q.valid {
		return QueueKey{}, false
	}
	key := q.iter.Item()
	return key, key.Partition == q.partition
}

// Next moves on.
func (q *Queue) Next() { q.valid = q.iter.Next() }

// Queued reports whether a job waits for nothing but the scheduler.
func Queued(job *model.Job) bool { return job.State == model.Pending && job.Reason == model.ReasonNone }
