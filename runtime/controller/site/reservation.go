package site

import "cluster/runtime/model"

// Reservation is a reservation with its nodes.
type Reservation struct {
	*model.Reservation
	member []bool
}

// Reserve indexes a reservation. Names in it that are no node's are left out.
func (s *Site) Reserve(reservation *model.Reservation) *Reservation {
	r := &Reservation{Reservation: reservation, member: make([]bool, len(s.Nodes))}
	positions, _ := s.Resolve(reservation.Nodes)
	for _, position := range positions {
		r.member[position] = true
	}
	return r
}

// Has reports whether the node at a position is reserved.
func (r *Reservation) Has(position int) bool { return r.member[position] }

// Offers reports whether the reservation's jobs may use the node at a position.
func (r *Reservation) Offers(position int) bool { return r.member[position] || r.AnyNodes() }

// AnyNodes reports whether its jobs may also use the nodes that no reservation has.
func (r *Reservation) AnyNodes() bool { return r.Flags&model.ReserveAnyNodes != 0 }

// During reports whether the reservation lasts for some of the time from start until end.
func (r *Reservation) During(start, end model.Time) bool { return r.Start < end && start < r.End }
