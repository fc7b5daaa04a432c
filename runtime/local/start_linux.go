package local

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"cluster/runtime/client"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// startTimeout bounds the wait for the nodes. It allows for a large queue on a busy machine.
const startTimeout = 2 * time.Minute

// start starts the daemons and waits for the nodes. The status is zero if the cluster is ready.
func (c *cluster) start() (status int, err error) {
	for _, d := range c.daemons {
		if err := c.launch(d); err != nil {
			return StatusNotStarted, err
		}
	}
	// A request in progress cannot be cancelled, but ends with the relay, which stop sees to.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	ready := make(chan struct{})
	go awaitNodes(ctx, &client.Client{Socket: c.dir.Head().Socket()}, c.bootID, ready)

	timeout := time.After(startTimeout)
	for {
		select {
		case <-ready:
			return 0, nil
		case sig := <-c.signals:
			return 128 + int(sig.(syscall.Signal)), nil
		case <-timeout:
			return StatusNotStarted, fmt.Errorf("the nodes did not register within %v; the controller's log ends:\n%s", startTimeout, c.logTail(c.daemons[0]))
		case <-c.children.changed:
			if _, dead := c.reap(); len(dead) > 0 {
				return StatusNotStarted, fmt.Errorf("%s did not start; its log ends:\n%s", dead[0].name, c.logTail(dead[0]))
			}
		}
	}
}

// awaitNodes closes ready once every node has registered in this run, and has let go of the jobs of the last.
func awaitNodes(ctx context.Context, relay *client.Client, bootID string, ready chan<- struct{}) {
	for pause := time.Millisecond; !nodesReady(relay, bootID); pause = min(pause+time.Millisecond, 50*time.Millisecond) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
	close(ready)
}

func nodesReady(relay *client.Client, bootID string) bool {
	var list wire.NodeList
	return relay.Call(&wire.ListNodes{}, &list) == nil && !slices.ContainsFunc(list.Nodes, func(node *model.Node) bool {
		return node.Facts.BootID != bootID || node.NotResponding || node.Completing > 0
	})
}
