package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A workload is one row of the table.
type workload struct {
	name string
	goal float64 // how many times as fast as Slurm we want to be
	run  func(*cluster) (time.Duration, error)
}

// workloads lists the rows in the order that they run: those that need an empty queue come first.
func workloads(scale float64) []workload {
	size := func(n float64) int { return max(int(n*scale), 1) }
	tasks, jobs, links, queued, megabytes := size(1000), size(450), size(10), size(9000), size(100)
	inQueue := func(times int, command ...string) func(*cluster) (time.Duration, error) {
		return func(c *cluster) (time.Duration, error) { return c.inQueue(queued, times, command) }
	}
	ofQueue := fmt.Sprintf(" %d jobs", queued)
	return []workload{
		{"srun true", 4, repeat(size(50), "srun", "true")},
		{"srun -N4 -n16 true", 8, repeat(size(20), "srun", "-N4", "-n16", "true")},
		{"step inside an allocation", 4, func(c *cluster) (time.Duration, error) { return c.steps(size(50)) }},
		{"srun output, per MB", 4, func(*cluster) (time.Duration, error) { return srunOutput(megabytes) }},
		{fmt.Sprintf("array of %d, per task", tasks), 8, func(c *cluster) (time.Duration, error) { return c.array(tasks) }},
		{fmt.Sprintf("%d separate jobs, per job", jobs), 5, func(c *cluster) (time.Duration, error) { return c.jobs(jobs, false) }},
		{"afterok chain, per link", 50, func(c *cluster) (time.Duration, error) { return c.jobs(links, true) }},
		{"sbatch --hold", 2, func(c *cluster) (time.Duration, error) { return c.holdOneByOne(size(500)) }},
		{"sbatch --hold, eight at once, per job", 2, func(c *cluster) (time.Duration, error) { return c.holdAtOnce(queued-len(c.held), 8) }},
		{"squeue -j, among" + ofQueue, 2, inQueue(size(200), "squeue", "-j", someJob)},
		{"sinfo, with" + ofQueue, 2, inQueue(size(200), "sinfo")},
		{"scontrol show job, among" + ofQueue, 2, inQueue(size(200), "scontrol", "show", "job", someJob)},
		{"squeue of" + ofQueue, 4, inQueue(size(10), "squeue")},
		{"scancel of" + ofQueue, 25, func(c *cluster) (time.Duration, error) { return c.cancelQueue(queued) }},
		{"sacct of" + ofQueue, 3, func(c *cluster) (time.Duration, error) { return c.inHistory(queued, size(10), "--name", heldName) }},
		{"sacct -j, among" + ofQueue, 1.5, func(c *cluster) (time.Duration, error) { return c.inHistory(queued, size(200), "-j", someJob) }},
	}
}

const (
	// heldName is the name of the jobs that fill the queue.
	heldName = "held"
	// someJob stands, in a command, for the ID of one of those jobs.
	someJob = "JOB"
)

// cluster is what the workloads know of the cluster that they run in.
type cluster struct {
	held      []string // the IDs of the jobs that fill the queue
	cancelled bool     // those jobs are history
}

func repeat(times int, command ...string) func(*cluster) (time.Duration, error) {
	return func(*cluster) (time.Duration, error) { return medianOf(times, command...) }
}

func (c *cluster) steps(times int) (time.Duration, error) {
	job, err := submit("--wrap", "exec sleep 600")
	if err != nil {
		return 0, err
	}
	if err := awaitOutput("RUNNING\n", "squeue", "-h", "-j", job, "-o", "%T"); err != nil {
		return 0, err
	}
	each, err := medianOf(times, "srun", "--jobid", job, "true")
	if err != nil {
		return 0, err
	}
	if _, err := output("scancel", job); err != nil {
		return 0, err
	}
	return each, awaitEmptyQueue()
}

func srunOutput(megabytes int) (time.Duration, error) {
	const line = 100
	size := megabytes * 1_000_000
	start := time.Now()
	got, err := output("sh", "-c", fmt.Sprintf(`srun sh -c 'yes %s | head -c %d' | wc -c`, strings.Repeat("x", line-1), size))
	if err == nil && strings.TrimSpace(got) != strconv.Itoa(size) {
		err = fmt.Errorf("%s bytes came, not %d", strings.TrimSpace(got), size)
	}
	return time.Since(start) / time.Duration(megabytes), err
}

func (c *cluster) array(tasks int) (time.Duration, error) {
	return untilCompleted("array", tasks, func() error {
		_, err := submit("-J", "array", "--array", "1-"+strconv.Itoa(tasks), "--wrap", "true")
		return err
	})
}

// jobs submits jobs one after another. In a chain, each waits for the success of the one before.
func (c *cluster) jobs(count int, chain bool) (time.Duration, error) {
	name := "separate"
	if chain {
		name = "chain"
	}
	return untilCompleted(name, count, func() (err error) {
		var last string
		for i := 0; i < count && err == nil; i++ {
			args := []string{"-J", name, "--wrap", "true"}
			if chain && i > 0 {
				args = append(args, "-d", "afterok:"+last)
			}
			last, err = submit(args...)
		}
		return err
	})
}

// untilCompleted times count jobs from their submission until the queue is empty, and then checks that all succeeded.
func untilCompleted(name string, count int, submitAll func() error) (time.Duration, error) {
	if err := awaitEmptyQueue(); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := submitAll(); err != nil {
		return 0, err
	}
	if err := awaitEmptyQueue(); err != nil {
		return 0, err
	}
	return time.Since(start) / time.Duration(count), awaitHistory(name, "COMPLETED", count)
}
