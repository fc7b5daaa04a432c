package state

import (
	"slices"

	"github.com/tidwall/btree"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// ReplyLifetime is how long a request's result is remembered for its retries.
const ReplyLifetime = 10 * model.Minute

// State is the state machine. Only one goroutine may use it; others read its Views.
type State struct {
	View
	sharedNodes     bool // a View has the Nodes slice, so it must be copied before a change
	capacityChanged bool // by the command being applied

	timers     *btree.BTreeG[timer]
	dependents *btree.Set[pair] // the job waited for and the job that waits; may keep stale entries
	namesakes  *btree.BTreeG[namesake]
	replies    []Reply // oldest first
	replyIndex map[string]Result

	// These last for one command.
	now     model.Time
	actor   Actor
	moved   []*model.Job // jobs that have started or finished, whose dependents must be looked at
	effects Effects
}

// Effects is what should follow some commands on the leader. All but Signals, Mail and Ended are safe to repeat.
type Effects struct {
	Notices     []Notice
	Signals     []Signal
	Mail        []Mail
	Changed     []model.JobID // jobs and arrays that changed, or one of whose steps did
	Schedule    bool          // a scheduling pass could now come out differently
	Configured  bool
	Configuring []*model.Job // jobs that wait for PrologSlurmctld
	Ended       []*model.Job // attempts that are over, if a hook or the completion log wants them
	Jobs        wire.JobCounts
}

// Notice says that what a node should be doing about an attempt has changed.
type Notice struct {
	Node    string
	Attempt model.Attempt
}

// Signal is a signal to deliver on a node.
type Signal struct {
	Notice
	Step   *model.StepID
	Signal model.Signal
	Scope  model.SignalScope
}

// Mail is an event that a job's owner asked to hear of.
type Mail struct {
	Job   *model.Job
	Event model.MailType
	Array *Tally // set if the event is the end of a whole array
}

// New returns the state of a cluster that has not been configured yet.
func New() *State {
	options := btree.Options{NoLocks: true, Degree: 8} // small nodes are quick to copy on write
	return &State{
		View: View{
			Usage:     accounts.NewUsage(),
			jobs:      btree.NewMap[model.JobID, *model.Job](16),
			tasks:     btree.NewMap[pair, model.JobID](16),
			arrays:    btree.NewMap[model.JobID, Tally](8),
			steps:     btree.NewMap[pair, *model.Step](16),
			blobs:     btree.NewMap[model.Hash, blob](8),
			queue:     btree.NewBTreeGOptions(queueKey.less, options),
			lenders:   new(btree.Set[model.JobID]),
			licensees: new(btree.Set[model.JobID]),
			nodeJobs:  btree.NewBTreeGOptions(nodeJob.less, options),
		},
		timers:     btree.NewBTreeGOptions(timer.less, options),
		dependents: new(btree.Set[pair]),
		namesakes:  btree.NewBTreeGOptions(namesake.less, options),
		replyIndex: map[string]Result{},
	}
}

// Publish returns the present state, and the effects of the commands since the last call.
func (s *State) Publish() (*View, Effects) {
	view, effects := s.View, s.effects
	view.jobs, view.tasks, view.arrays = s.jobs.Copy(), s.tasks.Copy(), s.arrays.Copy()
	view.steps, view.blobs = s.steps.Copy(), s.blobs.Copy()
	view.queue, view.nodeJobs = s.queue.Copy(), s.nodeJobs.Copy()
	view.Usage = s.Usage.Copy()
	view.lenders, view.licensees = s.lenders.Copy(), s.licensees.Copy()
	view.Outbox = slices.Clip(s.Outbox)
	first, _ := s.timers.Min()
	view.NextDue = earlier(first.due, s.nextReservationEvent())
	s.sharedNodes, s.effects = true, Effects{}
	return &view, effects
}

// Apply carries out a command, which it takes over.
func (s *State) Apply(c *Command) Result {
	s.now, s.actor = c.Now, c.Actor
	defer s.recordCapacity()
	for len(s.replies) > 0 && s.replies[0].At.Add(ReplyLifetime) < s.now {
		delete(s.replyIndex, s.replies[0].Key)
		s.replies = s.replies[1:]
	}
	if c.Request == nil {
		return s.run(c)
	}
	key := replyKey(c.Request, c.Actor.UID)
	result, repeated := s.replyIndex[key]
	if !repeated {
		if result = s.run(c); result.Err == nil { // a refusal changed nothing, so its retry may be judged anew
			s.remember(Reply{Key: key, At: s.now, Result: result})
		}
	}
	return result
}

func replyKey(request []byte, user model.UID) string { return string(request) + user.String() }

func (s *State) remember(reply Reply) {
	s.replies = append(s.replies, reply)
	s.replyIndex[reply.Key] = reply.Result
}

func (s *State) run(c *Command) (result Result) {
	var err error
	switch {
	case c.Configure != nil:
		s.configure(c.Configure)
	case c.Submit != nil:
		result.Job, err = s.submit(c.Submit)
	case c.Start != nil:
		s.start(c.Start)
	case c.AddStep != nil:
		result.Step, err = s.addStep(c.AddStep)
	case c.CancelStep != nil:
		if step := s.Step(c.CancelStep.Attempt.Job, c.CancelStep.Step); step != nil && step.Attempt == c.CancelStep.Attempt {
			s.cancelStep(step)
		}
	case c.Finish != nil:
		s.finishAllocation(c.Finish)
	case c.ChangeJobs != nil:
		result = s.changeJobs(c.ChangeJobs)
	case c.Report != nil:
		err = s.report(c.Report)
	case c.UpdateNodes != nil:
		err = s.updateNodes(c.UpdateNodes)
	case c.LoseNodes != nil:
		s.loseNodes(c.LoseNodes.Nodes)
	case c.SetPartition != nil:
		err = s.setPartition(c.SetPartition)
	case c.ChangeAccounts != nil:
		result.Accounts, err = s.changeAccounts(c.ChangeAccounts)
	case c.EndExhausted != nil:
		s.endExhausted(c.EndExhausted)
	case c.ClearUsage != nil:
		s.clearUsage()
	case c.EndProlog != nil:
		s.endProlog(c.EndProlog)
	case c.Reserve != nil:
		result.Name, err = s.reserve(c.Reserve)
	case c.Tick != nil:
		s.tickReservations()
		s.tick()
	case c.TrimOutbox != nil:
		s.trimOutbox(c.TrimOutbox.Through)
	default:
		err = model.CodeProtocol.Err()
	}
	s.settle()
	result.Err = model.ErrorOf(err)
	return result
}

func (s *State) trimOutbox(through uint64) {
	if through <= s.OutboxBase {
		return
	}
	count := min(through-s.OutboxBase, uint64(len(s.Outbox)))
	s.Outbox, s.OutboxBase = s.Outbox[count:], s.OutboxBase+count
	if len(s.Outbox) == 0 {
		s.Outbox = nil
	}
}
