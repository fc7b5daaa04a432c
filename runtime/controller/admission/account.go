package admission

import (
	"cmp"
	"slices"
	"strings"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

// Association returns the association of a job in the first of its partitions that gives it one, or nil.
func Association(book *accounts.Book, job *model.Job) *model.Association {
	for partition := range strings.SplitSeq(job.Partition, ",") {
		if found := book.Find(accounts.KeyOf(job, partition)); found != nil {
			return found
		}
	}
	return nil
}

// Enrolls reports whether a job's owner joins the EnrollAccount by submitting it.
func Enrolls(s *site.Site, job *model.Job) bool {
	return s.Settings.Accounting.EnrollAccount != "" && job.Owner.User != "" && s.Accounts.User(job.Owner.User) == nil
}

// resolveAccount gives a job its default account and QOS, and checks those that it names.
func resolveAccount(s *site.Site, job *model.Job) error {
	book, settings, spec := s.Accounts, &s.Settings.Accounting, job.Spec
	var usual string
	if user := book.User(job.Owner.User); user != nil {
		usual = user.DefaultAccount
	} else if Enrolls(s, job) {
		usual = settings.EnrollAccount
	}
	// A script from another site names an account or QOS of that site. It runs until its user is given a real account.
	newcomer := settings.EnrollAccount != "" && (usual == settings.EnrollAccount || usual == model.RootAccount)
	if newcomer && book.QOS(spec.QOS) == nil {
		spec.QOS = ""
	}
	if spec.Account == "" || newcomer && book.Account(spec.Account) == nil || usual != "" && !settings.Associations && Association(book, job) == nil {
		spec.Account = usual
	}
	association := Association(book, job)
	if Enrolls(s, job) && spec.Account == usual {
		association = cmp.Or(book.Association(model.AssociationKey{Account: usual}),
			book.Association(model.AssociationKey{Account: model.RootAccount}))
	}
	if association == nil && settings.Associations {
		return model.CodeInvalidAccount.Err()
	}
	return resolveQOS(s, job, association)
}

func resolveQOS(s *site.Site, job *model.Job, association *model.Association) error {
	if association != nil {
		full := s.Accounts.Effective(association)
		if job.Spec.QOS = cmp.Or(job.Spec.QOS, full.DefaultQOS); job.Spec.QOS == "" && len(full.QOS) == 1 {
			job.Spec.QOS = full.QOS[0]
		}
		if job.Spec.QOS = job.QOS(); s.Settings.Accounting.QOS && !slices.Contains(full.QOS, job.QOS()) {
			return model.CodeInvalidQOS.Err()
		}
	}
	switch qos := s.Accounts.QOS(job.QOS()); {
	case qos == nil && !s.Settings.Accounting.Associations: // a script from another site runs, under no QOS's limits
	case qos == nil:
		return model.CodeInvalidQOS.Err()
	case qos.Flags&model.RequiresReservation != 0 && job.Spec.Reservation == "":
		return model.CodeInvalidReservation.With("QOS " + qos.Name + " is only for jobs in a reservation")
	}
	return nil
}

// fitTime shortens a time limit that the user left open to what the job's QOS and association allow.
func fitTime(s *site.Site, p *site.Partition, job *model.Job, open bool) {
	if !s.Settings.Accounting.Limits || !open && job.Spec.TimeMin == 0 || job.Spec.TimeGranted {
		return
	}
	longest := accounts.Terms{Book: s.Accounts, Settings: &s.Settings.Accounting}.LongestRun(job, p.Partition)
	if longest < job.TimeLimit && longest >= job.Spec.TimeMin {
		job.TimeLimit, job.Spec.TimeLimit = longest, longest
	}
}

// Overrides reports whether a job's QOS has a flag that frees it from a limit of the partition.
func Overrides(p *site.Partition, job *model.Job, flag model.QOSFlags) bool {
	return p.Accounts.Flags(job)&flag != 0
}
