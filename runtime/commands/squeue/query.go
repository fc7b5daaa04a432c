package squeue

import (
	"errors"
	"os"
	"slices"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/listing"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// query is the options as a filter for the controller.
type query struct {
	filter model.JobFilter
	// nothing is set when a list was given with no valid item, which a filter would take for no list at all.
	nothing bool
	// forecast asks for the expected starts of pending jobs, which cost the controller some work.
	forecast bool
}

func newQuery(c *cli.Command, o *options) (*query, error) {
	q := &query{}
	f := &q.filter
	f.Partitions = o.partitions
	if !o.wantSteps { // Slurm does not apply these to steps
		f.Accounts, f.Licenses, f.Names, f.QOS, f.Reservations = o.accounts, o.licenses, o.names, o.qos, o.reservations
		f.IgnoreCase = true
	}
	var err error
	if f.Jobs, err = parseRefs(o); err != nil {
		return nil, err
	}
	if f.States, err = parseStates(o); err != nil {
		return nil, err
	}
	if f.Users, err = lookUpUsers(c, o.users); err != nil {
		return nil, err
	}
	if f.Nodes, err = lookUpNodes(c, o.nodes); err != nil {
		return nil, err
	}
	q.nothing = empty(f.Jobs) || empty(f.States) || empty(f.Users) || slices.ContainsFunc([][]string{
		f.Partitions, f.Accounts, f.Licenses, f.Names, f.QOS, f.Reservations, f.Nodes,
	}, empty)
	return q, nil
}

func empty[T any](list []T) bool { return list != nil && len(list) == 0 }

// wanted applies the one condition that a filter cannot hold.
func (o *options) wanted(job *model.Job) bool {
	return !o.notMe || job.Owner.UID != model.UID(os.Getuid())
}

func parseRefs(o *options) ([]model.JobRef, error) {
	if o.jobs == nil && o.steps == nil {
		return nil, nil
	}
	list, ofSteps := o.jobs, o.steps != nil
	if ofSteps {
		list = o.steps
	}
	refs := []model.JobRef{}
	for _, text := range model.SplitJobRefs(*list) {
		ref, err := model.ParseJobRef(text)
		switch {
		case ofSteps && !strings.Contains(text, "."):
			return nil, errors.New("Invalid job_step id: " + text + ".??")
		case ofSteps && err != nil:
			return nil, errors.New("Invalid job_step id: " + text)
		case err != nil:
			return nil, errors.New("Invalid job id: " + text)
		case !ofSteps:
			ref.Step = nil
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

func parseStates(o *options) ([]model.JobState, error) {
	var states []model.JobState
	switch {
	case o.states == nil && o.start:
		states = []model.JobState{model.Pending}
	case o.states == nil:
		states = []model.JobState{model.Pending, model.Running, model.Suspended, model.Completing, model.Configuring, model.Stopped}
	case !strings.EqualFold(*o.states, "all"):
		states = []model.JobState{}
		for _, name := range listing.Split(*o.states) {
			state, ok := model.ParseJobState(name)
			if !ok {
				return nil, cli.Raw("squeue: error: Invalid job state specified: " + name +
					"\nsqueue: error: Valid job states include: " + strings.Join(stateNames(), ",") + "\n")
			}
			states = append(states, state)
		}
	}
	if o.wantSteps {
		return nil, nil
	}
	return states, nil
}

// stateNames lists the states in the order that Slurm does.
func stateNames() (names []string) {
	var states []model.JobState
	for state := range model.Requeued {
		states = append(states, state)
	}
	for _, state := range append(states,
		model.Completing, model.Configuring, model.Resizing, model.ResvDelHold, model.Requeued, model.RequeueFed,
		model.RequeueHold, model.Revoked, model.Signaling, model.SpecialExit, model.StageOut, model.Stopped) {
		names = append(names, strings.ToLower(state.String()))
	}
	return names
}

// lookUpUsers complains of a user who does not exist, and goes on with the others.
func lookUpUsers(c *cli.Command, names []string) ([]model.UID, error) {
	if names == nil {
		return nil, nil
	}
	if self := model.UID(os.Getuid()); len(names) == 1 && names[0] == self.String() {
		return []model.UID{self}, nil
	}
	users, err := c.Users(names...)
	if err != nil {
		return nil, loadFailed(err)
	}
	ids := []model.UID{}
	for i, user := range users {
		if user.User == "" {
			c.Errorf("Invalid user: %s\n", names[i])
		} else {
			ids = append(ids, user.UID)
		}
	}
	return ids, nil
}

// lookUpNodes turns a list of node names or host names into node names.
func lookUpNodes(c *cli.Command, list *string) ([]string, error) {
	if list == nil {
		return nil, nil
	}
	hosts, err := hostlist.Expand(*list)
	if err != nil {
		return nil, errors.New("'" + *list + "' invalid entry for --nodelist")
	}
	cluster, err := loadNodes(c)
	if err != nil {
		return nil, err
	}
	known := make(map[string]string, 2*len(cluster.Nodes))
	for _, node := range cluster.Nodes {
		known[node.Config.Hostname] = node.Config.Name
	}
	for _, node := range cluster.Nodes {
		known[node.Config.Name] = node.Config.Name
	}
	if self, err := os.Hostname(); err == nil && known["localhost"] == "" {
		self, _, _ = strings.Cut(self, ".")
		known["localhost"] = known[self]
	}
	names := []string{}
	for _, host := range hosts {
		if known[host] == "" {
			return nil, errors.New("Invalid node name " + host)
		}
		names = append(names, known[host])
	}
	return names, nil
}

func loadNodes(c *cli.Command) (*wire.NodeList, error) {
	var list wire.NodeList
	if err := c.Client.Call(&wire.ListNodes{}, &list); err != nil {
		return nil, loadFailed(err)
	}
	return &list, nil
}
