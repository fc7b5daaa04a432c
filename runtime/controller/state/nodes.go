package state

import (
	"slices"

	"cluster/runtime/model"
)

// notResponding is the reason of a node that the controller has given up on.
const notResponding = "Not responding"

// changeNode replaces a node by a changed copy. It ignores a node that has left the configuration.
func (s *State) changeNode(name string, change func(*model.Node)) {
	position, found := s.Site.Position(name)
	if !found {
		return
	}
	if s.sharedNodes {
		s.Nodes, s.sharedNodes = slices.Clone(s.Nodes), false
	}
	node := *s.Nodes[position]
	change(&node)
	s.capacityChanged = s.capacityChanged || outOfService(&node) != outOfService(s.Nodes[position])
	s.Nodes[position] = &node
}

func (s *State) report(c *Report) error {
	position, found := s.Site.Position(c.Node)
	if !found {
		return model.CodeInvalidNodeName.Err()
	}
	for _, failure := range c.Failures {
		s.takeHookFailure(c.Node, failure)
	}
	for i := range c.Results {
		s.takeResult(c.Node, &c.Results[i])
	}
	for _, attempt := range c.Released {
		if s.Holds(c.Node, attempt.Job) && s.Job(attempt.Job).Attempt() == attempt {
			s.release(attempt.Job, c.Node)
		} else {
			s.effects.Notices = append(s.effects.Notices, Notice{Node: c.Node, Attempt: attempt})
		}
	}
	if c.Facts != nil {
		s.register(s.Nodes[position], c.Facts)
	}
	return nil
}

func (s *State) takeResult(node string, result *model.StepResult) {
	if !s.endStepOn(node, result) || result.Step != model.BatchStep {
		return
	}
	job := s.Job(result.Attempt.Job)
	wasLive := live(job)
	s.endByScript(job, node, result)
	if ended := s.endedAt(job.Started, result); wasLive && ended != s.now {
		job = edit(s.Job(job.ID))
		job.Ended = ended
		s.put(job)
	}
}

func (s *State) register(old *model.Node, facts *model.NodeFacts) {
	rebooted := old.Facts.BootID != facts.BootID
	if rebooted {
		s.evict(old.Config.Name)
	}
	returnToService := s.Site.Settings.ReturnToService
	s.changeNode(old.Config.Name, func(node *model.Node) {
		// A node that was only slow to register for the first time has not failed.
		if node.Down && (node.Automatic && (returnToService > 0 || old.Unknown()) || returnToService == 2 && rebooted && !old.Unknown()) {
			node.Down, node.Automatic = false, false
			if !node.Drain && !node.Fail {
				clearReason(node)
			}
		}
		node.Facts = *facts
		if node.LastBusy == 0 {
			node.LastBusy = s.now
		}
	})
	s.effects.Schedule = true
}

// evict takes every job off a node whose processes are lost, or can no longer be vouched for.
func (s *State) evict(node string) {
	for _, job := range slices.Collect(s.JobsOn(node)) {
		s.release(job.ID, node)
	}
}

func (s *State) loseNodes(names []string) {
	for _, name := range names {
		s.changeNode(name, func(node *model.Node) {
			if node.Down {
				return
			}
			node.Down, node.Automatic = true, true
			if node.Reason == "" {
				s.setReason(node, notResponding)
			}
		})
		s.evict(name)
	}
	s.effects.Schedule = true
}

func (s *State) setReason(node *model.Node, reason string) {
	node.Reason, node.ReasonUID, node.ReasonUser, node.ReasonAt = reason, s.actor.UID, s.actor.Name, s.now
}

func clearReason(node *model.Node) {
	node.Reason, node.ReasonUID, node.ReasonUser, node.ReasonAt = "", 0, "", 0
}

// updateNodes changes what it can, and reports an unknown name, or a state that some node could not take.
func (s *State) updateNodes(u *model.NodeUpdate) (err error) {
	positions, ok := s.Site.Resolve(u.Nodes)
	if !ok || len(positions) == 0 {
		err = model.CodeInvalidNodeName.Err()
	}
	for _, position := range positions {
		name := s.Site.Nodes[position].Name
		s.changeNode(name, func(node *model.Node) {
			if !s.updateNode(node, u) {
				err = model.CodeInvalidNodeState.Err()
			}
		})
		if u.State == model.NodeDown {
			s.evict(name)
		}
	}
	if u.Weight != nil || u.Features != nil {
		s.rebuildSite(s.partitions())
	}
	s.effects.Schedule = true
	return err
}

func (s *State) updateNode(node *model.Node, u *model.NodeUpdate) bool {
	if u.Weight != nil || u.Features != nil {
		config := *node.Config
		set(&config.Weight, u.Weight)
		set(&config.Features, u.Features)
		node.Config = &config
	}
	set(&node.Comment, u.Comment)
	set(&node.Extra, u.Extra)
	if !changeState(node, u.State) {
		return false
	}
	if !node.Down && !node.Drain && !node.Fail {
		clearReason(node)
	} else if u.Reason != nil && *u.Reason != "" {
		s.setReason(node, *u.Reason)
	}
	return true
}

func changeState(node *model.Node, change model.NodeStateChange) bool {
	switch change {
	case model.NodeUnchanged:
	case model.NodeDown:
		node.Down, node.Automatic = true, false
	case model.NodeDrain:
		node.Drain, node.Fail = true, false
	case model.NodeFailing:
		node.Drain, node.Fail = false, true
	case model.NodeUndrain:
		node.Drain = false
	case model.NodeResume, model.NodeIdle:
		if change == model.NodeResume && !node.Down && !node.Drain && !node.Fail ||
			change == model.NodeIdle && node.Used.Jobs > node.Completing {
			return false
		}
		node.Down, node.Drain, node.Fail, node.Automatic = false, false, false, false
	default:
		return false
	}
	return true
}

// set assigns a value if there is one.
func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
