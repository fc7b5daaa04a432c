package state

import (
	"cmp"
	"slices"
	"strings"

	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

func (s *State) configure(c *Configure) {
	config := c.Config
	old := map[string]*model.Node{}
	for _, node := range s.Nodes {
		old[node.Config.Name] = node
	}
	kept := map[string]bool{}
	for i := range config.Nodes {
		kept[config.Nodes[i].Name] = true
	}
	for _, node := range slices.Clone(s.Nodes) {
		if !kept[node.Config.Name] {
			s.evict(node.Config.Name)
		}
	}
	s.Config, s.Configured, s.Incarnation = config, s.now, cmp.Or(s.Incarnation, c.Incarnation)
	s.Nodes, s.sharedNodes = make([]*model.Node, len(config.Nodes)), false
	for i := range config.Nodes {
		s.Nodes[i] = s.configureNode(&config.Nodes[i], old[config.Nodes[i].Name])
	}
	partitions := make([]*model.Partition, len(config.Partitions))
	for i := range config.Partitions {
		partitions[i] = &config.Partitions[i]
	}
	s.rebuildSite(partitions)
	s.recountNodes()
	s.capacityChanged = true
	s.configureUsage()
	s.effects.Configured = true
}

// configureNode carries a node's state over to its new configuration. A State= in the file applies when it
// appears there, so that a node resumed by hand stays in service.
func (s *State) configureNode(config *model.NodeConfig, old *model.Node) *model.Node {
	node := new(model.Node)
	if old != nil {
		*node = *old
	}
	node.Config = config
	if config.State != model.NodeUnchanged && (old == nil || old.Config.State != config.State) {
		changeState(node, config.State)
		clearReason(node) // a reason from the file has neither author nor time
		node.Reason = config.Reason
	}
	return node
}

// recountNodes works out from the jobs what is in use on each node.
func (s *State) recountNodes() {
	for _, config := range s.Site.Nodes {
		s.changeNode(config.Name, func(node *model.Node) { node.Used, node.Completing = model.NodeUse{}, 0 })
		for _, job := range slices.Collect(s.JobsOn(config.Name)) {
			s.occupy(job, &job.Shares[model.ShareOn(job.Shares, config.Name)])
		}
	}
}

func (v *View) partitions() []*model.Partition {
	partitions := make([]*model.Partition, len(v.Site.Partitions))
	for i, p := range v.Site.Partitions {
		partitions[i] = p.Partition
	}
	return partitions
}

// rebuildSite indexes the nodes and partitions anew, and with them the timers and the queue, which follow the settings.
func (s *State) rebuildSite(partitions []*model.Partition) {
	configs := make([]*model.NodeConfig, len(s.Nodes))
	for i, node := range s.Nodes {
		configs[i] = node.Config
	}
	old := s.Site
	if s.Site = site.New(&s.Config.Settings, configs, partitions); old != nil {
		s.Site = s.Site.WithAccounts(old.Accounts)
	}
	s.Epoch++
	s.timers.Clear()
	s.queue.Clear()
	s.Reservations = slices.Clone(s.Reservations)
	for i, r := range s.Reservations {
		s.Reservations[i] = s.Site.Reserve(r.Reservation)
	}
	for job := range s.Jobs() {
		move(s.timers, timer{}, s.timerOf(job))
		if Queued(job) {
			s.enqueue(job)
		} else if live(job) {
			s.notify(job.Attempt(), job.Shares) // its deadline includes OverTimeLimit
		}
	}
	s.effects.Schedule = true
}

func (s *State) setPartition(c *SetPartition) error {
	partitions := s.partitions()
	i := slices.IndexFunc(partitions, func(p *model.Partition) bool { return p.Name == c.Name })
	if c.Partition == nil {
		if i < 0 {
			return model.CodeInvalidPartition.Err()
		}
		for job := range s.Jobs() {
			if !job.Finished() && slices.Contains(strings.Split(job.Partition, ","), c.Name) {
				return model.CodePartitionInUse.Err()
			}
		}
		s.rebuildSite(slices.Delete(partitions, i, i+1))
		return nil
	}
	positions, ok := s.Site.Resolve(c.Partition.Nodes)
	if !ok {
		return model.CodeInvalidNodeName.Err()
	}
	c.Partition.Nodes = s.Site.HostList(positions)
	for j, other := range partitions {
		if other.Default && c.Partition.Default {
			demoted := *other
			demoted.Default, partitions[j] = false, &demoted
		}
	}
	if i < 0 {
		partitions = append(partitions, c.Partition)
	} else {
		partitions[i] = c.Partition
	}
	s.rebuildSite(partitions)
	return nil
}
