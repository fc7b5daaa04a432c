package scontrol

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"cluster/runtime/commands/spelling"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// partitionValue checks the value of the key with this name, and returns it as slurm.conf spells it.
type partitionValue func(name string, a assignment) (string, error)

func partitionKeys() keywords[partitionValue] {
	return keywords[partitionValue]{
		{names: "Par.titionName", help: "the partition; changes last until slurm.conf is next read", do: anyText},
		{names: "AllocN.odes", help: "the hosts that may submit, or ALL", do: anyText},
		{names: "AllowA.ccounts", help: "the accounts that may use it, or ALL", do: anyText},
		{names: "AllowG.roups", help: "the groups that may use it, or ALL", do: anyText},
		{names: "AllowQ.os", help: "the qualities of service that may use it, or ALL", do: anyText},
		{names: "Alt.ernate", help: "where jobs go while it takes none, or NONE", do: anyText},
		{names: "Default", help: "whether jobs that name no partition get this one", do: aSwitch},
		{names: "DefaultT.ime", help: "the time limit of jobs that give none", do: aTimeLimit},
		{names: "DefMemPerC.PU", help: "MiB for each CPU of jobs that ask for no memory", do: aNumber(uint64(model.MaxSize))},
		{names: "DefMemPerN.ode", help: "the same for each node", do: aNumber(uint64(model.MaxSize))},
		{names: "DenyA.ccounts", help: "the accounts that may not use it", do: anyText},
		{names: "DenyQ.os", help: "the qualities of service that may not use it", do: anyText},
		{names: "D.isableRootJobs", help: "whether root's jobs are refused", do: aSwitch},
		{names: "E.xclusiveUser", help: "whether each node serves one user at a time", do: aSwitch},
		{names: "Grace.Time", help: "seconds that a preempted job may go on", do: aNumber(math.MaxInt32)},
		{names: "H.idden", help: "whether listings leave it out", do: aSwitch},
		{names: "JobD.efaults", help: "DefCpuPerGPU=N,DefMemPerGPU=N", do: anyText},
		{names: "L.LN", help: "whether jobs get the least loaded nodes", do: aSwitch},
		{names: "MaxC.PUsPerNode", help: "the most CPUs that its jobs get on a node", do: orUnlimited(aNumber(math.MaxInt32))},
		{names: "MaxMemPerC.PU", help: "the most MiB for each CPU", do: orUnlimited(aNumber(uint64(model.MaxSize)))},
		{names: "MaxMemPerN.ode", help: "the most MiB on each node", do: orUnlimited(aNumber(uint64(model.MaxSize)))},
		{names: "MaxN.odes", help: "the most nodes of a job", do: orUnlimited(aNodeCount)},
		{names: "MaxT.ime", help: "the longest time limit", do: aTimeLimit},
		{names: "Mi.nNodes", help: "the fewest nodes of a job", do: aNodeCount},
		{names: "Nodes", help: "its nodes; += and -= add and remove some", do: anyText},
		{names: "OverS.ubscribe Sh.ared", help: "NO, or EXCLUSIVE for whole nodes", do: aSharing},
		{names: "OverT.imeLimit", help: "minutes that jobs may run past their limits", do: orUnlimited(aNumber(maxShort))},
		{names: "Pre.emptMode", help: "what becomes of its jobs when they are preempted: OFF, CANCEL, REQUEUE or SUSPEND", do: anyText},
		{names: "Pri.ority", help: "sets both of the next two", do: aNumber(maxShort)},
		{names: "PriorityJ.obFactor", help: "its weight in a job's priority", do: aNumber(maxShort)},
		{names: "PriorityT.ier", help: "jobs of a higher tier start first", do: aNumber(maxShort)},
		{names: "QOS", help: "the QOS whose limits bind all of its jobs", do: anyText},
		{names: "T.RESBillingWeights", help: "what its resources cost: CPU=1,Mem=0.25G", do: anyText},
		{names: "Roo.tOnly", help: "whether only root may submit", do: aSwitch},
		{names: "St.ate", help: "UP, DOWN, DRAIN or INACTIVE", do: aPartitionState},

		{names: "CpuBind", refused: "partitions have no default binding"},
		{names: "ExclusiveT.opo", refused: noTopology},
		{names: "MaxCPUsPerS.ocket", refused: "use MaxCPUsPerNode"},
		{names: "P.owerDownOnIdle", refused: noPower},
		{names: "Req.Resv", refused: "use a QOS with the flag RequiresReservation"},
	}
}

// maxShort is the highest value of Slurm's 16-bit settings.
const maxShort = math.MaxUint16 - 2

func anyText(_ string, a assignment) (string, error) { return a.value, nil }

func unacceptable(name string, a assignment, values string) error {
	return fmt.Errorf("Invalid input: %s\nAcceptable %s values are %s", a.word, name, values)
}

func aSwitch(name string, a assignment) (string, error) {
	yes, ok := yesOrNo(a.value)
	if !ok {
		return "", unacceptable(name, a, "YES and NO")
	}
	return yesNo(yes), nil
}

func aTimeLimit(_ string, a assignment) (string, error) {
	if _, err := model.ParseTimeLimit(a.value); err != nil {
		return "", errors.New("Invalid input " + a.word)
	}
	return a.value, nil
}

func aNumber(most uint64) partitionValue {
	return func(name string, a assignment) (string, error) {
		if n, err := strconv.ParseUint(a.value, 10, 64); err != nil || n > most {
			return "", invalidValue(name, a.value)
		}
		return a.value, nil
	}
}

func aNodeCount(name string, a assignment) (string, error) {
	count, _, err := spelling.ParseNodeCount(a.value)
	if err != nil {
		return "", fmt.Errorf("Invalid numeric value %q for %s.", a.value, name)
	}
	return strconv.Itoa(count), nil
}

func orUnlimited(limited partitionValue) partitionValue {
	return func(name string, a assignment) (string, error) {
		if abbreviates(a.value, "unlimited infinite") {
			return unlimited, nil
		}
		return limited(name, a)
	}
}

func aSharing(name string, a assignment) (string, error) {
	word, _, _ := strings.Cut(a.value, ":")
	mode := spellOut(word, "N.O E.XCLUSIVE Y.ES F.ORCE")
	if mode == "" {
		return "", unacceptable(name, a, "NO, EXCLUSIVE, YES:#, and FORCE:#")
	}
	return mode + a.value[len(word):], nil
}

func aPartitionState(name string, a assignment) (string, error) {
	state := spellOut(a.value, "U.P DO.WN DR.AIN I.NACTIVE")
	if state == "" {
		return "", unacceptable(name, a, "UP, DOWN, DRAIN and INACTIVE")
	}
	return state, nil
}

// parsePartition reads the arguments of create and update.
func parsePartition(args []string) (request wire.ChangePartition, err error) {
	keys := partitionKeys()
	for _, arg := range args {
		a, complete := parseAssignment(arg)
		k, err := keys.find(a.key)
		switch {
		case !complete:
			return request, notAnAssignment(arg)
		case err != nil:
			return request, err
		case k == nil:
			return request, partitionKeyError(arg)
		case a.sign != "" && k.name() != "Nodes":
			return request, noSign(a)
		}
		value, err := k.do(k.name(), a)
		if err != nil {
			return request, err
		}
		if k.name() == "PartitionName" {
			request.Name = value
		} else {
			request.Settings = append(request.Settings, model.Setting{Key: k.name() + a.sign, Value: value})
		}
	}
	return request, nil
}

// partitionKeyError is an argument with an unknown key. Slurm leaves an empty line after its first.
type partitionKeyError string

func (e partitionKeyError) Error() string {
	return "Update of this parameter is not supported: " + string(e)
}

func (s *session) changePartition(args []string, create bool) error {
	request, err := parsePartition(args)
	if unknown, ok := errors.AsType[partitionKeyError](err); ok {
		s.Errorf("%s\n", unknown)
		return errors.New("Request aborted")
	}
	switch request.Create = create; {
	case err != nil:
		return err
	case create && strings.EqualFold(request.Name, "default"):
		return errors.New(`PartitionName cannot be "DEFAULT".`)
	case create:
		return s.change("Error creating the partition", &request)
	case len(request.Settings) == 0:
		return errors.New(string(errNoChanges))
	}
	return s.change(updateFailed, &request)
}

func (s *session) deletePartition(arg, name string) error {
	return s.change("delete_partition "+arg, &wire.ChangePartition{Name: name, Delete: true})
}
