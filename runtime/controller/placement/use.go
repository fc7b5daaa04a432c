package placement

import (
	"slices"

	"cluster/runtime/model"
)

// Holder is the job behind a share, as far as others on the node are concerned.
type Holder struct {
	Owner     model.UID
	OwnerOnly bool
}

// HolderOf describes a job. A partition's ExclusiveUser needs no record: it binds all who enter by it.
func HolderOf(job *model.Job) Holder {
	return Holder{Owner: job.Owner.UID, OwnerOnly: job.Spec.Resources.Exclusive == model.ExclusiveUser}
}

// Occupy returns use with a share added.
func Occupy(node *model.NodeConfig, use model.NodeUse, share *model.Share, holder Holder) model.NodeUse {
	if use.Jobs == 0 {
		use.Owner = holder.Owner
	}
	use.Jobs++
	use.Mixed = use.Mixed || use.Owner != holder.Owner
	if holder.OwnerOnly {
		use.OwnerOnly++
	}
	use.CPUs = use.CPUs.Union(share.CPUs)
	use.Memory += share.Memory
	use.Gres = changeGres(node, use.Gres, share, func(used, held *model.GresShare) {
		used.Count += held.Count
		used.Indexes = slices.Concat(used.Indexes, held.Indexes)
		slices.Sort(used.Indexes)
	})
	return use
}

// Vacate returns use with a share taken away.
func Vacate(node *model.NodeConfig, use model.NodeUse, share *model.Share, holder Holder) model.NodeUse {
	if use.Jobs--; use.Jobs == 0 {
		return model.NodeUse{}
	}
	if holder.OwnerOnly {
		use.OwnerOnly--
	}
	use.CPUs = use.CPUs.Minus(share.CPUs)
	use.Memory -= share.Memory
	use.Gres = changeGres(node, use.Gres, share, func(used, held *model.GresShare) {
		used.Count -= held.Count
		used.Indexes = slices.DeleteFunc(slices.Clone(used.Indexes), func(i int) bool { return slices.Contains(held.Indexes, i) })
	})
	return use
}

// changeGres applies change to a copy of used, for each of the share's resources that the node still has.
func changeGres(node *model.NodeConfig, used []model.GresShare, share *model.Share, change func(used, held *model.GresShare)) []model.GresShare {
	if len(share.Gres) == 0 {
		return used
	}
	changed := make([]model.GresShare, len(node.Gres))
	copy(changed, used)
	for j, gres := range node.Gres {
		changed[j].Name, changed[j].Type = gres.Name, gres.Type
		for i := range share.Gres {
			if held := &share.Gres[i]; held.Name == gres.Name && held.Type == gres.Type {
				change(&changed[j], held)
			}
		}
	}
	return changed
}

// Overcommitted reports whether use is more than the node has, or holds a device twice.
func Overcommitted(node *model.NodeConfig, use *model.NodeUse, trackMemory bool) bool {
	for j, used := range use.Gres {
		if used.Count > node.Gres[j].Count || len(slices.Compact(slices.Clone(used.Indexes))) < len(used.Indexes) {
			return true
		}
	}
	return use.CPUs.Count() > node.CPUs || trackMemory && use.Memory > node.JobMemory()
}

// LicenseCount returns how many of one license a list has.
func LicenseCount(list []model.License, name string) (count int64) {
	for _, license := range list {
		if license.Name == name {
			count += license.Count
		}
	}
	return count
}

// LicensesFree reports whether wanted can be had beside used.
func LicensesFree(total, used, wanted []model.License) bool {
	return !slices.ContainsFunc(wanted, func(license model.License) bool {
		return LicenseCount(used, license.Name)+license.Count > LicenseCount(total, license.Name)
	})
}

// AddLicenses returns used with more added, sign times each.
func AddLicenses(used, more []model.License, sign int64) []model.License {
	if len(more) == 0 {
		return used
	}
	used = slices.Clone(used)
	for _, license := range more {
		i := slices.IndexFunc(used, func(l model.License) bool { return l.Name == license.Name })
		if i < 0 {
			i, used = len(used), append(used, model.License{Name: license.Name})
		}
		used[i].Count += sign * license.Count
	}
	return used
}
