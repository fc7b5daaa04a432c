package agent

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"cluster/runtime/client"
	"cluster/runtime/model"
	"cluster/runtime/paths"
	"cluster/runtime/wire"
)

const (
	// daemonPatience is how long a daemon that has just been started may take to answer.
	daemonPatience = 10 * time.Second
	// queryPatience is for a daemon that should be running already.
	queryPatience = 5 * time.Second
	maxKnocks     = 64
)

func relay(patience time.Duration) *client.Client {
	return &client.Client{Socket: paths.Installed.Socket(), Patience: patience}
}

func reconfigure(context.Context, None) (None, error) {
	return None{}, relay(daemonPatience).Call(&wire.Reconfigure{}, &wire.Done{})
}

func listNodes(context.Context, None) (*wire.NodeList, error) {
	list := &wire.NodeList{}
	return list, relay(queryPatience).Call(&wire.ListNodes{}, list)
}

func updateNodes(_ context.Context, update model.NodeUpdate) (None, error) {
	return None{}, relay(daemonPatience).Call(&wire.UpdateNodes{Update: update}, &wire.Done{})
}

func countJobs(context.Context, None) (queue Queue, err error) {
	filter := model.JobFilter{States: []model.JobState{model.Pending, model.Running, model.Suspended}}
	err = client.List(relay(queryPatience), &wire.ListJobs{Filter: filter, Hidden: true}, func(list *wire.JobList) error {
		for _, job := range list.Jobs {
			if job.State != model.Pending {
				queue.Running++
			} else if job.Array != nil {
				queue.Pending += max(job.Array.Waiting.Count(), 1)
			} else {
				queue.Pending++
			}
		}
		return nil
	})
	return queue, err
}

func nextJobID(context.Context, None) (model.JobID, error) {
	config := &wire.ConfigList{}
	err := relay(queryPatience).Call(&wire.GetConfig{}, config)
	return config.NextJobID, err
}

// knock is a request for wire.Service.Knock.
type knock struct {
	wire.Done
	service wire.Service
}

func (k *knock) Op() wire.Op { return k.service.Knock() }

// knockAll goes through the host's relay, so it proves the very handshake that a user's command needs.
func knockAll(ctx context.Context, daemons []Daemon) ([]Daemon, error) {
	var knocks errgroup.Group
	knocks.SetLimit(maxKnocks)
	for i, daemon := range daemons {
		knocks.Go(func() error {
			if retry(ctx, daemonPatience, func() error { return knockOn(daemon) }) == nil {
				daemons[i] = Daemon{}
			}
			return nil
		})
	}
	err := knocks.Wait()
	return slices.DeleteFunc(daemons, func(d Daemon) bool { return d == Daemon{} }), err
}

func knockOn(daemon Daemon) error {
	node := ""
	if daemon.Service == wire.ServiceNode {
		node = daemon.Host
	}
	call, err := relay(0).OpenOn(node, &knock{service: daemon.Service}, &wire.Done{})
	if err == nil {
		call.Close()
	} else if model.CodeOf(err) != model.CodeNotSupported {
		return err
	}
	return nil
}
