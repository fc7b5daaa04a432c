package squeue

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"cluster/runtime/commands/format"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// parseJobOrder returns the comparison of rows that the options ask for.
func parseJobOrder(o *options, fields format.Table[*jobRow]) (func(a, b *jobRow) int, error) {
	keys := "P,t,-p"
	switch {
	case o.Sort != nil:
		keys = *o.Sort
	case o.start:
		keys = "S"
	}
	order, invalid := fields.ParseOrder(keys)
	if len(invalid) > 0 {
		return nil, errors.New("Invalid sort specification: " + invalid[len(invalid)-1])
	}
	// Jobs without a start time come last in either direction.
	if i := slices.IndexFunc(order, func(k format.Key[*jobRow]) bool { return k.Field.Letter == 'S' }); i >= 0 {
		order = slices.Insert(order, i, format.Key[*jobRow]{Field: &jobField{Compare: unscheduledLast}})
	}
	return func(a, b *jobRow) int {
		if c := order.Compare(a, b); c != 0 {
			return c
		}
		return breakTie(a, b)
	}, nil
}

func unscheduledLast(a, b *jobRow) int {
	switch {
	case a.start == 0 && b.start == 0:
		return compareIDs(a.Job, b.Job)
	case a.start == 0:
		return 1
	case b.start == 0:
		return -1
	}
	return 0
}

// breakTie gives the order that Slurm leaves equal rows in: the latest start first and then the oldest job,
// and after those the jobs without a start time, the newest first.
func breakTie(a, b *jobRow) int {
	if c := cmp.Compare(b.start, a.start); c != 0 {
		return c
	}
	c := compareIDs(a.Job, b.Job)
	if a.start == 0 {
		c = -c
	}
	if c == 0 {
		return strings.Compare(a.partition, b.partition)
	}
	return c
}

// compareNodes orders allocations by their first node, with the empty ones last.
func compareNodes(a, b []model.Share) int {
	if len(a) == 0 || len(b) == 0 {
		return cmp.Compare(len(b), len(a))
	}
	return hostlist.Compare(a[0].Node, b[0].Node)
}

// comparePriorities counts the tier, which is zero unless --priority was given.
func comparePriorities(a, b *jobRow) int {
	return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.Priority, b.Priority))
}
