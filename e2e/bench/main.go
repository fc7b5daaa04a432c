// Bench times the commands on a local cluster and on real Slurm, and prints the ratios. Run it from the top
// of the repository, as `make bench` does. Slurm needs root; without root it is left out.
//
// It runs itself inside each cluster, so both get the same workloads from the same driver.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"
)

// timings holds the time for each unit of a workload, by its name.
type timings map[string]time.Duration

func main() {
	only := flag.String("only", "", "run only the workloads whose names match this `regexp`")
	scale := flag.Float64("scale", 1, "multiply the size of every workload by this `factor`")
	withSlurm := flag.Bool("slurm", os.Geteuid() == 0, "also run on real Slurm")
	report := flag.String("report", "", "run on the cluster whose commands are on PATH, and write the timings to `file`")
	flag.Parse()
	chosen, err := choose(*only, *scale)
	switch {
	case err != nil:
	case *report != "":
		err = measure(chosen, *report)
	default:
		err = compare(chosen, *withSlurm)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func choose(only string, scale float64) ([]workload, error) {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(workloads(scale), func(w workload) bool { return !pattern.MatchString(w.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no workload matches %q", only)
	}
	return chosen, nil
}

// measure runs inside a cluster.
func measure(chosen []workload, report string) error {
	if err := os.Chdir(filepath.Dir(report)); err != nil {
		return err
	}
	c, result := &cluster{}, timings{}
	for _, w := range chosen {
		var err error
		if result[w.name], err = w.run(c); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return os.WriteFile(report, data, 0o644)
}

// measureIn runs this program, with the same options, in the cluster that launcher starts.
func measureIn(launcher ...string) (result timings, err error) {
	fmt.Fprintln(os.Stderr, "measuring with", launcher[0])
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "bench.")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	report := filepath.Join(dir, "timings.json")
	command := exec.Command(launcher[0], slices.Concat(launcher[1:], []string{"--conf", "e2e/bench/slurm.conf", "--", self, "-report", report}, os.Args[1:])...)
	command.Stdout, command.Stderr = os.Stderr, os.Stderr
	if err := command.Run(); err != nil {
		return nil, fmt.Errorf("%s: %w", launcher[0], err)
	}
	data, err := os.ReadFile(report)
	if err != nil {
		return nil, err
	}
	return result, json.Unmarshal(data, &result)
}

func compare(chosen []workload, withSlurm bool) error {
	ours, err := measureIn("bin/cluster", "local")
	if err != nil {
		return err
	}
	var slurm timings
	if withSlurm {
		if slurm, err = measureIn("e2e/reference/with-slurm"); err != nil {
			return err
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Workload (%d cores, %s)\tcluster\tSlurm\tRatio\tGoal\n", runtime.NumCPU(), runtime.GOARCH)
	for _, w := range chosen {
		theirs, ratio := "-", "-"
		if withSlurm {
			theirs, ratio = milliseconds(slurm[w.name]), fmt.Sprintf("%.1fx", slurm[w.name].Seconds()/ours[w.name].Seconds())
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%gx\n", w.name, milliseconds(ours[w.name]), theirs, ratio, w.goal)
	}
	return table.Flush()
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
