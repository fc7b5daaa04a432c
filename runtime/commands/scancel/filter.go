package scancel

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// parseJobs reads the operands, each a comma-separated list of jobs, array tasks and numbered steps.
func parseJobs(operands []string) ([]model.JobRef, error) {
	var refs []model.JobRef
	for _, operand := range operands {
		words := model.SplitJobRefs(operand)
		if len(words) == 0 || strings.Contains(operand, " ") {
			return nil, errors.New("Invalid job id " + operand)
		}
		for _, word := range words {
			ref, err := model.ParseJobRef(word)
			if err != nil || ref.Step != nil && *ref.Step == model.BatchStep {
				return nil, errors.New("Invalid job id " + word)
			}
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// buildFilter turns the filter options into a filter. It sets o.user for --me.
func buildFilter(c *cli.Command, o *options) (filter model.JobFilter, err error) {
	filter = model.JobFilter{
		States: listOf(o.state), Names: listOf(o.name), Partitions: listOf(o.partition), Accounts: listOf(o.account),
		QOS: listOf(o.qos), Reservations: listOf(o.reservation), WCKeys: listOf(o.wckey), WholeList: !o.ctld,
	}
	if o.me {
		filter.Users = []model.UID{model.UID(os.Getuid())}
		o.user = new(filter.Users[0].String())
	} else if o.user != nil {
		users, err := c.Users(*o.user)
		if err != nil {
			return filter, err
		}
		if users[0].User == "" {
			return filter, errors.New("Invalid user name: " + *o.user)
		}
		filter.Users = []model.UID{users[0].UID}
	}
	if o.nodes != nil {
		filter.Nodes, err = readNodes(*o.nodes)
	}
	return filter, err
}

func listOf[T any](value *T) []T {
	if value == nil {
		return nil
	}
	return []T{*value}
}

// readNodes expands the value of --nodelist. The result is never empty, as that would select every job.
func readNodes(list string) ([]string, error) {
	if strings.Contains(list, "/") {
		content, err := os.ReadFile(list)
		if err != nil {
			return nil, fmt.Errorf("slurm_allocate_resources error opening file %s, %s", list, cli.Strerror(err))
		}
		list = string(content)
	}
	names, err := hostlist.Expand(list)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = []string{""}
	}
	return names, nil
}
