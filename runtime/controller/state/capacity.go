package state

import "cluster/runtime/model"

// outOfService reports whether a node's time is accounted as down.
func outOfService(node *model.Node) bool {
	return node.Down || (node.Drain || node.Fail) && node.Used.Jobs == 0
}

// recordCapacity tells the accounts what the cluster has, if the last command may have changed that.
func (s *State) recordCapacity() {
	if !s.capacityChanged {
		return
	}
	s.capacityChanged = false
	bills := make([]float64, len(s.Nodes)) // a node is worth what its dearest partition bills for it
	for _, partition := range s.Site.Partitions {
		for _, i := range partition.Positions {
			var whole model.TRES
			whole.AddNode(s.Nodes[i].Config)
			whole.Billing = partition.Bill(&whole, s.Site.Settings.Accounting.BillLargest)
			bills[i] = max(bills[i], whole.Billed())
		}
	}
	capacity := &model.Capacity{
		Since: s.now, Total: model.TRES{Licenses: s.Site.Settings.Licenses, Billing: new(0.0)}, Down: model.TRES{Billing: new(0.0)},
	}
	for i, node := range s.Nodes {
		capacity.Total.AddNode(node.Config)
		*capacity.Total.Billing += bills[i]
		if outOfService(node) {
			capacity.Down.AddNode(node.Config)
			*capacity.Down.Billing += bills[i]
		}
	}
	s.Outbox = append(s.Outbox, model.Record{Capacity: capacity})
}

// noteBlocked keeps the last reason for which a job waited, apart from its turn.
func noteBlocked(job *model.Job) {
	switch job.Reason {
	case model.ReasonNone, model.ReasonPriority, model.ReasonResources:
	default:
		if job.State == model.Pending {
			job.Blocked = job.Reason
		}
	}
}
