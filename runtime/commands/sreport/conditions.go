package sreport

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/history"
	"cluster/runtime/commands/spelling"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

const commonConditions = "Start= End= Clusters= All_Clusters Format="

// query is one report as it was asked for.
type query struct {
	options
	now         time.Time
	from, until model.Time
	formats     []string

	accounts, users, groups, wckeys, partitions, qos []string
	jobs                                             model.JobFilter // its Jobs and Nodes

	top      int
	grouping []int64 // where each group of sizes but the first starts; nil for one group of each size

	tree, group, flat, asParent, countJobs bool
}

// read takes in the conditions of a report.
func (q *query) read(r *report, words []string) error {
	known := strings.Fields(commonConditions + " " + r.conditions)
	for _, word := range words {
		key, value, hasValue := strings.Cut(word, "=")
		i := slices.IndexFunc(known, func(name string) bool {
			name, takesValue := strings.CutSuffix(name, "=")
			return takesValue == hasValue && abbreviates(key, name, 1)
		})
		if i < 0 && !strings.EqualFold(word, "where") {
			return cli.Raw(" Unknown condition: " + word)
		} else if i < 0 {
			continue
		}
		if err := q.set(known[i], value); err != nil {
			return err
		}
	}
	q.roundWindow()
	return nil
}

func (q *query) set(name, value string) (err error) {
	lists := map[string]*[]string{
		"Clusters=": &q.clusters, "Format=": &q.formats, "Accounts=": &q.accounts, "Users=": &q.users, "GID=": &q.groups,
		"WCKeys=": &q.wckeys, "Partitions=": &q.partitions, "QOS=": &q.qos,
	}
	flags := map[string]*bool{
		"All_Clusters": &q.allClusters, "Tree": &q.tree, "Group": &q.group, "FlatView": &q.flat,
		"AcctAsParent": &q.asParent, "PrintJobCount": &q.countJobs,
	}
	switch name {
	case "Start=":
		q.from, err = q.parseTime(value)
	case "End=":
		q.until, err = q.parseTime(value)
	case "TopCount=":
		if q.top, err = strconv.Atoi(value); err != nil || q.top < 1 {
			return errors.New("TopCount must be a number above zero")
		}
	case "Grouping=":
		return q.setGrouping(value)
	case "Nodes=":
		q.jobs.Nodes, err = hostlist.Expand(value)
	case "Jobs=":
		return q.setJobs(value)
	case "Accounts=", "QOS=":
		*lists[name] = append(*lists[name], history.Items(strings.ToLower(value))...)
	default:
		if list := lists[name]; list != nil {
			*list = append(slices.Clip(*list), history.Items(value)...)
		} else {
			*flags[name] = true
		}
	}
	return err
}

func (q *query) parseTime(text string) (model.Time, error) {
	moment, err := spelling.ParsePastTime(text, q.now)
	if err != nil {
		return 0, cli.Raw(err.Error())
	}
	return max(moment, 1), nil // zero would mean the default
}

func (q *query) setJobs(text string) error {
	for _, item := range model.SplitJobRefs(text) {
		ref, err := model.ParseJobRef(item)
		if err != nil {
			return errors.New("Bad job/step specified: " + item) //nolint:staticcheck // Slurm's wording
		}
		q.jobs.Jobs = append(q.jobs.Jobs, ref)
	}
	return nil
}

func (q *query) setGrouping(text string) error {
	if q.grouping = nil; abbreviates(text, "individual", 1) {
		return nil
	}
	for item := range strings.SplitSeq(text, ",") {
		size, err := strconv.ParseInt(item, 10, 64)
		if err != nil || size < 1 {
			return errors.New("Grouping must be individual, or numbers of CPUs such as 50,100") //nolint:staticcheck // a condition's name
		}
		q.grouping = append(q.grouping, size)
	}
	slices.Sort(q.grouping)
	q.grouping = slices.Compact(q.grouping)
	return nil
}

// roundWindow makes the window yesterday by default, and whole hours. Slurm takes the nearest hour. So does
// this, except within the present hour, where that could leave out the jobs that have only just run.
func (q *query) roundWindow() {
	year, month, day := q.now.Date()
	midnight := time.Date(year, month, day, 0, 0, 0, 0, q.now.Location())
	floor := func(t model.Time) model.Time {
		local := t.Std().In(q.now.Location())
		return t - model.Time(60*local.Minute()+local.Second())
	}
	round := func(t, preset model.Time, present model.Duration) model.Time {
		switch hour := floor(t); {
		case t == 0:
			return preset
		case t != hour && hour == floor(model.TimeOf(q.now)):
			return hour.Add(present)
		}
		return floor(t.Add(30*model.Minute + 30))
	}
	q.from = round(q.from, model.TimeOf(midnight.AddDate(0, 0, -1)), 0)
	q.until = max(round(q.until, model.TimeOf(midnight), model.Hour), q.from.Add(model.Hour))
}

// passes applies the conditions that mean the same in all reports.
func (q *query) passes(key *model.UsageKey) bool {
	return allows(q.users, key.Owner.User, key.Owner.UID.String()) && allows(q.groups, key.Owner.Group, key.Owner.GID.String()) &&
		allows(q.wckeys, key.WCKey) && allows(q.partitions, key.Partition) && allows(q.qos, key.QOS)
}

func allows(wanted []string, names ...string) bool {
	return len(wanted) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(wanted, name) })
}
