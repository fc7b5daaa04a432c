package controller

import (
	"cmp"

	"cluster/runtime/controller/placement"
	"cluster/runtime/controller/reservation"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/slurmconf"
	"cluster/runtime/version"
	"cluster/runtime/wire"
)

func (c *call) pong() wire.Pong {
	return wire.Pong{Cluster: c.view().Site.Settings.ClusterName, Host: c.env.Host, Version: version.Release, Started: c.started}
}

func (c *call) ping(*wire.Ping) error { return c.stream.Queue(new(c.pong())) }

func (c *call) listNodes(*wire.ListNodes) error {
	view := c.view()
	list := &wire.NodeList{Nodes: c.links.annotate(view.Nodes), Cluster: clusterOf(view)}
	c.markReserved(view, list.Nodes)
	for _, p := range view.Site.Partitions {
		list.Partitions = append(list.Partitions, wire.PartitionInfo{
			Partition: p.Partition, Nodes: p.Positions, Visible: c.sees(p), PreemptMode: cmp.Or(p.PreemptMode, view.Site.Settings.PreemptMode),
		})
	}
	c.conceal(view, list)
	return c.stream.Queue(list)
}

func (c *call) updateNodes(request *wire.UpdateNodes) error {
	if !c.who.MayUpdateNodes(&request.Update) {
		return model.CodeInvalidUser.Err()
	}
	if request.Update.Msgsize() > model.MaxSpecBytes {
		return model.CodeTooLarge.Err()
	}
	name := c.env.Users.Owner(c.ctx, c.who.UID, c.who.GID).User
	return c.commitAndConfirm(&state.Command{Actor: state.Actor{Name: name}, UpdateNodes: &request.Update})
}

func (c *call) commitAndConfirm(command *state.Command) error {
	if _, err := c.commit(command); err != nil {
		return err
	}
	return c.stream.Queue(&wire.Done{})
}

func (c *call) changePartition(request *wire.ChangePartition) error {
	if _, found, err := c.recall(); err != nil {
		return err
	} else if found {
		return c.stream.Queue(&wire.Done{})
	}
	c.partitionLock.Lock()
	defer c.partitionLock.Unlock()
	view := c.view()
	old := view.Site.Partition(request.Name)
	if request.Name == "" || (old == nil) != request.Create {
		return model.CodeInvalidPartition.Err()
	}
	change := &state.SetPartition{Name: request.Name}
	if !request.Delete {
		change.Partition = new(view.Config.PartitionDefaults)
		settings := append([]model.Setting{{Key: "PartitionName", Value: request.Name}}, request.Settings...)
		if old != nil {
			*change.Partition = *old.Partition
		} else {
			change.Partition.MinNodes = max(change.Partition.MinNodes, 1)
		}
		if err := slurmconf.SetPartition(change.Partition, settings); err != nil {
			return model.CodeInvalidConfig.With(err.Error())
		}
	}
	return c.commitAndConfirm(&state.Command{SetPartition: change})
}

func (c *call) getConfig(*wire.GetConfig) error {
	view := c.view()
	return c.stream.Queue(&wire.ConfigList{
		Settings: view.Config.Shown, Updated: view.Configured, NextJobID: view.NextJobID(), Controller: c.pong(),
	})
}

func (c *call) reconfigure(*wire.Reconfigure) error {
	config, warnings, err := slurmconf.Load(c.env.Root.SlurmConf())
	if err != nil {
		return model.CodeInvalidConfig.With(err.Error())
	}
	for _, warning := range warnings {
		c.env.Log.Warn(warning)
	}
	if err := c.configure(config); err != nil {
		return err
	}
	return c.stream.Queue(&wire.Done{})
}

func (c *call) listLicenses(*wire.ListLicenses) error {
	view := c.view()
	list := &wire.LicenseList{Total: view.Site.Settings.Licenses, Reserved: reservation.Licenses(view.Reservations, now())}
	for _, license := range list.Total {
		list.Used = append(list.Used, model.License{Name: license.Name, Count: placement.LicenseCount(view.Licenses, license.Name)})
	}
	return c.stream.Queue(list)
}
