package scheduler

import (
	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

// Open is the Policy of a cluster without accounts.
type Open struct{}

// Standing implements Policy.
func (Open) Standing(*model.Job) model.Standing { return model.Standing{} }

// Check implements Policy.
func (Open) Check(*model.Job, *site.Partition, model.TRES, model.Duration) (admission.Verdict, bool) {
	return admission.Verdict{}, false
}

// Take implements Policy.
func (Open) Take(*model.Job, *site.Partition, model.TRES, model.Duration) {}

// Preemption implements Policy.
func (Open) Preemption(_, _ *model.Job) (bool, model.PreemptMode, model.Duration) { return false, 0, 0 }
