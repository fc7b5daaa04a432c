package main

import (
	"context"

	"cluster/runtime/controller"
	"cluster/runtime/daemon"
	"cluster/runtime/dbd"
	"cluster/runtime/node"
	"cluster/runtime/relay"
)

// daemons returns the function that runs each daemon until its context ends.
func daemons(nodeOptions node.Options) map[daemon.Kind]func(context.Context, *daemon.Env) error {
	return map[daemon.Kind]func(context.Context, *daemon.Env) error{
		daemon.Controller: controller.Run,
		daemon.Dbd:        dbd.Run,
		daemon.Node:       nodeOptions.Run,
		daemon.Relay:      relay.Run,
	}
}
