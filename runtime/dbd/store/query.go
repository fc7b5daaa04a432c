package store

import (
	"slices"
	"strings"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// maxListed is the most values that a query lists. It takes a longer list as the range that it spans.
const maxListed = 1024

// query is SQL under construction. Its text is made only of constants.
type query struct {
	text strings.Builder
	args []any
}

func (q *query) add(text string, args ...any) *query {
	q.text.WriteString(text)
	q.args = append(q.args, args...)
	return q
}

// among adds a test that holds at least for values, of which there are some. The list is padded to one of a
// few lengths, so that its statement can be used again.
func (q *query) among(values []int64) *query {
	if len(values) > maxListed {
		return q.add(` BETWEEN ? AND ?`, slices.Min(values), slices.Max(values))
	}
	length := 1
	for length < len(values) {
		length *= 4
	}
	for i := range length {
		q.args = append(q.args, values[min(i, len(values)-1)])
	}
	return q.add(` IN (?` + strings.Repeat(`, ?`, length-1) + `)`)
}

// amongKeys is among for distinct keys. Where they lie close together, it is quicker to read past the others.
func (q *query) amongKeys(keys []int64) *query {
	if least, most := slices.Min(keys), slices.Max(keys); most-least < 2*int64(len(keys)) {
		return q.add(` BETWEEN ? AND ?`, least, most)
	}
	return q.among(keys)
}

// candidates returns the query for the keys of a cluster's jobs that may pass the request, in order. It
// decides the time, the states, a few names and duplicates. For the rest it only narrows down, where an index helps.
func candidates(request *wire.History, cluster string, now model.Time) *query {
	q := new(query).add(`SELECT id FROM `)
	if len(request.Filter.Jobs) > 0 {
		q.named(request.Filter.Jobs)
	} else {
		q.add(`jobs`)
	}
	q.add(` WHERE `).inWindow(request, cluster, now)
	users := make([]int64, len(request.Filter.Users))
	for i, uid := range request.Filter.Users {
		users[i] = int64(uid)
	}
	if len(request.Filter.Jobs) == 0 && len(users) > 0 {
		q.add(` AND uid`).among(users)
	}
	if names := request.Filter.Names; len(names) > 0 && len(names) <= maxListed {
		q.add(` AND folded_name IN (?` + strings.Repeat(`, ?`, len(names)-1) + `)`)
		for _, name := range names {
			q.args = append(q.args, foldedName(name))
		}
	}
	if !request.Duplicates {
		q.add(` AND NOT EXISTS (SELECT 1 FROM jobs later WHERE later.job_id = jobs.job_id AND later.id > jobs.id AND `)
		q.inWindow(request, cluster, now)
		if len(users) > 0 {
			q.add(` AND uid + 0`).among(users) // the sum keeps the planner to the index on job_id
		}
		q.add(`)`)
	}
	return q.add(` ORDER BY submitted, COALESCE(array_id, job_id), task, id`)
}

func (q *query) inWindow(request *wire.History, cluster string, now model.Time) {
	from, until := int64(min(request.From, never-1)), int64(min(request.Until, never-1))
	if until == 0 && len(request.Filter.Jobs) > 0 {
		until = int64(never - 1) // the controller's clock may be ahead
	} else if until == 0 {
		until = max(int64(now), from)
	}
	q.add(`cluster = ? AND ended >= ? AND `, cluster, from)
	switch {
	case len(request.Filter.States) > 0:
		pending := until
		if request.Until == 0 {
			pending = max(int64(now), from) // a job is not pending before its begin time
		}
		q.inStates(request.Filter.States, from, until, pending)
	case len(request.Filter.Jobs) > 0:
		q.add(`submitted <= ?`, until)
	default:
		q.add(`eligible <= ?`, until)
	}
}

func (q *query) inStates(states []model.JobState, from, until, eligibleBy int64) {
	q.add(`(0 = 1`)
	for state := range model.JobStateCount {
		switch {
		case !slices.Contains(states, state):
		case state == model.Pending:
			q.add(` OR eligible <= ? AND started > ? AND ended > ?`, eligibleBy, from, from)
		case state == model.Running:
			q.add(` OR started <= ?`, until)
		case state == model.Suspended:
			q.add(` OR state = ? AND started <= ?`, int64(state), until)
		default:
			q.add(` OR state = ? AND ended <= ?`, int64(state), until)
		}
	}
	q.add(`)`)
}

// named adds the jobs that refs may mean, in a form that makes both databases start from them.
func (q *query) named(refs []model.JobRef) {
	var whole, arrays, tasks []int64
	for _, ref := range refs {
		if ref.Tasks.Count() == 1 {
			arrays, tasks = append(arrays, int64(ref.ID)), append(tasks, int64(ref.Tasks[0].First))
		} else {
			whole = append(whole, int64(ref.ID))
		}
	}
	q.add(`(`)
	if len(whole) > 0 {
		q.add(`SELECT id AS wanted FROM jobs WHERE job_id`).among(whole).add(` UNION SELECT id FROM jobs WHERE array_id`).among(whole)
	}
	if len(whole) > 0 && len(arrays) > 0 {
		q.add(` UNION `)
	}
	if len(arrays) > 0 {
		q.add(`SELECT id AS wanted FROM jobs WHERE array_id`).among(arrays).add(` AND task`).among(tasks)
	}
	q.add(`) named CROSS JOIN jobs ON id = wanted`)
}
