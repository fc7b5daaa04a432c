package main

import (
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/sacct"
	"cluster/runtime/commands/sbatch"
)

type command struct {
	name   string
	main   func(*cli.Command) int
	manual func() cli.Manual
}

func commands() []command {
	return []command{
		{"sacct", sacct.Main, sacct.Manual},
		{"sbatch", sbatch.Main, sbatch.Manual},
	}
}
