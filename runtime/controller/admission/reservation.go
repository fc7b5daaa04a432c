package admission

import (
	"slices"
	"strings"

	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

// Admits reports whether a reservation is open to a user under an account. With a nil inGroups, its groups
// are not looked at.
func Admits(s *site.Site, r *model.Reservation, owner model.Owner, account string, inGroups InGroups) bool {
	if owner.UID == 0 || owner.User == s.Settings.SlurmUser && owner.User != "" {
		return true
	}
	return lets(r.Users, func(names []string) bool { return slices.Contains(names, owner.User) }) &&
		lets(r.Accounts, func(names []string) bool { return s.Accounts.Within(account, names...) }) &&
		(inGroups == nil || lets(r.Groups, func(names []string) bool { return inGroups(owner, names) }))
}

func lets(access model.Access, listed func(names []string) bool) bool {
	if !access.Denies() {
		return len(access) == 0 || listed(access)
	}
	names := make([]string, len(access))
	for i, entry := range access {
		names[i] = strings.TrimPrefix(entry, "-")
	}
	return !listed(names)
}

// checkReservation refuses a job whose reservation does not exist or is closed to it.
func checkReservation(s *site.Site, job *model.Job, by Submitter) error {
	switch _, known := s.Resolve(job.Spec.Resources.NodeList); {
	case job.Spec.Reservation == "" || !known: // an unknown node is refused later, and Slurm names it first
		return nil
	case by.Reservation == nil:
		return model.CodeInvalidReservation.Err()
	case !Admits(s, by.Reservation.Reservation, job.Owner, job.Spec.Account, by.InGroups):
		return model.CodeReservationAccess.Err()
	}
	return nil
}
