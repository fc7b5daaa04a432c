package store

import (
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// timeline spreads a window over the hours of the clock. Slurm defines planned time by them: it is the time
// unused in an hour that jobs waiting in that hour could have filled.
type timeline struct {
	from, until model.Time
	names       []string

	allocated, wanted series
}

// series holds a level of each resource over time, by hour and then resource. A change of level adds to
// its own hour what is left of that hour, and to slope what each later hour gains.
type series struct{ area, slope []float64 }

func newTimeline(from, until model.Time, names []string) *timeline {
	t := &timeline{from: from, until: max(until, from), names: names}
	t.allocated, t.wanted = t.newSeries(), t.newSeries()
	return t
}

func (t *timeline) hourOf(at model.Time) int { return int(at/3600 - t.from/3600) }

func (t *timeline) newSeries() series {
	size := (t.hourOf(t.until) + 1) * len(t.names)
	return series{make([]float64, size), make([]float64, size)}
}

func (t *timeline) add(s series, amounts []int64, times float64, from, until model.Time) {
	if from, until = max(from, t.from), min(until, t.until); from >= until {
		return
	}
	first, last := t.hourOf(from)*len(amounts), t.hourOf(until)*len(amounts)
	for i, amount := range amounts {
		level := float64(amount) * times
		s.area[first+i] += level * float64(3600-from%3600)
		s.area[last+i] -= level * float64(3600-until%3600)
		s.slope[first+i] += level
		s.slope[last+i] -= level
	}
}

// settle makes area the whole of each hour.
func (t *timeline) settle(s series) []float64 {
	for i, width := len(t.names), len(t.names); i < len(s.area); i++ {
		s.area[i] += 3600 * s.slope[i-width]
		s.slope[i] += s.slope[i-width]
	}
	return s.area
}

func (t *timeline) wait(amounts []int64, tasks int64, from, until model.Time) {
	t.add(t.wanted, amounts, float64(tasks), from, until)
}

func (t *timeline) run(amounts []int64, run model.Run) {
	if length := run.Stopped.Sub(run.Started); length > 0 {
		t.add(t.allocated, amounts, max(1-float64(run.Paused)/float64(length), 0), run.Started, run.Stopped)
	}
}

// utilization takes the allocated time from rows, so that all reports agree to the second.
func (t *timeline) utilization(capacities []model.Capacity, rows []wire.UsageRow) []wire.Utilization {
	totals, usable := make([]wire.Utilization, len(t.names)), t.newSeries()
	for c := range capacities {
		from, until := max(capacities[c].Since, t.from), t.until
		if c+1 < len(capacities) {
			until = min(until, capacities[c+1].Since)
		}
		all, down := amountsOf(&capacities[c].Total, t.names), amountsOf(&capacities[c].Down, t.names)
		t.add(usable, all, 1, from, until)
		t.add(usable, down, -1, from, until)
		for i, length := 0, max(int64(until.Sub(from)), 0); i < len(totals); i++ {
			totals[i].Count = all[i]
			totals[i].Reported += all[i] * length
			totals[i].Down += down[i] * length
		}
	}
	offered, allocated, wanted := t.settle(usable), t.settle(t.allocated), t.settle(t.wanted)
	for i, name := range t.names {
		total := &totals[i]
		total.TRES = name
		for r := range rows {
			total.Allocated += rows[r].Key.Held.Count(name) * rows[r].Seconds
		}
		var planned, waited float64
		for at := i; at < len(wanted); at += len(t.names) {
			planned += min(wanted[at], max(offered[at]-allocated[at], 0))
			waited += wanted[at]
		}
		unused := max(total.Reported-total.Down-total.Allocated, 0)
		total.Planned = min(int64(planned+0.5), unused)
		total.Idle, total.Overcommitted = unused-total.Planned, int64(min(waited+0.5, 1<<62))-total.Planned
	}
	return totals
}
