package scontrol

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// nodeEdit collects the arguments of update NodeName=.
type nodeEdit struct {
	model.NodeUpdate
	active *[]string
}

type nodeSetter func(e *nodeEdit, a assignment) error

func nodeKeys() keywords[nodeSetter] {
	type e = *nodeEdit
	return keywords[nodeSetter]{
		{names: "Nod.eName", help: "the nodes to change: a host list, or ALL",
			do: func(e e, a assignment) error { e.Nodes = a.value; return nil }},
		{names: "Act.iveFeatures", help: "must equal AvailableFeatures, as every feature is always active",
			do: func(e e, a assignment) error { e.active = featureList(a.value); return nil }},
		{names: "Ava.ilableFeatures F.eatures", help: "the features, until slurm.conf is next read",
			do: func(e e, a assignment) error { e.Features = featureList(a.value); return nil }},
		{names: "C.omment", help: "a comment", do: func(e e, a assignment) error { return setText(&e.Comment, unquote(a.value)) }},
		{names: "E.xtra", help: "a text for other programs", do: func(e e, a assignment) error { return setText(&e.Extra, unquote(a.value)) }},
		{names: "R.eason", help: "why the nodes are out of service", do: func(e e, a assignment) error { return setText(&e.Reason, unquote(a.value)) }},
		{names: "S.tate", help: "DRAIN, DOWN or FAIL, with a reason; RESUME, UNDRAIN or IDLE", do: setNodeState},
		{names: "W.eight", help: "the weight, until slurm.conf is next read; the lightest nodes are used first",
			do: func(e e, a assignment) error {
				if setNumber(&e.Weight, a.value, math.MaxUint32-2) != nil {
					return fmt.Errorf("Invalid value %s for Weight", a.word)
				}
				return nil
			}},

		{names: "CpuBind", refused: "nodes have no default binding"},
		{names: "G.res NodeA.ddr NodeH.ostname", refused: useConfig},
		{names: "InstanceI.d InstanceT.ype", refused: "there are no cloud nodes"},
		{names: "Resu.meAfter", refused: "resume the node with State=RESUME"},
	}
}

func featureList(text string) *[]string {
	return new(strings.FieldsFunc(text, func(r rune) bool { return r == ',' }))
}

// unquote drops the double quotes that a command on standard input needs around a text with spaces.
func unquote(text string) string { return strings.TrimSuffix(strings.TrimPrefix(text, `"`), `"`) }

func setNodeState(e *nodeEdit, a assignment) error {
	states := keywords[model.NodeStateChange]{
		{names: "DOW.N", do: model.NodeDown},
		{names: "DRA.IN", do: model.NodeDrain},
		{names: "FAI.L", do: model.NodeFailing},
		{names: "IDL.E", do: model.NodeIdle},
		{names: "RES.UME", do: model.NodeResume},
		{names: "UND.RAIN", do: model.NodeUndrain},
		{names: "ALL.OCATED MIX.ED UNK.NOWN"},
		{names: "CAN.CEL_REBOOT", refused: "nodes are not rebooted from here"},
		{names: "FUT.URE", refused: "use cluster remove-node"},
		{names: "NOR.ESP", refused: "only the controller marks a node so"},
		{names: "POWER_D.OWN POWER_U.P POWER_DOWN_A.SAP POWER_DOWN_F.ORCE", refused: noPower},
	}
	k, err := states.find(a.value)
	switch {
	case err != nil:
		return err
	case k == nil:
		return rawf("Invalid input: %s\nRequest aborted\n"+
			"Valid states are: NoResp DRAIN FAIL FUTURE RESUME POWER_DOWN POWER_UP UNDRAIN\n"+
			"Not all states are valid given a node's prior state", a.word)
	case k.do == model.NodeUnchanged: // a state that only jobs bring about
		return cli.Refusal(updateFailed, model.CodeInvalidNodeState.Err())
	}
	e.State = k.do
	return nil
}

const updateFailed = "slurm_update error"

func parseNodeEdit(args []string) (edit nodeEdit, err error) {
	keys := nodeKeys()
	for _, arg := range args {
		a, complete := parseAssignment(arg)
		k, err := keys.find(a.key)
		switch {
		case !complete:
			err = notAnAssignment(arg)
		case k == nil || a.sign != "":
			err = unknownKey(a)
		case err == nil:
			err = k.do(&edit, a)
		}
		if err != nil {
			return edit, err
		}
	}
	if edit == (nodeEdit{NodeUpdate: model.NodeUpdate{Nodes: edit.Nodes}}) {
		return edit, errNoChanges
	}
	leaves := edit.State == model.NodeDown || edit.State == model.NodeDrain || edit.State == model.NodeFailing
	if leaves && (edit.Reason == nil || *edit.Reason == "") {
		return edit, cli.Raw("You must specify a reason when DOWNING or DRAINING a node. Request denied")
	}
	return edit, nil
}

func (s *session) updateNodes(args []string) error {
	edit, err := parseNodeEdit(args)
	if err == nil && edit.active != nil {
		err = s.checkActive(&edit)
	}
	if err != nil {
		return err
	}
	return s.change(updateFailed, &wire.UpdateNodes{Update: edit.NodeUpdate})
}

// checkActive accepts ActiveFeatures only where it says what is so anyway.
func (s *session) checkActive(edit *nodeEdit) error {
	if edit.Features != nil {
		return compareFeatures(*edit.active, *edit.Features)
	}
	var list wire.NodeList
	if err := s.Client.Call(&wire.ListNodes{}, &list); err != nil {
		return cli.Refusal(updateFailed, err)
	}
	nodes := visibleNodes(&list, true)
	if names, err := hostlist.Expand(edit.Nodes); err == nil && !strings.EqualFold(edit.Nodes, "ALL") {
		nodes = pickNodes(nodes, names)
	}
	for _, node := range nodes {
		if node.Node == nil {
			continue // the controller refuses the name
		}
		if err := compareFeatures(*edit.active, node.Config.Features); err != nil {
			return err
		}
	}
	return nil
}

func compareFeatures(active, available []string) error {
	exceeds := func(some, others []string) bool {
		return slices.ContainsFunc(some, func(feature string) bool { return !slices.Contains(others, feature) })
	}
	if exceeds(active, available) {
		return cli.Raw(updateFailed + ": Active features not subset of available features")
	} else if exceeds(available, active) {
		return unsupported("An inactive feature", "remove it from AvailableFeatures")
	}
	return nil
}
