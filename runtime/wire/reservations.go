package wire

import "cluster/runtime/model"

// ChangeReservation creates, updates or deletes a reservation. The reply is ReservationChanged.
type ChangeReservation struct {
	Change model.ReservationChange `msg:"1"`
}

// Op implements Request.
func (*ChangeReservation) Op() Op { return OpChangeReservation }

// ReservationChanged names the reservation.
type ReservationChanged struct {
	Name string `msg:"1,omitempty"`
}

// ListReservations asks for the reservations. The reply is ReservationList.
type ListReservations struct{}

// Op implements Request.
func (*ListReservations) Op() Op { return OpListReservations }

// ReservationList is the reservations that the caller may see, the oldest first.
type ReservationList struct {
	Reservations []ReservationInfo `msg:"1,omitempty"`
	Cluster      string            `msg:"2,omitempty"`
}

// ReservationInfo is a reservation with the totals of its nodes.
type ReservationInfo struct {
	Reservation *model.Reservation `msg:"1,omitempty"`
	Nodes       int                `msg:"2,omitempty"`
	Cores       int                `msg:"3,omitempty"`
	CPUs        int                `msg:"4,omitempty"`
	Active      bool               `msg:"5,omitempty"`
}
