package sreport

import (
	"cmp"
	"slices"

	"cluster/runtime/model"
)

// label is what a line of a report is about.
type label struct {
	path                       string // sorts the accounts in the order of their tree
	account, login, qos, wckey string
	depth                      int
}

func (a label) compare(b label) int {
	return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.wckey, b.wckey), cmp.Compare(a.login, b.login),
		cmp.Compare(a.account, b.account), cmp.Compare(a.qos, b.qos))
}

// sums holds the use of some resources of one cluster, by label.
type sums struct {
	usage     *usage
	resources []string
	used      map[label][]int64
	order     []label
}

// sum adds each row to the labels that its key is given.
func (u *usage) sum(resources []string, labels func(key *model.UsageKey, add func(label))) *sums {
	s := &sums{usage: u, resources: resources, used: map[label][]int64{}}
	for i := range u.Rows {
		row := &u.Rows[i]
		if !slices.ContainsFunc(resources, func(name string) bool { return row.Seconds*row.Key.Held.Count(name) > 0 }) {
			continue
		}
		labels(&row.Key, func(l label) {
			if s.used[l] == nil {
				s.used[l], s.order = make([]int64, len(resources)), append(s.order, l)
			}
			for r, name := range resources {
				s.used[l][r] += row.Seconds * row.Key.Held.Count(name)
			}
		})
	}
	return s
}

func (s *sums) byLabel() *sums {
	slices.SortFunc(s.order, label.compare)
	return s
}

// byUse puts first those who used most of the first resource.
func (s *sums) byUse() *sums {
	slices.SortFunc(s.order, func(a, b label) int { return cmp.Or(cmp.Compare(s.used[b][0], s.used[a][0]), a.compare(b)) })
	return s
}

func (s *sums) lines() (lines []*line) {
	for _, l := range s.order {
		for r, name := range s.resources {
			lines = append(lines, &line{label: l, cluster: s.usage.Cluster.Name, total: s.usage.total(name), used: s.used[l][r]})
		}
	}
	return lines
}
