package sinfo

import (
	"cmp"
	"fmt"
	"io"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/wire"
)

// printReservations prints the table of --reservation, whose columns cannot be chosen.
func printReservations(c *cli.Command, o *options, clock *describe.Clock) error {
	var list wire.ReservationList
	if err := c.Client.Call(&wire.ListReservations{}, &list); err != nil {
		return cli.Refusal("slurm_load_reservations", err)
	} else if o.JSON {
		return slurmjson.Reservations(c, &list)
	} else if len(list.Reservations) == 0 {
		_, err := io.WriteString(c.Stdout, "No reservations in the system\n")
		return err
	}
	const line = "%-*s  %8s  %19s  %19s  %11s  %s\n"
	width := len("RESV_NAME")
	for _, info := range list.Reservations {
		width = max(width, len(info.Reservation.Name))
	}
	var text []byte
	if !o.NoHeader {
		text = fmt.Appendf(text, line, width, "RESV_NAME", "STATE", "START_TIME", "END_TIME", "DURATION", "NODELIST")
	}
	for _, info := range list.Reservations {
		r := info.Reservation
		text = fmt.Appendf(text, line, width, r.Name, describe.ReservationState(info.Active),
			clock.Append(nil, r.Start, ""), clock.Append(nil, r.End, ""), r.End.Sub(r.Start), cmp.Or(r.Nodes, describe.Null))
	}
	_, err := c.Stdout.Write(text)
	return err
}
