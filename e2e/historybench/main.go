// Historybench times sacct and sreport on a local cluster with a year of history. Run it from the top of the
// repository, as `make bench-history` does. At full scale it needs about 5 GB in the temporary folder.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"cluster/runtime/local"
)

func main() {
	scale := flag.Float64("scale", 1, "multiply the 5 million jobs by this `factor`")
	inside := flag.String("inside", "", "measure the running cluster that lives in `folder`")
	flag.Parse()
	jobs := max(int(5e6**scale), 100*users)
	var err error
	if *inside != "" {
		err = measure(local.Dir(*inside), jobs)
	} else {
		err = prepare(jobs)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "historybench:", err)
		os.Exit(1)
	}
}

func prepare(jobs int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "historybench.")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	inCluster := func(command ...string) error {
		process := exec.Command("bin/cluster", append([]string{"local", "--dir", dir, "--"}, command...)...)
		process.Stdout, process.Stderr = os.Stdout, os.Stderr
		return process.Run()
	}
	if err := inCluster("true"); err != nil { // which makes the folder a cluster's
		return err
	}
	start := time.Now()
	if err := fill(context.Background(), local.Dir(dir).Head().DbdState(), jobs); err != nil {
		return err
	}
	fmt.Printf("Stored %d jobs of %d users, each with a step, in %.0f s\n", jobs, users, time.Since(start).Seconds())
	return inCluster(slices.Concat([]string{self, "-inside", dir}, os.Args[1:])...)
}

func measure(dir local.Dir, jobs int) error {
	day := func(n int) string { return yearStart().AddDate(0, 0, n).Format(time.DateOnly) }
	me := strconv.Itoa(os.Getuid())
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Query\tLines\tMedian\tGoal\tPeak memory of the command\tof dbd so far")
	for _, q := range []struct {
		name, goal string
		times      int
		command    string
	}{
		{"sacct, one job", "50 ms", 51, "sacct -n -j " + strconv.Itoa(jobs/2)},
		{"sacct, one user's last week", "50 ms", 21, "sacct -n -u " + me + " -S " + day(358) + " -E " + day(365)},
		{"sacct, one user's first week", "50 ms", 21, "sacct -n -u " + me + " -S " + day(0) + " -E " + day(7)},
		{"sreport, top users of the last week", "-", 3, "sreport -n user top start=" + day(358) + " end=" + day(365)},
		{"sreport, utilization of the year", "-", 1, "sreport -n cluster utilization start=" + day(0) + " end=" + day(365)},
		{"sacct, everything", "-", 1, "sacct -n -a -S " + day(0)},
	} {
		times := make([]time.Duration, q.times)
		var last result
		for i := range times {
			if err := last.run(strings.Fields(q.command)); err != nil {
				return err
			}
			times[i] = last.took
		}
		slices.Sort(times)
		peak, err := peakOfDbd(dir)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%d\t%.1f ms\t%s\t%d MiB\t%d MiB\n", q.name, last.lines, times[q.times/2].Seconds()*1000, q.goal, last.peakKiB>>10, peak>>10)
	}
	return table.Flush()
}

// result is one run of a command, whose output it counts.
type result struct {
	lines   int
	took    time.Duration
	peakKiB int64
}

func (r *result) Write(p []byte) (int, error) {
	r.lines += bytes.Count(p, []byte{'\n'})
	return len(p), nil
}

func (r *result) run(command []string) error {
	process := exec.Command(command[0], command[1:]...)
	r.lines, process.Stdout, process.Stderr = 0, r, os.Stderr
	start := time.Now()
	if err := process.Run(); err != nil {
		return fmt.Errorf("%s: %w", command, err)
	} else if r.lines == 0 {
		return fmt.Errorf("%s found nothing", command)
	}
	r.took, r.peakKiB = time.Since(start), process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	return nil
}

func peakOfDbd(dir local.Dir) (kibibytes int, err error) {
	pid, err := os.ReadFile(dir.PidFile("dbd"))
	if err != nil {
		return 0, err
	}
	status, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/status")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
}
