package scontrol

import (
	"errors"
	"fmt"
	"strings"

	"cluster/runtime/commands/cli"
)

// The keys that name what to change.
const (
	nodeEntity        = "nod.ename"
	partitionEntity   = "par.titionname"
	reservationEntity = "res.ervationname"
)

// update changes whichever kind of entity its arguments name. A job wins over the others, since PartitionName
// and ReservationName are also keys of a job.
func (s *session) update(args []string) error {
	names := func(entity string) bool {
		for _, arg := range args {
			if a, _ := parseAssignment(arg); abbreviates(a.key, entity) {
				return true
			}
		}
		return false
	}
	switch {
	case names("job.id job.name"):
		return s.updateJobs(args)
	case names("step.id"):
		return unsupported("update StepId", "a step keeps the time limit that it started with")
	case names(reservationEntity):
		return s.changeReservation(args, false)
	case names(nodeEntity):
		return s.updateNodes(args)
	case names(partitionEntity):
		return s.changePartition(args, false)
	case names("fro.ntendname"):
		return unsupported("update FrontendName", "there are no front-end nodes")
	case names("slurmctldd.ebug"):
		return unsupported("update SlurmctldDebug", useJournal)
	case names("suspendexcnodes suspendexcparts suspendexcstates"):
		return unsupported("update SuspendExc", noPower)
	}
	return cli.Raw("No valid entity in update command\n" +
		`Input line must include "NodeName", "PartitionName", "Reservation", "JobId", or "SlurmctldDebug"`)
}

func (s *session) create(args []string) error {
	for _, arg := range args { // wherever it stands, since Nodes and PartitionName are also its keys
		if a, _ := parseAssignment(arg); abbreviates(a.key, reservationEntity) {
			return s.changeReservation(args, true)
		}
	}
	for _, arg := range args {
		switch a, _ := parseAssignment(arg); {
		case abbreviates(a.key, nodeEntity):
			return unsupported("create NodeName", "use cluster add-node")
		case abbreviates(a.key, partitionEntity):
			return s.changePartition(args, true)
		}
	}
	return errors.New("Invalid creation entity: " + args[0])
}

func (s *session) delete(args []string) error {
	entity, name, attached := strings.Cut(args[0], "=")
	if !attached && len(args) == 2 {
		name = args[1]
	} else if !attached || len(args) != 1 {
		return errors.New("Proper format is 'delete <ENTITY>=<ID>' or 'delete <ENTITY> <ID>'")
	}
	switch {
	case abbreviates(entity, reservationEntity):
		return s.deleteReservation(args[0], name)
	case abbreviates(entity, nodeEntity):
		return unsupported("delete NodeName", "use cluster remove-node")
	case abbreviates(entity, partitionEntity):
		return s.deletePartition(args[0], name)
	}
	return rawf("Invalid deletion entity: %s", args[0])
}

const errNoChanges = cli.Raw("No changes specified")

func unknownKey(a assignment) error {
	return rawf("Update of this parameter is not supported: %s\nRequest aborted", a.word)
}

func notAnAssignment(word string) error {
	return fmt.Errorf("Invalid input: %s  Request aborted", word)
}

func noSign(a assignment) error { return fmt.Errorf("Option %s does not accept [+|-]= syntax", a.word) }

func invalidValue(name, value string) error { return fmt.Errorf("Invalid %s value: %s", name, value) }
