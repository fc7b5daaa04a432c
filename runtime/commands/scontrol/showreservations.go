package scontrol

import (
	"slices"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/wire"
)

func (s *session) showReservations(name *string) error {
	var list wire.ReservationList
	if err := s.Client.Call(&wire.ListReservations{}, &list); err != nil {
		return s.unlessQuiet(cli.Refusal("slurm_load_reservations error", err))
	}
	all := len(list.Reservations)
	list.Reservations = slices.DeleteFunc(list.Reservations, func(info wire.ReservationInfo) bool {
		return name != nil && info.Reservation.Name != *name
	})
	if s.json {
		return slurmjson.Reservations(s.Command, &list)
	}
	if err := s.count(all); err != nil {
		return err
	}
	if len(list.Reservations) == 0 && name != nil {
		return s.notFound("Reservation", *name)
	} else if len(list.Reservations) == 0 {
		return s.remark("No reservations in the system")
	}
	p := page{session: s}
	for _, info := range list.Reservations {
		p.reservation(info)
	}
	return p.flush()
}

// reservation adds a reservation's record.
func (p *page) reservation(info wire.ReservationInfo) {
	r := info.Reservation
	names := func(list []string) []byte { return describe.AppendList(nil, list, describe.Null) }
	p.add("ReservationName=%s StartTime=%s EndTime=%s Duration=%s", r.Name, p.time(r.Start, ""), p.time(r.End, ""), r.End.Sub(r.Start))
	p.line("Nodes=%s NodeCnt=%d CoreCnt=%d Features=%s PartitionName=%s Flags=%s",
		orNull(r.Nodes), info.Nodes, info.Cores, orNull(r.Features), orNull(r.Partition), strings.Join(r.Flags.Words(), ","))
	p.line("TRES=%s", orNull(describe.ReservedTRES(info.CPUs)))
	p.line("Users=%s Groups=%s Accounts=%s Licenses=%s State=%s BurstBuffer=(null)",
		names(r.Users), names(r.Groups), names(r.Accounts), orNull(describe.ReservedLicenses(r)), describe.ReservationState(info.Active))
	p.line("MaxStartDelay=(null)")
	p.end()
}
