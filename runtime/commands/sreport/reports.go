package sreport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/format"
	"cluster/runtime/model"
)

// report is one of the kinds of report.
type report struct {
	family, name string
	alias        string
	title        string
	conditions   string
	format       string
	// lines makes the lines of one cluster. It is nil for the reports on job sizes.
	lines func(q *query, u *usage, resources []string) []*line
}

func reports() []report {
	const sizes = "Accounts= Users= GID= Grouping= Partitions= WCKeys= Jobs= Nodes= FlatView AcctAsParent PrintJobCount"
	return []report{
		// Slurm 24.11 shows Planned twice, the first time in the place of PlannedDown.
		{"cluster", "Utilization", "", "Cluster Utilization", "", "Cluster,TRESName,Allocated,Down,Planned,Idle,Planned,Reported", utilization},
		{"cluster", "AccountUtilizationByUser", "AU", "Cluster/Account/User Utilization", "Accounts= Users= QOS= Tree",
			"Cluster,Account,Login,Proper,TRESName,Used,Energy", accountsByUser},
		{"cluster", "AccountUtilizationByQOS", "AQ", "Cluster/Account/QOS Utilization", "Accounts= Users= QOS= Tree",
			"Cluster,Account,QOS,TRESName,Used,Energy", accountsByQOS},
		{"cluster", "UserUtilizationByAccount", "UA", "Cluster/User/Account Utilization", "Accounts= Users= QOS=",
			"Cluster,Login,Proper,Account,TRESName,Used,Energy", usersByAccount},
		{"cluster", "UserUtilizationByWckey", "UW", "Cluster/User/WCKey Utilization", "Users= WCKeys=",
			"Cluster,Login,Proper,WCKey,TRESName,Used", usersByWCKey},
		{"cluster", "WCKeyUtilizationByUser", "WU", "Cluster/WCKey/User Utilization", "Users= WCKeys=",
			"Cluster,WCKey,Login,Proper,TRESName,Used", wckeysByUser},
		{"job", "SizesByAccount", "", "Job Sizes", sizes, "Cluster,Account", nil},
		{"job", "SizesByAccountAndWcKey", "", "Job Sizes", sizes, "Cluster,Account%-20", nil},
		{"job", "SizesByWckey", "", "Job Sizes by Wckey", sizes, "Cluster,Wckey", nil},
		{"user", "TopUsage", "", "Top %d Users", "Accounts= Users= Group TopCount=", "Cluster,Login,Proper,Account,TRESName,Used,Energy", topUsers},
	}
}

func findReport(family, name string) (*report, error) {
	var names []string
	for _, r := range reports() {
		if !abbreviates(family, r.family, 1) {
			continue
		} else if abbreviates(name, r.name, 1) || name != "" && strings.EqualFold(name, r.alias) {
			return &r, nil
		}
		family, names = r.family, append(names, `"`+r.name+`"`)
	}
	return nil, cli.Raw(fmt.Sprintf("Not valid report %s\nValid %s reports are, %s", name, family, strings.Join(names, ", ")))
}

// report prints the report that words ask for: a family, a name and conditions.
func (o *options) report(c *cli.Command, words []string, now time.Time) error {
	r, err := findReport(words[0], words[1])
	if err != nil {
		return err
	}
	q := &query{options: *o, now: now, top: 10, grouping: []int64{50, 250, 500, 1000}}
	if err := q.read(r, words[2:]); err != nil {
		return err
	}
	clusters, err := q.load(c)
	if err != nil {
		return err
	}
	resources, err := q.resources(clusters)
	if err != nil {
		return err
	} else if r.lines == nil {
		return q.printSizes(c, r, clusters, resources)
	}
	var lines []*line
	for _, u := range clusters {
		lines = append(lines, r.lines(q, u, resources)...)
	}
	if err := nameUsers(c, lines); err != nil {
		return err
	}
	preset, what := strings.Replace(r.format, "TRESName,", "", 1), "CPU "
	if len(q.tres) > 0 {
		preset, what = strings.TrimSuffix(r.format, ",Energy"), "TRES "
	}
	if q.unit.seconds == 0 {
		what = ""
	}
	table, err := q.columns(q.fields(lines), preset)
	if err != nil {
		return err
	}
	return q.print(c, r, "Usage reported in "+what+q.unit.name, &table, lines)
}

func (q *query) columns(fields format.Table[*line], preset string) (format.Report[*line], error) {
	table, err := fields.ParseReport(cmp.Or(strings.Join(q.formats, ","), preset))
	if unknown, ok := err.(format.FieldError); ok { //nolint:errorlint // it is returned bare
		err = cli.Raw(" Unknown field '" + string(unknown) + "'")
	}
	table.Parsable = q.parsable
	return table, err
}

func (q *query) print(c *cli.Command, r *report, units string, table *format.Report[*line], lines []*line) error {
	out := format.NewPrinter(c.Stdout, table)
	if !q.noHeader {
		const layout = "2006-01-02T15:04:05"
		title := strings.Replace(r.title, "%d", fmt.Sprint(q.top), 1) + " " + q.from.Std().Format(layout) + " - " + (q.until - 1).Std().Format(layout)
		if r.name != "Utilization" {
			title += fmt.Sprintf(" (%d secs)", int64(q.until.Sub(q.from)))
		}
		rule := strings.Repeat("-", 80) + "\n"
		out.Text(rule + title + "\n" + units + "\n" + rule)
		out.Header()
	}
	for _, l := range lines {
		out.Row(l)
	}
	return out.Flush()
}

// utilization leaves out the resources that a cluster has no stock of.
func utilization(q *query, u *usage, resources []string) (lines []*line) {
	for _, name := range resources {
		if total := u.total(name); total.Count > 0 || total.Reported > 0 {
			whole := max(total.Count*int64(q.until.Sub(q.from)), total.Reported)
			lines = append(lines, &line{cluster: u.Cluster.Name, total: total, whole: whole})
		}
	}
	return lines
}

func accountsByUser(q *query, u *usage, resources []string) []*line {
	return u.sum(resources, func(key *model.UsageKey, add func(label)) {
		for _, account := range q.accountsOf(u, key) {
			if len(q.users) == 0 {
				add(account)
			}
			if account.account == key.Account {
				account.login, account.depth = key.Owner.User, account.depth+1
				add(account)
			}
		}
	}).byLabel().lines()
}

func accountsByQOS(q *query, u *usage, resources []string) []*line {
	return u.sum(resources, func(key *model.UsageKey, add func(label)) {
		for _, account := range q.accountsOf(u, key) {
			account.qos = key.QOS
			add(account)
		}
	}).byLabel().lines()
}

// accountsOf returns the accounts that a key counts for: its own and those above, up to one that was asked for.
func (q *query) accountsOf(u *usage, key *model.UsageKey) (labels []label) {
	path := u.lineage(key.Account)
	for i, account := range path {
		if len(labels) > 0 || allows(q.accounts, account) {
			labels = append(labels, label{path: strings.Join(path[:i+1], "\x00"), account: account, depth: len(labels)})
		}
	}
	return labels
}

func usersByAccount(q *query, u *usage, resources []string) []*line {
	return q.sumUsers(u, resources).byUse().lines()
}

func (q *query) sumUsers(u *usage, resources []string) *sums {
	return u.sum(resources, func(key *model.UsageKey, add func(label)) {
		if allows(q.accounts, u.lineage(key.Account)...) {
			add(label{account: key.Account, login: key.Owner.User})
		}
	})
}

func topUsers(q *query, u *usage, resources []string) []*line {
	all := q.sumUsers(u, resources).byUse()
	if q.group {
		accounts := map[string][]string{}
		for _, l := range all.order {
			accounts[l.login] = append(accounts[l.login], l.account)
		}
		all = u.sum(resources, func(key *model.UsageKey, add func(label)) {
			if own := accounts[key.Owner.User]; slices.Contains(own, key.Account) {
				add(label{account: strings.Join(own, ", "), login: key.Owner.User})
			}
		}).byUse()
	}
	all.order = all.order[:min(q.top, len(all.order))]
	return all.lines()
}

func usersByWCKey(_ *query, u *usage, resources []string) []*line {
	return u.sum(resources, func(key *model.UsageKey, add func(label)) {
		if key.WCKey != "" {
			add(label{wckey: key.WCKey, login: key.Owner.User})
		}
	}).byUse().lines()
}

func wckeysByUser(_ *query, u *usage, resources []string) []*line {
	return u.sum(resources, func(key *model.UsageKey, add func(label)) {
		if key.WCKey != "" {
			add(label{wckey: key.WCKey})
			add(label{wckey: key.WCKey, login: key.Owner.User})
		}
	}).byLabel().lines()
}
