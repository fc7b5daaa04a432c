package sreport

import (
	"cmp"
	"slices"
	"strings"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/history"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// usage is all that dbd said of one cluster, less the rows that the conditions rule out.
type usage wire.UsagePart

func (q *query) load(c *cli.Command) (clusters []*usage, err error) {
	request := &wire.ReadUsage{From: q.from, Until: q.until, Clusters: q.clusters, AllClusters: q.allClusters || history.AllClusters(q.clusters)}
	err = client.List(c.Client, request, func(part *wire.UsagePart) error {
		if part.Cluster.Name != "" {
			clusters = append(clusters, (*usage)(part))
		} else if last := len(clusters) - 1; last >= 0 {
			clusters[last].Rows = append(clusters[last].Rows, part.Rows...)
		}
		return nil
	})
	for _, u := range clusters {
		if err == nil && len(q.jobs.Jobs)+len(q.jobs.Nodes) > 0 {
			u.Rows, err = q.loadJobs(c, u.Cluster.Name)
		}
		u.Rows = slices.DeleteFunc(u.Rows, func(row wire.UsageRow) bool { return !q.passes(&row.Key) })
		for i := range u.Rows {
			u.Rows[i].Key.Account = cmp.Or(u.Rows[i].Key.Account, model.RootAccount)
		}
	}
	return clusters, history.Explain(err)
}

// loadJobs makes rows of single jobs, for the conditions that dbd's sums cannot tell apart.
func (q *query) loadJobs(c *cli.Command, cluster string) (rows []wire.UsageRow, err error) {
	request := &wire.History{Filter: q.jobs, From: q.from, Until: q.until, Clusters: []string{cluster}, Duplicates: true}
	err = history.Each(c.Client, request, func(entry *history.Entry) error {
		if run := entry.Job.Run(model.TimeOf(q.now)); run.Started != 0 && run.Touches(q.from, q.until) {
			rows = append(rows, wire.UsageRow{Key: entry.Job.UsageKey(cluster), Jobs: 1, Seconds: int64(run.Within(q.from, q.until))})
		}
		return nil
	})
	return rows, err
}

// lineage returns the accounts from the root down to one. An account that the tree lacks hangs from the root.
func (u *usage) lineage(account string) []string {
	var path []string
	for ; account != "" && account != model.RootAccount && !slices.Contains(path, account); account = u.Parents[account] {
		path = append(path, account)
	}
	path = append(path, model.RootAccount)
	slices.Reverse(path)
	return path
}

func (u *usage) total(tres string) wire.Utilization {
	if i := slices.IndexFunc(u.Totals, func(total wire.Utilization) bool { return total.TRES == tres }); i >= 0 {
		return u.Totals[i]
	}
	return wire.Utilization{TRES: tres}
}

// resources returns the names of what is to be reported, in the clusters' own spelling.
func (q *query) resources(clusters []*usage) (names []string, err error) {
	if len(q.tres) == 0 {
		return []string{"cpu"}, nil
	}
	known := model.BuiltInTRES()
	for _, u := range clusters {
		known = append(known, u.Cluster.TrackedTRES...)
	}
	for _, asked := range q.tres {
		found := false
		for _, name := range known {
			if matches := strings.EqualFold(asked, name) || strings.EqualFold(asked, "all"); matches {
				if found = true; !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
		if !found && len(q.tres) == 1 {
			return nil, cli.Fatal("No valid TRES given")
		} else if !found {
			return nil, cli.Fatal("Invalid TRES given: " + asked)
		}
	}
	return names, nil
}

// nameUsers fills in the full names of the users on lines.
func nameUsers(c *cli.Command, lines []*line) error {
	var request wire.Lookup
	at := map[string]int{}
	for _, l := range lines {
		if _, listed := at[l.login]; !listed && l.login != "" {
			at[l.login], request.Users = len(request.Users), append(request.Users, l.login)
		}
	}
	var names []string
	for some := range slices.Chunk(request.Users, 100) { // the relay gives each request a limited time
		var reply wire.Accounts
		if err := c.Client.Call(&wire.Lookup{Users: some}, &reply); err != nil {
			return err
		}
		names = append(names, reply.Proper...)
	}
	for _, l := range lines {
		if i, listed := at[l.login]; listed && i < len(names) {
			l.proper, _, _ = strings.Cut(names[i], ",")
		}
	}
	return nil
}
