package squeue

import (
	"cmp"

	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
)

func timeFields() []jobField {
	return []jobField{
		{Letter: 'V', Name: "SubmitTime", Header: "SUBMIT_TIME", Help: "when it was submitted",
			Append:  func(b []byte, r *jobRow) []byte { return r.in.appendTime(b, r.Submitted) },
			Compare: func(a, b *jobRow) int { return cmp.Compare(a.Submitted, b.Submitted) }},
		{Name: "EligibleTime", Header: "ELIGIBLE_TIME", Help: "when it became free to start",
			Append: func(b []byte, r *jobRow) []byte { return r.in.appendTime(b, r.Eligible) }},
		{Name: "AccrueTime", Header: "ACCRUE_TIME", Help: "when its age began to count",
			Append: func(b []byte, r *jobRow) []byte { return r.in.appendTime(b, r.Eligible) }},
		{Name: "LastSchedEval", Header: "LAST_SCHED_EVAL", Help: "when the scheduler took it in or started it",
			Append: func(b []byte, r *jobRow) []byte { return r.in.appendTime(b, describe.LastScheduled(r.Job)) }},
		{Letter: 'S', Name: "StartTime", Header: "START_TIME", Help: "when it started or is expected to",
			Append:  func(b []byte, r *jobRow) []byte { return r.in.appendTime(b, r.start) },
			Compare: func(a, b *jobRow) int { return cmp.Compare(a.start, b.start) }},
		{Letter: 'e', Name: "EndTime", Header: "END_TIME", Help: "when it ended, or when its time limit will end it",
			Append: appendEnd, Compare: func(a, b *jobRow) int { return cmp.Compare(a.end(), b.end()) }},
		{Name: "PreemptTime", Header: "PREEMPT_TIME", Help: "when it was chosen to make way for another job",
			Append: func(b []byte, r *jobRow) []byte { return r.in.appendTime(b, describe.PreemptTime(r.Job)) }},
		{Name: "Deadline", Header: "DEADLINE", Help: "when it must have ended",
			Append: func(b []byte, r *jobRow) []byte { return r.in.appendTime(b, r.Spec.Deadline) }},
	}
}

func durationFields() []jobField {
	return []jobField{
		{Letter: 'M', Name: "TimeUsed", Header: "TIME", Help: "how long it has run", Overflows: isNumeric,
			Append:  func(b []byte, r *jobRow) []byte { return r.Elapsed(r.in.Now).AppendShort(b) },
			Compare: func(a, b *jobRow) int { return cmp.Compare(a.Elapsed(a.in.Now), b.Elapsed(b.in.Now)) }},
		{Letter: 'l', Name: "TimeLimit", Header: "TIME_LIMIT", Help: "its time limit", Overflows: isNumeric,
			Append:  func(b []byte, r *jobRow) []byte { return r.appendLimit(b, r.TimeLimit) },
			Compare: func(a, b *jobRow) int { return cmp.Compare(a.TimeLimit, b.TimeLimit) }},
		{Letter: 'L', Name: "TimeLeft", Header: "TIME_LEFT", Help: "what is left of its time limit", Overflows: isNumeric,
			Append:  func(b []byte, r *jobRow) []byte { return r.appendLimit(b, r.timeLeft()) },
			Compare: func(a, b *jobRow) int { return cmp.Compare(a.timeLeft(), b.timeLeft()) }},
		{Name: "MinTime", Header: "TIME_MIN", Help: "the least time limit that it accepts",
			Append: func(b []byte, r *jobRow) []byte { return r.Spec.TimeMin.AppendShort(b) }},
		{Name: "PendingTime", Header: "PENDING_TIME", Help: "the seconds from its submission to its start, or to now",
			Append: func(b []byte, r *jobRow) []byte {
				if r.State == model.Pending {
					return describe.AppendInt(b, r.in.Now.Sub(r.Submitted))
				}
				return describe.AppendInt(b, r.start.Sub(r.Submitted))
			}},
	}
}

func (s *setting) appendTime(b []byte, t model.Time) []byte { return s.Append(b, t, notApplicable) }

// never is the end of a job that has a start and no time limit.
const never = model.Time(1) << 62

func (r *jobRow) end() model.Time {
	if r.start != 0 && r.TimeLimit >= model.Unlimited && !r.State.Final() {
		return never
	}
	return describe.EndTime(r.Job, r.in.Now)
}

func appendEnd(b []byte, r *jobRow) []byte {
	if r.end() == never {
		return append(b, "NONE"...)
	}
	return r.in.appendTime(b, r.end())
}

func (r *jobRow) timeLeft() model.Duration {
	if r.TimeLimit >= model.Unlimited {
		return model.Unlimited
	}
	return r.TimeLimit - r.Elapsed(r.in.Now)
}

// appendLimit appends a duration that follows from the job's time limit.
func (r *jobRow) appendLimit(b []byte, d model.Duration) []byte {
	if r.TimeLimit == 0 {
		return append(b, "NOT_SET"...)
	}
	return d.AppendShort(b)
}
