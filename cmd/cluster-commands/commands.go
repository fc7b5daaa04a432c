package main

import (
	"cluster/runtime/commands/cli"
)

type command struct {
	name   string
	main   func(*cli.Command) int
	manual func() cli.Manual
}

func commands() []command {
	return []command{}
}
