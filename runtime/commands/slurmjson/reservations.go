package slurmjson

import (
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/wire"
)

type reservation struct {
	Accounts            string   `json:"accounts"`
	BurstBuffer         string   `json:"burst_buffer"`
	CoreCount           int      `json:"core_count"`
	CoreSpecializations none     `json:"core_specializations"`
	EndTime             number   `json:"end_time"`
	Features            string   `json:"features"`
	Flags               []string `json:"flags"`
	Groups              string   `json:"groups"`
	Licenses            string   `json:"licenses"`
	MaxStartDelay       int      `json:"max_start_delay"`
	Name                string   `json:"name"`
	NodeCount           int      `json:"node_count"`
	NodeList            string   `json:"node_list"`
	Partition           string   `json:"partition"`
	PurgeCompleted      struct {
		Time number `json:"time"`
	} `json:"purge_completed"`
	StartTime number   `json:"start_time"`
	Watts     struct{} `json:"watts"`
	TRES      string   `json:"tres"`
	Users     string   `json:"users"`
}

// Reservations prints the document of scontrol show reservations.
func Reservations(c *cli.Command, all *wire.ReservationList) error {
	return begin(c, all.Cluster, "reservations", each(all.Reservations, func(info wire.ReservationInfo) reservation {
		r := info.Reservation
		return reservation{
			Name: r.Name, StartTime: set(r.Start), EndTime: set(r.End), Flags: list(r.Flags.Words()...),
			NodeList: r.Nodes, NodeCount: info.Nodes, CoreCount: info.Cores, TRES: describe.ReservedTRES(info.CPUs),
			Features: r.Features, Partition: r.Partition, Licenses: describe.ReservedLicenses(r),
			Users: strings.Join(r.Users, ","), Groups: strings.Join(r.Groups, ","), Accounts: strings.Join(r.Accounts, ","),
		}
	}), "").updated().end()
}
