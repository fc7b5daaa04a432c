package scontrol

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/spelling"
	"cluster/runtime/model"
)

// jobSetter stores the value of a key.
type jobSetter func(e *jobEdit, value string) error

// errInvalidValue stands for Slurm's usual complaint, which names the key and the value.
const errInvalidValue = cli.Raw("invalid value")

const defaultNice = "100"

func jobKeys() keywords[jobSetter] {
	type e = *jobEdit
	return keywords[jobSetter]{
		{names: "Job.Id", help: "the jobs to change: 12,13_2,14_[1-3]",
			do: func(e e, v string) error { e.jobs = new(parseJobList(v)); return nil }},
		{names: "JobN.ame Na.me", help: "the new name or, without JobId, the name of the jobs to change",
			do: func(e e, v string) error { return setText(&e.update.Name, v) }},
		{names: "Use.rID", help: "with JobName, only this user's jobs", do: e.setUser},
		{names: "A.ccount", help: "the account", do: func(e e, v string) error { return setText(&e.update.Account, v) }},
		{names: "AdminC.omment", help: "an administrator's comment", do: func(e e, v string) error { return setText(&e.update.AdminComment, v) }},
		{names: "ArrayTaskT.hrottle", help: "the most tasks that run at once; 0 for no limit",
			do: func(e e, v string) error { return setNumber(&e.update.ArrayThrottle, v, math.MaxInt32) }},
		{names: "Com.ment", help: "the comment", do: func(e e, v string) error { return setText(&e.update.Comment, v) }},
		{names: "Con.tiguous", help: "whether the nodes must be consecutive", do: func(e e, v string) error { return setSwitch(&e.update.Contiguous, v) }},
		{names: "CPUsPerTa.sk", help: "CPUs for each task", do: func(e e, v string) error { return setNumber(&e.update.CPUsPerTask, v, math.MaxUint16) }},
		{names: "Dea.dline", help: "when the job must have ended", do: func(e e, v string) error { return setMoment(&e.update.Deadline, v) }},
		{names: "D.ependency", help: "the dependencies; empty or 0 for none", do: setDependency},
		{names: "En.dTime", help: "when a running job's time is up", do: func(e e, v string) error { return setMoment(&e.update.EndTime, v) }},
		{names: "Exc.NodeList", help: "nodes to avoid", do: func(e e, v string) error { return setText(&e.update.Exclude, v) }},
		{names: "Ext.ra", help: "a text for other programs", do: func(e e, v string) error { return setText(&e.update.Extra, v) }},
		{names: "F.eatures", help: "the features that the nodes must have", do: func(e e, v string) error { return setText(&e.update.Constraint, v) }},
		{names: "Gr.es TresPerN.ode", help: "generic resources on each node", do: setGres},
		{names: "L.icenses", help: "the licenses", do: func(e e, v string) error { return setText(&e.update.Licenses, v) }},
		{names: "MailT.ype", help: "the events to send mail about", do: setMailType},
		{names: "MailU.ser", help: "where to send mail", do: func(e e, v string) error { return setText(&e.update.MailUser, v) }},
		{names: "MinC.PUsNode", help: "the fewest CPUs on each node", do: func(e e, v string) error { return setNumber(&e.update.MinCPUsPerNode, v, math.MaxUint16) }},
		{names: "MinMemoryC.PU", help: "MiB for each CPU", do: func(e e, v string) error { return setMemory(e, v, model.PerCPU) }},
		{names: "MinMemoryN.ode", help: "MiB on each node", do: func(e e, v string) error { return setMemory(e, v, model.PerNode) }},
		{names: "MinTm.pDiskNode", help: "MiB of temporary disk on each node", do: func(e e, v string) error { return setNumber(&e.update.TmpDisk, v, math.MaxInt32) }},
		{names: "Ni.ce", help: "how much to lower the priority; 100 without a value", do: setNice},
		{names: "NumCPU.s", help: "the number of CPUs", do: setCPUs},
		{names: "NumNodes ReqNodes", help: "the number of nodes of a pending job: MIN[-MAX]", do: setNodes},
		{names: "NumTasks ReqProcs", help: "the number of tasks", do: func(e e, v string) error { return setNumber(&e.update.Tasks, v, math.MaxInt32) }},
		{names: "Ov.erSubscribe Sh.ared", help: "whether the job may share resources", do: func(e e, v string) error { return setSwitch(&e.update.Oversubscribe, v) }},
		{names: "Pa.rtition", help: "the partitions", do: func(e e, v string) error { return setText(&e.update.Partition, v) }},
		{names: "Pre.fer", help: "the features that the nodes should have", do: func(e e, v string) error { return setText(&e.update.Prefer, v) }},
		{names: "Pr.iority", help: "a fixed priority; 0 holds the job", do: func(e e, v string) error { return setNumber(&e.update.Priority, v, math.MaxUint32-2) }},
		{names: "QO.S", help: "the quality of service", do: func(e e, v string) error { return setText(&e.update.QOS, v) }},
		{names: "ReqC.ores", help: "the fewest cores on each socket", do: func(e e, v string) error { return setNumber(&e.update.CoresPerSocket, v, math.MaxUint16) }},
		{names: "ReqS.ockets", help: "the fewest sockets on each node", do: func(e e, v string) error { return setNumber(&e.update.SocketsPerNode, v, math.MaxUint16) }},
		{names: "ReqT.hreads", help: "the fewest threads on each core", do: func(e e, v string) error { return setNumber(&e.update.ThreadsPerCore, v, math.MaxUint16) }},
		{names: "ReqNodeL.ist NodeList", help: "the nodes that a pending job must get", do: func(e e, v string) error { return setText(&e.update.NodeList, v) }},
		{names: "Requ.eue", help: "1 if the job may be requeued, or 0", do: setRequeue},
		{names: "Res.ervationName", help: "the reservation", do: func(e e, v string) error { return setText(&e.update.Reservation, v) }},
		{names: "St.artTime El.igibleTime", help: "the earliest start", do: func(e e, v string) error { return setMoment(&e.update.Begin, v) }},
		{names: "StdErr", help: "the file of standard error", do: func(e e, v string) error { return setText(&e.update.Stderr, v) }},
		{names: "StdIn", help: "the file of standard input", do: func(e e, v string) error { return setText(&e.update.Stdin, v) }},
		{names: "StdOut", help: "the file of standard output", do: func(e e, v string) error { return setText(&e.update.Stdout, v) }},
		{names: "Ta.sksPerNode", help: "tasks on each node", do: func(e e, v string) error { return setNumber(&e.update.TasksPerNode, v, math.MaxUint16) }},
		{names: "TimeL.imit", help: "the time limit or, after + or -, a change to it", do: e.setTimeLimit},
		{names: "TimeM.in", help: "the shortest acceptable time limit", do: setTimeMin},
		{names: "W.CKey", help: "the workload key", do: func(e e, v string) error { return setText(&e.update.WCKey, v) }},
		{names: "Wo.rkDir", help: "the working folder", do: func(e e, v string) error { return setText(&e.update.WorkDir, v) }},

		{names: "B.urstBuffer", refused: noBurstBuffers},
		{names: "Clusters ClusterF.eatures", refused: noFederation},
		{names: "Core.Spec Thre.adSpec", refused: "no cores are set aside for the system"},
		{names: "CpusPerTr.es MemPe.rTres TresB.ind TresF.req TresPerJ.ob TresPerS.ocket TresPerT.ask", refused: useResubmit},
		{names: "Delay.Boot Reb.oot", refused: "jobs do not reboot nodes"},
		{names: "ResetA.ccrueTime SiteF.actor", refused: "use Nice or Priority"},
		{names: "Switc.hes wait-.for-switch", refused: noTopology},
	}
}

func setText(field **string, text string) error {
	*field = &text
	return nil
}

func setNumber[N ~int | ~int64 | ~uint32](field **N, text string, most uint64) error {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil || n > most {
		return errInvalidValue
	}
	*field = new(N(n))
	return nil
}

func setSwitch(field **bool, text string) error {
	yes, ok := yesOrNo(text)
	if !ok && text != "0" && text != "1" {
		return errInvalidValue
	}
	*field = new(yes || text == "1")
	return nil
}

func setMoment(field **model.Time, text string) error {
	moment, err := spelling.ParseTime(text, time.Now())
	if err != nil {
		return rawf("%s\n%s", err, errNoChanges)
	}
	*field = &moment
	return nil
}

func setDependency(e *jobEdit, text string) error {
	if text == "0" {
		text = ""
	}
	return setText(&e.update.Dependency, text)
}

func setGres(e *jobEdit, text string) error {
	requests := []model.GresRequest{}
	if text != "" {
		parsed, err := spelling.ParseGres(text, model.PerNode)
		if err != nil {
			return err
		}
		requests = append(requests, parsed...)
	}
	e.update.Gres = &requests
	return nil
}

func setMailType(e *jobEdit, text string) error {
	events, ok := spelling.ParseMailType(text)
	if !ok {
		return rawf("Invalid MailType: %s", text)
	}
	e.update.MailType = &events
	return nil
}

// setMemory takes a plain number: unlike sbatch, Slurm's scontrol knows no units.
func setMemory(e *jobEdit, text string, per model.Per) error {
	var size *model.MiB
	if err := setNumber(&size, text, uint64(model.MaxSize)); err != nil {
		return err
	}
	e.update.Memory = &model.Memory{Size: *size, Per: per}
	return nil
}

func setNice(e *jobEdit, text string) error {
	const most = math.MaxInt32 - 2
	nice, err := strconv.ParseInt(text, 10, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return errInvalidValue
	} else if nice < -most || nice > most {
		return fmt.Errorf("Nice value out of range (+/- %d). Value ignored", most)
	}
	e.update.Nice = new(int32(nice))
	return nil
}

func setCPUs(e *jobEdit, text string) error {
	least, most, ranged := strings.Cut(text, "-")
	if setNumber(&e.update.CPUs, least, math.MaxInt32) != nil {
		e.Errorf("Invalid numeric value %q for NumCPUs.", text)
		return errInvalidValue
	} else if ranged && most != least {
		return unsupported("A range in NumCPUs", "give one number")
	}
	return nil
}

func setNodes(e *jobEdit, text string) error {
	least, most, err := spelling.ParseNodeCount(text)
	if err != nil {
		return err
	}
	e.update.MinNodes, e.update.MaxNodes = &least, &most
	return nil
}

func setRequeue(e *jobEdit, text string) error {
	var n *int
	if err := setNumber(&n, text, math.MaxUint16); err != nil {
		return err
	}
	e.update.Requeue = new(*n != 0)
	return nil
}

func setTimeMin(e *jobEdit, text string) error {
	limit, err := model.ParseTimeLimit(text)
	if err != nil {
		return errors.New("Invalid TimeMin value")
	}
	e.update.TimeMin = &limit
	return nil
}
