// Command schedbench runs one saturated, mixed workload through the real state machine and scheduler on a
// virtual clock, under three ways of scheduling, and prints the utilisation and waiting times of each.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"cluster/runtime/controller/scheduler"
	"cluster/runtime/controller/state"
	"cluster/runtime/controller/statetest"
	"cluster/runtime/model"
)

// method is a way of scheduling: how far a pass looks after each event, and on each cycle if there is one.
type method struct {
	name       string
	eventDepth int
	cycle      model.Duration
	cycleDepth int
}

func main() {
	count := flag.Int("jobs", 50_000, "how many jobs to submit")
	seed := flag.Uint64("seed", 1, "which workload to draw")
	flag.Parse()
	jobs := workload(*count, *seed)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%d jobs, simulated\tCPUs in use\tMean wait\tMedian\t99th percentile\tMean of wide jobs\tPasses\tPer pass\n", len(jobs))
	for _, m := range []method{
		{name: "backfill on events", eventDepth: scheduler.DefaultDepth},
		{name: "backfill each 30 s, depth 500", cycle: 30, cycleDepth: 500},
		{name: "first in, first out"},
	} {
		s, err := simulate(jobs, m)
		if err != nil {
			log.Fatal(err)
		}
		slices.Sort(s.waits)
		fmt.Fprintf(table, "%s\t%.1f%%\t%v\t%v\t%v\t%v\t%d\t%v\n", m.name, 100*s.utilisation(), mean(s.waits),
			s.waits[len(s.waits)/2], s.waits[len(s.waits)*99/100], mean(s.wideWaits),
			s.passes, (s.inPasses / time.Duration(s.passes)).Round(time.Microsecond))
	}
	table.Flush()
}

func mean(waits []model.Duration) (sum model.Duration) {
	for _, wait := range waits {
		sum += wait
	}
	return sum / model.Duration(max(len(waits), 1))
}

type simulation struct {
	*statetest.Cluster
	lastArrival model.Time
	submitted   map[model.JobID]*job
	running     []ending // the first to end comes last

	cpuSeconds int64 // until the last arrival; after it the cluster only drains
	waits      []model.Duration
	wideWaits  []model.Duration
	passes     int
	inPasses   time.Duration
}

type ending struct {
	at model.Time
	id model.JobID
}

func (s *simulation) utilisation() float64 {
	return float64(s.cpuSeconds) / float64(s.lastArrival.Sub(statetest.Epoch)) / float64(s.View.Site.CPUs)
}

func simulate(jobs []job, m method) (*simulation, error) {
	c, err := statetest.New(conf, "")
	if err != nil {
		return nil, err
	}
	s := &simulation{Cluster: c, lastArrival: jobs[len(jobs)-1].arrival, submitted: map[model.JobID]*job{}}
	nextCycle := c.Now
	for len(jobs) > 0 || len(s.running) > 0 {
		next := s.nextEvent(jobs)
		if m.cycle > 0 && nextCycle < next { // the cycles after it would find nothing changed
			s.Advance(nextCycle.Sub(s.Now))
			s.schedule(m.cycleDepth)
			nextCycle = nextCycle.Add(m.cycle)
			next = s.nextEvent(jobs)
		}
		s.Advance(next.Sub(s.Now))
		for n := len(s.running); n > 0 && s.running[n-1].at <= s.Now; n-- {
			s.Exit(s.View.Job(s.running[n-1].id), 0)
			s.running = s.running[:n-1]
		}
		for ; len(jobs) > 0 && jobs[0].arrival <= s.Now; jobs = jobs[1:] {
			id, err := s.Submit(jobs[0].user, jobs[0].spec)
			if err != nil {
				return nil, err
			}
			s.submitted[id] = &jobs[0]
		}
		s.schedule(m.eventDepth)
		for m.cycle > 0 && nextCycle < s.Now {
			nextCycle = nextCycle.Add(m.cycle)
		}
		s.Apply(&state.Command{TrimOutbox: &state.TrimOutbox{Through: 1 << 62}})
		s.Log = nil
	}
	if len(s.submitted) > 0 {
		return nil, fmt.Errorf("%s: %d jobs never started", m.name, len(s.submitted))
	}
	return s, nil
}

func (s *simulation) nextEvent(jobs []job) model.Time {
	next := s.Now.Add(model.Unlimited)
	if len(jobs) > 0 {
		next = jobs[0].arrival
	}
	if n := len(s.running); n > 0 {
		next = min(next, s.running[n-1].at)
	}
	return next
}

// schedule runs passes until one starts nothing, as the controller does.
func (s *simulation) schedule(depth int) {
	for {
		in, began := s.Input(), time.Now()
		in.Depth = depth
		plan := scheduler.Run(in)
		s.passes, s.inPasses = s.passes+1, s.inPasses+time.Since(began)
		if plan.Empty() {
			return
		}
		s.Apply(&state.Command{Start: &plan.Start})
		for _, decision := range plan.Decisions {
			s.started(&decision)
		}
	}
}

func (s *simulation) started(decision *state.Decision) {
	job := s.submitted[decision.Job]
	delete(s.submitted, decision.Job)
	end := ending{at: s.Now.Add(job.runs), id: decision.Job}
	i, _ := slices.BinarySearchFunc(s.running, end, func(a, b ending) int { return cmp.Compare(b.at, a.at) })
	s.running = slices.Insert(s.running, i, end)
	s.cpuSeconds += int64(model.TotalOf(decision.Shares).CPUs) * int64(max(min(end.at, s.lastArrival).Sub(s.Now), 0))
	s.waits = append(s.waits, s.Now.Sub(job.arrival))
	if job.spec.Resources.MinNodes >= wideNodes {
		s.wideWaits = append(s.wideWaits, s.Now.Sub(job.arrival))
	}
}
