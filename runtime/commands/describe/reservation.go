package describe

import (
	"strconv"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// ReservationState words whether a reservation lasts now.
func ReservationState(active bool) string {
	if active {
		return "ACTIVE"
	}
	return "INACTIVE"
}

// ReservedTRES gives the TRES of a reservation whose nodes have some CPUs, or "" if they have none.
func ReservedTRES(cpus int) string {
	if cpus == 0 {
		return ""
	}
	return "cpu=" + strconv.Itoa(cpus)
}

// ReservedLicenses lists a reservation's licenses: matlab:2,ansys:1.
func ReservedLicenses(r *model.Reservation) string {
	var b []byte
	for _, license := range r.Licenses {
		b = AppendInt(append(comma(b, 0), license.Name+":"...), license.Count)
	}
	return string(b)
}

// PreemptTime returns when a job was chosen to make way for another, or zero.
func PreemptTime(job *model.Job) model.Time {
	if job.Preemption == nil {
		return 0
	}
	return job.Preemption.At
}

// ReservedCount returns how many of a license are reserved now.
func ReservedCount(list *wire.LicenseList, name string) int64 {
	for _, license := range list.Reserved {
		if license.Name == name {
			return license.Count
		}
	}
	return 0
}
