package sinfo

import (
	"errors"
	"slices"
	"strings"

	"cluster/runtime/commands/describe"
)

// stateFilter is the value of --states.
type stateFilter struct {
	tests []stateTest
	every bool // a node must pass all the tests, not just one
}

type stateTest func(describe.NodeState) bool

// namedState is a word of --states.
type namedState struct {
	names string // the one that the help lists, and then other spellings
	test  stateTest
}

func namedStates() []namedState {
	base := func(base describe.NodeState) stateTest {
		return func(s describe.NodeState) bool { return s.Base() == base }
	}
	flag := func(flag describe.NodeState) stateTest {
		return func(s describe.NodeState) bool { return s.Has(flag) }
	}
	never := func(describe.NodeState) bool { return false } // the states of features that this cluster lacks
	return []namedState{
		{"unknown unk", base(describe.Unknown)},
		{"down", base(describe.Down)},
		{"idle", base(describe.Idle)},
		{"allocated alloc", func(s describe.NodeState) bool { return s.Base() >= describe.Allocated }},
		{"?", never},
		{"mixed mix", base(describe.Mixed)},
		{"future futr", never},
		{"drain", flag(describe.Drain)},
		{"drained", func(s describe.NodeState) bool { return s.Has(describe.Drain) && !s.Busy() }},
		{"draining drng", func(s describe.NodeState) bool { return s.Has(describe.Drain) && s.Busy() }},
		{"no_respond", flag(describe.NotResponding)},
		{"reserved resv", flag(describe.Reserved)},
		{"planned plnd", never},
		{"blocked npc perfctrs", never},
		{"cloud", never},
		{"completing comp", flag(describe.Completing)},
		{"powering_down", never},
		{"powered_down", never},
		{"power_down", never},
		{"powering_up", never},
		{"fail", flag(describe.Fail)},
		{"maint", flag(describe.Maintenance)},
		{"reboot reboot_requested", never},
		{"reboot^ reboot_issued", never},
	}
}

func stateNames() (names []string) {
	for _, state := range namedStates() {
		name, _, _ := strings.Cut(state.names, " ")
		names = append(names, name)
	}
	return names
}

func parseStates(list string) (*stateFilter, error) {
	if strings.EqualFold(list, "all") {
		return &stateFilter{every: true}, nil
	}
	filter, known := &stateFilter{every: strings.Contains(list, "&")}, namedStates()
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '&' }) {
		i := slices.IndexFunc(known, func(state namedState) bool {
			return slices.Contains(strings.Fields(state.names), strings.ToLower(word))
		})
		if i < 0 {
			return nil, errors.New(`Bad state string: "` + word + "\"\nvalid states: " + strings.Join(stateNames(), ","))
		}
		filter.tests = append(filter.tests, known[i].test)
	}
	return filter, nil
}

// outOfService is the filter of --list-reasons.
func outOfService() *stateFilter {
	return &stateFilter{tests: []stateTest{func(s describe.NodeState) bool {
		return s.Base() == describe.Down || s.Has(describe.Drain|describe.Fail)
	}}}
}

func (f *stateFilter) match(state describe.NodeState) bool {
	for _, test := range f.tests {
		if test(state) != f.every {
			return !f.every
		}
	}
	return f.every
}
