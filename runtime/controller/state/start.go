package state

import (
	"cluster/runtime/controller/placement"
	"cluster/runtime/model"
)

func (s *State) start(c *Start) {
	s.effects.Schedule = true // whatever is dropped here has to be planned again
	if c.Epoch != s.Epoch {
		return
	}
	for _, attempt := range c.Reclaim {
		s.reclaim(attempt)
	}
	for i := range c.Victims {
		s.preempt(&c.Victims[i])
	}
	for i := range c.Decisions {
		decision := &c.Decisions[i]
		job := s.Job(decision.Job)
		if job == nil || !s.mayStart(job, decision) {
			continue
		}
		if !isWaitingTasks(job) {
			s.launch(edit(job), decision)
		} else if job = s.singleOut(job, decision.Task); job != nil {
			s.launch(job, decision)
		}
	}
}

func (s *State) mayStart(job *model.Job, decision *Decision) bool {
	settings := s.Site.Settings
	if !Queued(job) || job.Revision != decision.Revision ||
		isWaitingTasks(job) && !job.Array.Waiting.Has(decision.Task) || s.Room(job) == 0 ||
		!placement.LicensesFree(settings.Licenses, s.Licenses, job.Requested.Licenses) {
		return false
	}
	for i := range decision.Shares {
		share := &decision.Shares[i]
		position, found := s.Site.Position(share.Node)
		if !found {
			return false
		}
		node := s.Nodes[position]
		use := placement.Occupy(node.Config, node.Used, share, placement.HolderOf(job))
		if !node.Usable() || node.Used.CPUs.Overlaps(share.CPUs) || placement.Overcommitted(node.Config, &use, settings.TrackMemory) {
			return false
		}
	}
	return len(decision.Shares) > 0
}

// Room returns how many more of a job's kind its array's throttle lets start.
func (v *View) Room(job *model.Job) int {
	if job.Array == nil {
		return 1
	}
	if job.Array.Throttle == 0 {
		return job.Array.Count
	}
	tally, _ := v.Tally(job.Array.ID)
	return max(job.Array.Throttle-tally.Active, 0)
}

func (s *State) launch(job *model.Job, decision *Decision) {
	job.State, job.Started = model.Running, s.now
	job.Partition, job.TimeLimit = decision.Partition, decision.TimeLimit
	job.NodeList, job.Shares, job.Tasks = decision.NodeList, decision.Shares, 0
	job.Ended, job.Charge = endOfTime(job), s.chargeFor(job)
	job.Priority, job.Backfilled = decision.Priority, decision.Backfilled
	for i := range job.Shares {
		share := &job.Shares[i]
		job.Tasks += share.Tasks
		s.occupy(job, share)
	}
	s.Licenses = placement.AddLicenses(s.Licenses, job.Requested.Licenses, 1)
	if job.Configuring = len(s.Site.Settings.Hooks.ControllerProlog) > 0; job.Configuring {
		s.effects.Configuring = append(s.effects.Configuring, job)
	}
	s.put(job)
	s.notify(job.Attempt(), job.Shares)
	if job.Spec.Batch {
		share := job.Shares[0]
		share.Tasks, share.Ranks = 1, []int{0}
		s.putStep(job, &model.Step{
			Attempt: job.Attempt(), ID: model.BatchStep, Name: model.BatchStep.String(), State: model.Running,
			Started: s.now, NodeList: share.Node, Shares: []model.Share{share}, Tasks: 1, Overlap: true,
			CPUsPerTask: max(job.Spec.Resources.CPUsPerTask, 1), Distribution: model.DistributeBlock,
			SubmitHost: job.Spec.SubmitHost,
		})
	}
}

// endOfTime returns when a running job reaches its limit, or zero if it has none.
func endOfTime(job *model.Job) model.Time {
	if job.TimeLimit >= model.Unlimited {
		return 0
	}
	return job.Started.Add(job.Suspended + job.TimeLimit)
}

// occupy counts an unreleased share against its node.
func (s *State) occupy(job *model.Job, share *model.Share) {
	s.nodeJobs.Set(nodeJob{share.Node, job.ID})
	s.changeNode(share.Node, func(node *model.Node) {
		node.Used = placement.Occupy(node.Config, node.Used, Held(job, share), placement.HolderOf(job))
		if job.Completing {
			node.Completing++
		}
	})
}

// notify tells the nodes that still hold shares to look at an attempt again.
func (s *State) notify(attempt model.Attempt, shares []model.Share) {
	for i := range shares {
		if !shares[i].Released {
			s.effects.Notices = append(s.effects.Notices, Notice{Node: shares[i].Node, Attempt: attempt})
		}
	}
}
