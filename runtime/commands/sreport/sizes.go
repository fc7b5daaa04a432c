package sreport

import (
	"fmt"
	"maps"
	"slices"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/model"
)

// printSizes prints a report on job sizes, which has a column for each group of numbers of CPUs.
func (q *query) printSizes(c *cli.Command, r *report, clusters []*usage, resources []string) error {
	if len(resources) > 1 {
		return cli.Fatal("Job report only supports a single --tres type.")
	}
	units, noun := "Time reported in "+q.unit.name, "CPUs"
	if q.countJobs {
		units = "Units are in number of jobs ran"
	}
	if len(q.tres) > 0 {
		units, noun = "TRES type is "+resources[0]+"\n"+units, "TRES"
	}
	starts, titles := q.sizeGroups(r, clusters)
	var lines []*line
	for _, u := range clusters {
		lines = append(lines, q.sizeLines(r, u, resources[0], starts)...)
	}
	name := format.Text(func(l *line) string { return l.account })
	table, err := q.columns(format.Table[*line]{
		{Name: "Cluster", Width: 9, Append: format.Text(func(l *line) string { return l.cluster })},
		{Name: "Account", Width: 9, Append: name}, {Name: "Wckey", Width: 9, Append: name},
	}, r.format)
	if err != nil {
		return err
	}
	add := func(title string, width int, value func([]byte, *line) []byte) {
		table.Columns = append(table.Columns, format.Column[*line]{Field: &field{Name: title, Append: value}, Width: width, Right: true, Suffix: " "})
	}
	wider := 0
	if q.unit.both() {
		wider = 7
	}
	for i, title := range titles {
		add(title+" "+noun, 13+wider, func(b []byte, l *line) []byte { return q.appendSize(b, l.bySize[i], l.used) })
	}
	add("Total Count", 11+wider, func(b []byte, l *line) []byte { return q.appendSize(b, l.used, l.used) })
	add("% of cluster", 12, func(b []byte, l *line) []byte { return unit{percent: true}.append(b, l.used, l.whole) })
	return q.print(c, r, units, &table, lines)
}

func (q *query) appendSize(b []byte, part, whole int64) []byte {
	if q.countJobs {
		return describe.AppendInt(b, part)
	}
	return q.unit.append(b, part, whole)
}

// sizeGroups returns the least size of each column, and its title.
func (q *query) sizeGroups(r *report, clusters []*usage) (starts []int64, titles []string) {
	if q.grouping != nil {
		starts = append([]int64{0}, q.grouping...)
		for i, next := range q.grouping {
			titles = append(titles, fmt.Sprintf("%d-%d", starts[i], next-1))
		}
		return starts, append(titles, fmt.Sprintf(">= %d", starts[len(starts)-1]))
	}
	seen := map[int64]bool{}
	for _, u := range clusters {
		for i := range u.Rows {
			if key := &u.Rows[i].Key; q.sizeLabel(r, u, key) != "" {
				seen[int64(key.Held.CPUs)] = true
			}
		}
	}
	starts = slices.Sorted(maps.Keys(seen))
	for _, size := range starts {
		titles = append(titles, fmt.Sprint(size))
	}
	return starts, titles
}

func (q *query) sizeLines(r *report, u *usage, resource string, starts []int64) (lines []*line) {
	byName, whole := map[string]*line{}, int64(0)
	for i := range u.Rows {
		row := &u.Rows[i]
		name, used := q.sizeLabel(r, u, &row.Key), row.Seconds*row.Key.Held.Count(resource)
		if name == "" {
			continue
		} else if q.countJobs {
			used = row.Jobs
		}
		if byName[name] == nil {
			byName[name] = &line{label: label{account: name}, cluster: u.Cluster.Name, bySize: make([]int64, len(starts))}
		}
		next, _ := slices.BinarySearch(starts, int64(row.Key.Held.CPUs)+1)
		byName[name].bySize[next-1] += used
		byName[name].used += used
		whole += used
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		byName[name].whole, lines = whole, append(lines, byName[name])
	}
	return lines
}

// sizeLabel returns the line that a key counts on, or "" if there is none.
func (q *query) sizeLabel(r *report, u *usage, key *model.UsageKey) string {
	switch account := q.sizeAccount(u, key); {
	case account == "" || r.name == "SizesByAccount":
		return account
	case key.WCKey == "" || r.name == "SizesByWckey":
		return key.WCKey
	default:
		return account + ":" + key.WCKey
	}
}

// sizeAccount returns the nearest account above a key that was asked for, or with AcctAsParent the next one down.
func (q *query) sizeAccount(u *usage, key *model.UsageKey) string {
	if q.flat && allows(q.accounts, key.Account) {
		return key.Account
	} else if q.flat {
		return ""
	}
	path := u.lineage(key.Account)
	for i, account := range slices.Backward(path) {
		switch asked := slices.Contains(q.accounts, account) || len(q.accounts) == 0 && i == 0; {
		case asked && !q.asParent:
			return account
		case asked && i+1 < len(path):
			return path[i+1]
		}
	}
	return ""
}
