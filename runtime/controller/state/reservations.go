package state

import (
	"slices"

	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/reservation"
	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

func (s *State) reservable() *reservation.Cluster {
	busy := func(node string, r *model.Reservation) bool {
		for job := range s.JobsOn(node) {
			if live(job) && job.Spec.Reservation != r.Name && (job.State == model.Suspended || job.Ended == 0 || job.Ended > r.Start) {
				return true
			}
		}
		return false
	}
	return &reservation.Cluster{Site: s.Site, Nodes: s.Nodes, Reservations: s.Reservations, Now: s.now, Busy: busy}
}

// reserve creates, updates or deletes a reservation, and returns its name.
func (s *State) reserve(change *model.ReservationChange) (string, error) {
	var old *model.Reservation
	if !change.Create {
		found := s.Reservation(change.Name)
		if found == nil {
			return "", model.CodeInvalidReservation.Err()
		}
		old = found.Reservation
	}
	if change.Delete && old != nil {
		if len(s.jobsIn(old.Name)) > 0 {
			return "", model.CodeReservationBusy.Err()
		}
		s.putReservation(old.Name, nil)
		return old.Name, nil
	}
	r, err := s.reservable().Change(old, change)
	if err != nil {
		return "", err
	}
	s.putReservation(r.Name, r)
	if old != nil {
		for _, job := range s.jobsIn(r.Name) {
			if !live(job) && !admission.Admits(s.Site, r, job.Owner, job.Spec.Account, nil) {
				s.turnOut(job.ID, r, accessLost)
			}
		}
	}
	s.tickReservations()
	return r.Name, nil
}

// putReservation stores a reservation, or with nil drops it. Plans made before no longer hold.
func (s *State) putReservation(name string, r *model.Reservation) {
	s.Reservations = slices.Clone(s.Reservations)
	switch i := slices.IndexFunc(s.Reservations, func(other *site.Reservation) bool { return other.Name == name }); {
	case r == nil:
		s.Reservations = slices.Delete(s.Reservations, i, i+1)
	case i < 0:
		s.Reservations = append(s.Reservations, s.Site.Reserve(r))
	default:
		s.Reservations[i] = s.Site.Reserve(r)
	}
	s.Epoch++
	s.effects.Schedule = true
}

// jobsIn returns the jobs that run in a reservation or are going to wait for it.
func (s *State) jobsIn(name string) (jobs []*model.Job) {
	for job := range s.Jobs() {
		if job.Spec.Reservation == name && (live(job) || job.State == model.Pending || job.Completing && job.State == model.Requeued) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// turnOut takes a job that is not running out of its reservation.
func (s *State) turnOut(id model.JobID, r *model.Reservation, why string) {
	job := edit(s.Job(id))
	job.Spec = new(*job.Spec)
	job.Revision++
	leaveReservation(job, r.Flags, why)
	s.putChanged(job)
}

// reviewReservation does the same for a job being requeued, which may have outlived its reservation.
func (s *State) reviewReservation(job *model.Job) {
	switch r := s.Reservation(job.Spec.Reservation); {
	case job.Spec.Reservation == "":
	case r == nil:
		leaveReservation(job, 0, model.ReasonReservationDeleted.String())
	case !admission.Admits(s.Site, r.Reservation, job.Owner, job.Spec.Account, nil):
		leaveReservation(job, r.Flags, accessLost)
	}
}

const accessLost = "ReservationAccessDenied"

// leaveReservation holds a job, unless its reservation lets such jobs run elsewhere.
func leaveReservation(job *model.Job, flags model.ReservationFlags, why string) {
	if job.Spec.Reservation = ""; flags&model.ReserveNoHold == 0 && job.Hold == model.NotHeld {
		job.Hold, job.Detail = model.HeldByUser, why
	}
}

// nextReservationEvent returns the next start or end, or zero.
func (v *View) nextReservationEvent() (due model.Time) {
	for _, r := range v.Reservations {
		if due = earlier(due, r.End); !r.Begun {
			due = earlier(due, r.Start)
		}
	}
	return due
}

// tickReservations begins and ends the reservations that are due.
func (s *State) tickReservations() {
	for _, r := range s.Reservations {
		switch {
		case r.End <= s.now:
			s.endReservation(r.Reservation)
		case r.Start <= s.now && !r.Begun:
			s.putReservation(r.Name, s.reservable().Begin(r.Reservation))
		}
	}
}

func (s *State) endReservation(r *model.Reservation) {
	s.putReservation(r.Name, nil)
	for _, job := range s.jobsIn(r.Name) {
		if live(job) {
			s.end(edit(job), model.Timeout, model.ReasonTimeLimit)
		} else {
			s.turnOut(job.ID, r, model.ReasonReservationDeleted.String())
		}
	}
}
