package main

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// The workloads that fill the queue with held jobs, and those that need it full.

func hold() (string, error) { return submit("--hold", "-J", heldName, "--wrap", "true") }

func (c *cluster) holdOneByOne(count int) (time.Duration, error) {
	return median(count, func() error {
		job, err := hold()
		c.held = append(c.held, job)
		return err
	})
}

func (c *cluster) holdAtOnce(count, atOnce int) (time.Duration, error) {
	if count <= 0 {
		return 0, errors.New("the queue is full already; raise -scale")
	}
	jobs := make([]string, count)
	var group errgroup.Group
	group.SetLimit(atOnce)
	start := time.Now()
	for i := range jobs {
		group.Go(func() (err error) {
			jobs[i], err = hold()
			return err
		})
	}
	err := group.Wait()
	c.held = append(c.held, jobs...)
	return time.Since(start) / time.Duration(count), err
}

// fill tops the queue up, in case the workloads that do so were left out.
func (c *cluster) fill(queued int) (err error) {
	if len(c.held) < queued {
		_, err = c.holdAtOnce(queued-len(c.held), 8)
	}
	return err
}

func (c *cluster) withJob(command []string) []string {
	command = slices.Clone(command)
	if i := slices.Index(command, someJob); i >= 0 {
		command[i] = c.held[len(c.held)/2]
	}
	return command
}

func (c *cluster) inQueue(queued, times int, command []string) (time.Duration, error) {
	if err := c.fill(queued); err != nil {
		return 0, err
	}
	return medianOf(times, c.withJob(command)...)
}

func (c *cluster) cancelQueue(queued int) (time.Duration, error) {
	if err := c.fill(queued); err != nil {
		return 0, err
	}
	start := time.Now()
	if _, err := output("scancel", "--name", heldName); err != nil {
		return 0, err
	}
	c.cancelled = true
	return time.Since(start), awaitEmptyQueue()
}

// inHistory times sacct once the queue has been cancelled and accounting has caught up.
func (c *cluster) inHistory(queued, times int, args ...string) (time.Duration, error) {
	if !c.cancelled {
		if _, err := c.cancelQueue(queued); err != nil {
			return 0, err
		}
	}
	if err := awaitHistory(heldName, "CANCELLED", len(c.held)); err != nil {
		return 0, err
	}
	return medianOf(times, c.withJob(sacct(args...))...)
}
