package cli

import (
	"strings"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Users looks up users by name or number. The result for one that does not exist has an empty User.
func (c *Command) Users(names ...string) ([]model.Owner, error) {
	var accounts wire.Accounts
	err := c.Client.Call(&wire.Lookup{Users: names}, &accounts)
	return complete(accounts.Users, names, err)
}

// Groups looks up groups by name or number. The result for one that does not exist has an empty Group.
func (c *Command) Groups(names ...string) ([]model.Owner, error) {
	var accounts wire.Accounts
	err := c.Client.Call(&wire.Lookup{Groups: names}, &accounts)
	return complete(accounts.Groups, names, err)
}

func complete(found []model.Owner, names []string, err error) ([]model.Owner, error) {
	if err == nil && len(found) != len(names) {
		return nil, model.CodeProtocol.With("the relay did not answer for every name")
	}
	return found, err
}

// CheckClusters checks the value of -M or --clusters, and returns the cluster's name. A list passes if it
// names this cluster or is "all"; each other name in it gets an error line. An empty list costs no request
// and gives "".
func (c *Command) CheckClusters(list string) (string, error) {
	if list == "" {
		return "", nil
	}
	var pong wire.Pong
	if err := c.Client.Call(&wire.Ping{}, &pong); err != nil {
		return "", err
	}
	found := false
	for name := range strings.SplitSeq(list, ",") {
		if strings.EqualFold(name, pong.Cluster) || name == "all" {
			found = true
		} else if name != "" {
			c.Errorf("No cluster '%s' known by database.", name)
		}
	}
	if !found {
		c.Errorf("'%s' can't be reached now, or it is an invalid entry for --cluster.  "+
			"Use 'sacctmgr list clusters' to see available clusters.", list)
		return "", ErrNoCluster
	}
	return pong.Cluster, nil
}

// ErrNoCluster is the error of CheckClusters for a list without this cluster.
const ErrNoCluster Fatal = "Could not get cluster information"
