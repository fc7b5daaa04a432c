package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// sacct returns a command that lists jobs that have ended, also before midnight. Without the states, Slurm
// would leave out jobs that were never eligible.
func sacct(args ...string) []string {
	return append([]string{"sacct", "-S", "now-1days", "-E", "now", "-s", "CD,CA,F,TO,NF,OOM"}, args...)
}

func output(command ...string) (string, error) {
	process := exec.Command(command[0], command[1:]...)
	process.Stderr = os.Stderr
	text, err := process.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	return string(text), nil
}

func submit(args ...string) (job string, err error) {
	job, err = output(append([]string{"sbatch", "--parsable", "-o", os.DevNull}, args...)...)
	return strings.TrimSpace(job), err
}

// median times an action repeatedly.
func median(times int, action func() error) (time.Duration, error) {
	samples := make([]time.Duration, times)
	for i := range samples {
		start := time.Now()
		if err := action(); err != nil {
			return 0, err
		}
		samples[i] = time.Since(start)
	}
	slices.Sort(samples)
	return samples[times/2], nil
}

func medianOf(times int, command ...string) (time.Duration, error) {
	return median(times, func() error {
		_, err := output(command...)
		return err
	})
}

// await polls a command until its output is accepted. The pause is a fiftieth of the time so far, which bounds
// both the error in a timing and the load that polling adds.
func await(accept func(string) bool, command ...string) error {
	const limit = 10 * time.Minute
	for start := time.Now(); time.Since(start) < limit; time.Sleep(time.Millisecond + time.Since(start)/50) {
		if text, err := output(command...); err != nil || accept(text) {
			return err
		}
	}
	return fmt.Errorf("still waiting after %v on: %s", limit, strings.Join(command, " "))
}

func awaitOutput(want string, command ...string) error {
	return await(func(text string) bool { return text == want }, command...)
}

func awaitEmptyQueue() error { return awaitOutput("", "squeue", "-h", "-o", "%i") }

// awaitHistory waits until accounting has the end of count jobs of one name, and checks that all ended in state.
func awaitHistory(name, state string, count int) error {
	var states string
	err := await(func(text string) bool {
		states = text
		return strings.Count(text, "\n") >= count
	}, sacct("-nXP", "--name", name, "-o", "State")...)
	if got := strings.Count(states, state); err == nil && got != count {
		return fmt.Errorf("%d jobs ended as %s, not %d", got, state, count)
	}
	return err
}
