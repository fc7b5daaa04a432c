package scontrol

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/spelling"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// reservationEdit is a change being read.
type reservationEdit struct {
	model.ReservationChange
	now model.Time
}

// reservationKey reads one argument.
type reservationKey struct {
	signed bool // it takes += and -=
	set    func(*reservationEdit, assignment) error
}

func reservationKeys() keywords[reservationKey] {
	type e = *reservationEdit
	text := func(field func(e) **string) reservationKey {
		return reservationKey{set: func(e e, a assignment) error { *field(e) = &a.value; return nil }}
	}
	list := func(field func(e) *[]model.ListEdit, spell func(string) string) reservationKey {
		return reservationKey{true, func(e e, a assignment) error {
			a.value = spell(a.value)
			*field(e) = append(*field(e), listEdits(a)...)
			return nil
		}}
	}
	const wholeNodes = "whole nodes are reserved: use NodeCnt or Nodes, and Licenses"
	return keywords[reservationKey]{
		{names: "R.eservationName", help: "its name; one is made up if a new reservation has none",
			do: reservationKey{set: func(e e, a assignment) error { e.Name = a.value; return nil }}},
		{names: "A.ccounts", help: "the accounts, with those below them, that may use it; with - before each, those that may not",
			do: list(func(e e) *[]model.ListEdit { return &e.Accounts }, strings.ToLower)},
		{names: "D.uration", help: "its length; UNLIMITED is a year", do: reservationKey{true, (*reservationEdit).setDuration}},
		{names: "E.ndTime", help: "its end",
			do: reservationKey{set: func(e e, a assignment) error { return e.setTime(&e.End, "end", a) }}},
		{names: "Fe.atures", help: "what chosen nodes must have", do: text(func(e e) **string { return &e.Features })},
		{names: "Fl.ags", help: "see the next table", do: reservationKey{true, (*reservationEdit).setFlags}},
		{names: "G.roups", help: "as Users", do: list(func(e e) *[]model.ListEdit { return &e.Groups }, strings.TrimSpace)},
		{names: "L.icenses", help: "licenses to keep for its jobs", do: text(func(e e) **string { return &e.Licenses })},
		{names: "NodeC.nt NodeCo.unt", help: "how many nodes to choose", do: reservationKey{set: (*reservationEdit).setNodeCount}},
		{names: "Nodes", help: "its nodes, or ALL", do: list(func(e e) *[]model.ListEdit { return &e.Nodes }, strings.TrimSpace)},
		{names: "P.artitionName", help: "where to choose nodes, and the default of its jobs", do: text(func(e e) **string { return &e.Partition })},
		{names: "S.tartTime", help: "its start",
			do: reservationKey{set: func(e e, a assignment) error { return e.setTime(&e.Start, "start", a) }}},
		{names: "U.sers", help: "the users that may use it; with - before each, those that may not",
			do: list(func(e e) *[]model.ListEdit { return &e.Users }, strings.TrimSpace)},

		{names: "B.urstBuffer", refused: noBurstBuffers},
		{names: "Com.ment", refused: "a reservation has only its name"},
		{names: "Cor.eCnt CoreCo.unt CPUC.nt", refused: wholeNodes},
		{names: "M.axStartDelay", refused: "other jobs never run into a reservation"},
		{names: "T.RES TRESP.erNode", refused: wholeNodes},
	}
}

func reservationFlags() keywords[model.ReservationFlags] {
	const once = "create a reservation for each time"
	return keywords[model.ReservationFlags]{
		{names: "Main.tenance", help: "its nodes show as maint, and it may overlap other reservations", do: model.ReserveMaintenance},
		{names: "O.verlap", help: "it may share nodes with other reservations", do: model.ReserveOverlap},
		{names: "I.gnore_Jobs", help: "it may take nodes whose jobs run past its start", do: model.ReserveIgnoreJobs},
		{names: "St.atic_Alloc", help: "chosen nodes that are out of service at its start are not replaced", do: model.ReserveStatic},
		{names: "N.o_Hold_Jobs_After_End", help: "jobs that still wait at its end run outside it, and are not held", do: model.ReserveNoHold},
		{names: "U.ser_Delete", help: "its users may delete it", do: model.ReserveUserDelete},
		{names: "A.ny_Nodes L.icense_Only", help: "it needs no nodes: its jobs take its licenses to any", do: model.ReserveAnyNodes},

		{names: "D.aily H.ourly Weekl.y Weekd.ay Weeke.nd", refused: once},
		{names: "Fl.ex", refused: "jobs stay within their reservation"},
		{names: "Mag.netic", refused: "jobs must name their reservation"},
		{names: "Pa.rt_Nodes", refused: "a reservation does not follow changes to its partition"},
		{names: "Pu.rge_Comp", refused: "a reservation lasts until its end"},
		{names: "Replace Replace_.Down", refused: "nodes are replaced only at the start"},
		{names: "T.ime_Float", refused: "a reservation has a fixed start"},
	}
}

// listEdits splits a list at the commas outside brackets. The sign of += or -= goes to each item without one.
func listEdits(a assignment) (edits []model.ListEdit) {
	depth := 0
	for item := range strings.FieldsFuncSeq(a.value, func(r rune) bool {
		depth += strings.Count(string(r), "[") - strings.Count(string(r), "]")
		return r == ',' && depth == 0
	}) {
		edit := model.ListEdit{Item: strings.TrimSpace(item)}
		if item[0] == '+' || item[0] == '-' {
			edit = model.ListEdit{Sign: item[0], Item: item[1:]}
		} else if a.sign != "" {
			edit.Sign = a.sign[0]
		}
		edits = append(edits, edit)
	}
	// Users=-bob replaces the list, but Nodes=-n1 changes it.
	if a.sign == "" && (len(edits) == 0 || edits[0].Sign != 0 && !abbreviates(a.key, "nodes")) {
		edits = append([]model.ListEdit{{}}, edits...)
	}
	return edits
}

func (e *reservationEdit) setTime(field **model.Time, which string, a assignment) error {
	t, err := spelling.ParseTime(a.value, e.now.Std())
	if err != nil || t == 0 {
		return fmt.Errorf("Invalid %s time %s", which, a.word)
	}
	*field = &t
	return nil
}

func (e *reservationEdit) setDuration(a assignment) error {
	d, err := model.ParseTimeLimit(a.value)
	switch {
	case err != nil || a.sign != "" && (e.Create || d >= model.Unlimited):
		return errors.New("Invalid duration " + a.word)
	case a.sign == "+":
		e.Extension = d
	case a.sign == "-":
		e.Extension = -d
	case strings.Trim(a.value, "0:-") == "": // as a time limit, zero would be none
		e.Duration = new(model.Duration(0))
	default:
		e.Duration = &d
	}
	return nil
}

func (e *reservationEdit) setNodeCount(a assignment) error {
	count, _, err := spelling.ParseNodeCount(a.value)
	if err != nil || strings.Contains(a.value, "-") {
		return errors.New("Invalid node count " + a.value)
	}
	e.NodeCount = &count
	return nil
}

func (e *reservationEdit) setFlags(a assignment) error {
	for _, edit := range listEdits(a) {
		name, _, _ := strings.Cut(edit.Item, "=")
		switch k, err := reservationFlags().find(name); {
		case edit.Item == "":
		case err != nil:
			return err
		case k == nil || name != edit.Item:
			return errors.New("Error parsing flags " + a.value)
		case edit.Sign == '-':
			e.ClearFlags |= k.do
		default:
			e.SetFlags |= k.do
		}
	}
	return nil
}

// parse reads the arguments of create and update.
func (e *reservationEdit) parse(args []string) error {
	keys := reservationKeys()
	for _, arg := range args {
		a, complete := parseAssignment(arg)
		k, err := keys.find(a.key)
		switch {
		case !complete && abbreviates(arg, reservationEntity):
			continue
		case !complete || k == nil:
			return errors.New("Unknown parameter " + arg)
		case err != nil:
			return err
		case a.sign != "" && !k.do.signed:
			return noSign(a)
		}
		if err := k.do.set(e, a); err != nil {
			return err
		}
	}
	if e.Create {
		return e.checkComplete()
	} else if e.Name == "" {
		return errors.New("Reservation must be given")
	}
	return nil
}

func (e *reservationEdit) checkComplete() error {
	switch {
	case e.Start == nil:
		return errors.New("A start time must be given")
	case e.End == nil && e.Duration == nil:
		return errors.New("An end time or duration must be given")
	case e.End != nil && e.Duration != nil && e.Start.Add(*e.Duration) != *e.End:
		return errors.New("StartTime + Duration does not equal EndTime")
	case e.End != nil && *e.End < *e.Start:
		return errors.New("Start time cannot be after end time")
	case e.Nodes == nil && e.NodeCount == nil && cmp.Or(e.Partition, e.Licenses) == nil:
		return errors.New("CoreCnt, Nodes, NodeCnt, TRES or Watts must be specified")
	case len(e.Users)+len(e.Groups)+len(e.Accounts) == 0:
		return errors.New("Either Users/Groups and/or Accounts must be specified")
	case e.Users != nil && e.Groups != nil:
		return errors.New("Users and Groups are mutually exclusive.  You can have one or the other, but not both")
	}
	return nil
}

func (s *session) changeReservation(args []string, create bool) error {
	e := reservationEdit{ReservationChange: model.ReservationChange{Create: create}, now: s.clock.Now}
	outcome, failure := "No reservation update.", updateFailed
	if create {
		outcome, failure = "No reservation created.", "Error creating the reservation"
	}
	if err := e.parse(args); err != nil {
		return fmt.Errorf("%w.  %s", err, outcome)
	}
	var changed wire.ReservationChanged
	if err := s.Client.Call(&wire.ChangeReservation{Change: e.ReservationChange}, &changed); err != nil {
		return cli.Refusal(failure, asInvalidUser(err))
	} else if create {
		return s.printf("Reservation created: %s\n", changed.Name)
	}
	return s.printf("Reservation updated.\n")
}

func (s *session) deleteReservation(arg, name string) error {
	request := &wire.ChangeReservation{Change: model.ReservationChange{Name: name, Delete: true}}
	if err := s.Client.Call(request, &wire.ReservationChanged{}); err != nil {
		return cli.Refusal("delete_reservation "+arg, asInvalidUser(err))
	}
	return nil
}
