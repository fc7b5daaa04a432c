// Package seff is the command that tells how much of its CPUs and memory a job used.
package seff

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/history"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func table() *getopt.Table[wire.History] {
	return &getopt.Table[wire.History]{Options: []getopt.Option[wire.History]{
		{Short: 'M', Long: "cluster", Arg: "NAME", Help: "the job's cluster, among those in the database",
			Set: func(request *wire.History, name string) error { request.Clusters = []string{name}; return nil }},
		{Short: 'd', Refused: "use sacct --long for the figures behind the report"},
		{Short: 'h', Long: "help", Show: getopt.ShowHelp},
		{Short: 'V', Long: "version", Show: getopt.ShowVersion},
	}}
}

// Main runs seff.
func Main(c *cli.Command) int { return c.Exit(run(c)) }

// Manual describes seff's options.
func Manual() cli.Manual { return cli.Manual{Options: table().Describe()} }

func run(c *cli.Command) error {
	request := &wire.History{Steps: true}
	operands, err := cli.Parse(c, table(), request)
	if err != nil {
		return err
	} else if len(operands) != 1 {
		return errors.New("name one job, as in: seff 1234, or seff 1234_5 for a task of an array")
	}
	ref, err := model.ParseJobRef(operands[0])
	if err != nil || ref.Step != nil || ref.Tasks.Count() > 1 {
		return fmt.Errorf("%q is not the ID of one job", operands[0])
	}
	request.Filter.Jobs = []model.JobRef{ref}
	var text string
	err = history.Each(c.Client, request, func(entry *history.Entry) error {
		if len(ref.Tasks) > 0 || entry.Job.ID == ref.ID { // not the other tasks of an array
			text = report(entry, model.TimeOf(time.Now()))
		}
		return nil
	})
	if err != nil {
		return err
	} else if text == "" {
		return cli.WithStatus(2, cli.Raw("Job not found."))
	}
	_, err = io.WriteString(c.Stdout, text)
	return err
}

func report(entry *history.Entry, now model.Time) string {
	var b strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	job := &entry.Job
	say("Job ID: %s", job.ID)
	if job.Array != nil {
		say("Array Job ID: %s", job.ShownID())
	}
	say("Cluster: %s\nUser/Group: %s/%s", entry.Cluster.Name, job.Owner.User, job.Owner.Group)
	if job.Ended == 0 {
		say("State: %s", job.State)
	} else {
		say("State: %s (exit code %d)", job.State, history.Exit(job).Code)
	}
	held := job.UsageKey("").Held
	nodes, cores := max(held.Nodes, 1), max(held.CPUs, 1)
	if cores == 1 {
		say("Cores: 1")
	} else {
		say("Nodes: %d\nCores per node: %.4g", nodes, float64(cores)/float64(nodes))
	}
	if job.Started == 0 {
		say("Efficiency not available for jobs in the %s state.", job.State)
		return b.String()
	}
	usage, wall := entry.Usage(), job.Run(now).Within(job.Started, cmp.Or(job.Ended, now))
	busy, coreWall := float64(usage.UserMicros+usage.SystemMicros)/1e6, wall*model.Duration(cores)
	say("CPU Utilized: %s", model.Duration(busy+0.5))
	say("CPU Efficiency: %.2f%% of %s core-walltime", percent(busy, float64(coreWall)), coreWall)
	say("Job Wall-clock time: %s", wall)
	peak, note := peakMemory(entry.Steps)
	memory, per, count := float64(held.Memory)*(1<<20), "node", nodes
	if job.Memory.Per == model.PerCPU {
		per, count = "core", cores
	}
	say("Memory Utilized: %s%s", size(peak), note)
	say("Memory Efficiency: %.2f%% of %s (%s/%s)", percent(peak, memory), size(memory), size(memory/float64(count)), per)
	if job.Ended == 0 {
		say("WARNING: Efficiency statistics may be misleading for RUNNING jobs.")
	}
	return b.String()
}

// peakMemory returns the most bytes that one step used. The tasks of a step need not have peaked together.
func peakMemory(steps []model.Step) (bytes float64, note string) {
	for i := range steps {
		used := float64(steps[i].Usage.MaxRSSBytes) * float64(steps[i].Tasks)
		if tasks := steps[i].Usage.Tasks; tasks != nil {
			used = float64(tasks.RSS.Total)
		}
		if used > bytes {
			if bytes, note = used, ""; steps[i].Tasks > 1 {
				note = " (estimated maximum)"
			}
		}
	}
	return bytes, note
}

func percent(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * part / whole
}

func size(bytes float64) string {
	const units = "KMGTPE"
	if bytes == 0 {
		return "0.00 MB"
	}
	unit := 0
	for bytes /= 1024; bytes >= 1024 && unit < len(units)-1; unit++ {
		bytes /= 1024
	}
	return fmt.Sprintf("%.2f %cB", bytes, units[unit])
}
