package node

import (
	"context"
	"math/rand/v2"
	"time"

	"cluster/runtime/model"
)

// healthTimeout is how long a health check may take.
const healthTimeout = time.Minute

// keepHealthy runs the health check at its intervals until ctx ends. Unless the nodes take turns they all run it
// at the same moments, which disturbs a parallel job least.
func (n *node) keepHealthy(ctx context.Context) {
	turn := rand.Float64()
	for {
		var due <-chan time.Time
		if check := n.currentSetup().Settings.Hooks.HealthCheck; check.Program != "" && check.Interval > 0 {
			interval, offset := check.Interval.Std(), time.Duration(0)
			if check.Cycle {
				offset = time.Duration(turn * float64(interval))
			}
			due = time.After(time.Until(time.Now().Add(-offset).Truncate(interval).Add(interval + offset)))
		}
		select {
		case <-ctx.Done():
			return
		case <-n.reconfigured:
		case <-due:
			n.checkHealth(ctx)
		}
	}
}

// checkHealth runs the health check once, if the node is in a state for it. The program itself drains the node.
func (n *node) checkHealth(ctx context.Context) {
	n.mutex.Lock()
	check := n.setup.Settings.Hooks.HealthCheck
	if check.Program == "" || check.Interval == 0 || n.skips(&check) {
		n.mutex.Unlock()
		return
	}
	set := n.hookSet([]string{check.Program}, "", nil)
	n.mutex.Unlock()
	set.Timeout = healthTimeout
	if err := set.Run(ctx); err != nil && ctx.Err() == nil {
		n.Log.Warn("the health check failed", "error", err)
	}
}

func (n *node) skips(check *model.HealthCheck) bool {
	used := 0
	for _, a := range n.attempts {
		if a.job == nil || a.released {
			continue
		}
		if i := model.ShareOn(a.job.Shares, n.Host); i >= 0 {
			used += a.job.Shares[i].CPUs.Count()
		}
	}
	switch {
	case used == 0:
		return check.NotIdle
	case used < n.setup.Node.CPUs:
		return check.NotMixed
	}
	return check.NotAllocated
}
