// Package priority works out the priority of a job, as Slurm's basic and multifactor plugins do. It is pure.
package priority

import (
	"math"

	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

// top is the priority of the first job under priority/basic, where each gets one less than the last.
const top = 4294901759

// Of returns a job's priority in a partition, before it is rounded and bounded for showing.
func Of(s *site.Site, p *site.Partition, job *model.Job, standing model.Standing, now model.Time) float64 {
	if job.Spec.Priority != 0 {
		return float64(job.Spec.Priority)
	}
	if !s.Settings.Multifactor {
		return top - float64(max(job.Family(), s.Settings.FirstJobID)-s.Settings.FirstJobID) - float64(job.Spec.Nice)
	}
	w, f := &s.Settings.Weights, Factors(s, p, job, standing, now)
	sum := float64(w.Age)*f.Age + float64(w.Association)*standing.Association + float64(w.FairShare)*standing.FairShare +
		float64(w.JobSize)*f.JobSize + float64(w.Partition)*f.Partition + float64(w.QOS)*standing.QOS
	for i, factor := range f.TRES {
		sum += float64(w.TRES[i].Weight) * factor
	}
	return sum - float64(job.Spec.Nice)
}

// Shown rounds a priority down, keeping it above the zero of a held job.
func Shown(priority float64) uint32 { return uint32(min(max(priority, 1), math.MaxUint32-1)) }

// Rank orders jobs of equal Standing that all are, or all are not, Ageing. It does not change with time.
func Rank(s *site.Site, p *site.Partition, job *model.Job) float64 {
	rank := Of(s, p, job, model.Standing{}, job.Eligible)
	if w := &s.Settings.Weights; Ageing(s, job) {
		rank -= float64(w.Age) * float64(job.Eligible) / float64(w.MaxAge)
	}
	return rank
}

// Ageing reports whether a job's priority still rises as it waits.
func Ageing(s *site.Site, job *model.Job) bool {
	w := &s.Settings.Weights
	return s.Settings.Multifactor && w.Age > 0 && w.MaxAge > 0 && job.Spec.Priority == 0 && !job.Aged
}

// Factors returns the factors of priority/multifactor.
func Factors(s *site.Site, p *site.Partition, job *model.Job, standing model.Standing, now model.Time) model.PriorityFactors {
	w, asked := &s.Settings.Weights, &job.Requested
	f := model.PriorityFactors{Standing: standing, Partition: ratio(int64(p.PriorityJobFactor), int64(s.TopJobFactor))}
	if job.Aged {
		f.Age = 1
	} else if job.Eligible != 0 {
		f.Age = ratio(int64(now.Sub(job.Eligible)), int64(w.MaxAge))
	}
	nodes, cpus := int64(len(s.Nodes)), int64(s.CPUs)
	if w.FavorSmall {
		f.JobSize = (ratio(nodes-int64(asked.Nodes), nodes) + ratio(cpus-int64(asked.CPUs), cpus)) / 2
	} else {
		f.JobSize = (ratio(int64(asked.Nodes), nodes) + ratio(int64(asked.CPUs), cpus)) / 2
	}
	for _, tres := range w.TRES {
		f.TRES = append(f.TRES, ratio(asked.Count(tres.Name), p.Total.Count(tres.Name)))
	}
	return f
}

// ratio returns part over whole, kept between 0 and 1.
func ratio(part, whole int64) float64 {
	if whole <= 0 {
		return 0
	}
	return min(max(float64(part)/float64(whole), 0), 1)
}
