package main

import (
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/sacct"
)

type command struct {
	name   string
	main   func(*cli.Command) int
	manual func() cli.Manual
}

func commands() []command {
	return []command{
		{"sacct", sacct.Main, sacct.Manual},
	}
}
