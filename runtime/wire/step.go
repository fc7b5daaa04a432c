package wire

import "cluster/runtime/model"

// AttachStep launches a step's tasks on one node, and connects srun to them. Only the job's owner may send
// it. The node sends StepNews, the first within milliseconds; srun sends StepInput.
//
// The first request launches the step. A later one with the same Session takes the place of its stream,
// which is how srun resumes after ErrBroken; one with another Session is refused.
//
// Once srun has the StepNews with a Result, it ends its side, and only then does the node release the step.
// If srun ends its side earlier (the relay does so for a command that dies), or stays away for LeaseGrace,
// the tasks are killed.
type AttachStep struct {
	Grant    Grant   `msg:"1"`
	Session  uint64  `msg:"2,omitempty"` // random, and kept across resumptions
	Launch   *Launch `msg:"3,omitempty"` // may be left out once any StepNews has come
	Received uint64  `msg:"4,omitempty"` // how many TaskEvents srun has from this node; the news go on from there
}

// Op implements Request.
func (*AttachStep) Op() Op { return OpAttachStep }

// Launch describes a step's tasks.
type Launch struct {
	Argv []string `msg:"1,omitempty"` // the node looks for Argv[0] in Env's PATH
	// Env is as Payload.Env. It includes the variables that only the command knows (SLURM_SUBMIT_DIR,
	// SLURM_SUBMIT_HOST); the node adds those that follow from the job, the step and Spec.
	Env     []byte `msg:"2,omitempty"`
	WorkDir string `msg:"3,omitempty"` // absolute
	// IO names the files that the node opens for each task, as patterns. A stream without a name goes to or
	// comes from srun. Stderr does not follow Stdout: name both to join them.
	IO          model.IO       `msg:"4"`
	Process     model.Process  `msg:"5"`
	Spec        model.StepSpec `msg:"6"`            // as sent in CreateStep
	OwnJob      bool           `msg:"7,omitempty"`  // srun made the allocation itself
	InputRank   *int           `msg:"8,omitempty"`  // the only task that gets srun's input; nil for all
	Label       bool           `msg:"9,omitempty"`  // lines in the files of IO start with the task's rank
	PreserveEnv bool           `msg:"10,omitempty"` // the counts of nodes and tasks in Env stay as they are
	TaskArgv    [][]string     `msg:"11,omitempty"` // if set, it replaces Argv for each of this node's tasks in turn
	Terminal    *Window        `msg:"12,omitempty"` // if set, task 0 gets a terminal of this size, and the others no streams
	Unbuffered  bool           `msg:"13,omitempty"` // standard output that goes to srun is a terminal
	TaskProlog  string         `msg:"14,omitempty"`
	TaskEpilog  string         `msg:"15,omitempty"`
}

// InputWindow is how many bytes of input srun may send beyond StepNews.InputTaken.
const InputWindow = 256 << 10

// StepInput is a message from srun to a node. It may set any of its fields.
type StepInput struct {
	// Received acknowledges that many TaskEvents. srun sends it after it has written out each StepNews that
	// has events and no Result: the node holds a bounded amount of output, and then stops reading the tasks'.
	Received uint64 `msg:"1,omitempty"`
	// Data is standard input from Offset on. srun keeps it until InputTaken has passed it, and after
	// resuming sends again what it kept, and EOF. The node drops what it has already.
	Data      []byte       `msg:"2,omitempty"`
	Offset    uint64       `msg:"3,omitempty"`
	EOF       bool         `msg:"4,omitempty"` // the input ends after Data
	Signal    model.Signal `msg:"5,omitempty"` // for all of the step's processes on the node; SIGKILL cancels the step there
	Terminate bool         `msg:"6,omitempty"` // cancel the step with SIGTERM, and with SIGKILL after KillWait
	Window    *Window      `msg:"7,omitempty"` // the new size of Launch.Terminal
}

// StepNews is a message from a node to srun.
type StepNews struct {
	Events     []TaskEvent `msg:"1,omitempty"` // they follow those of the last message, with no gap or repeat
	InputTaken uint64      `msg:"2,omitempty"` // how many bytes of input the tasks have been handed; it never falls
	// Result is set in the last message. A task for which no Exit came did not start or was lost with its
	// shepherd; Result.Failure says why.
	Result *model.StepResult `msg:"3,omitempty"`
}

// TaskEvent is a piece of a task's output, a task's end, or the news that the step is being ended.
type TaskEvent struct {
	Rank        int               `msg:"1,omitempty"`
	Data        []byte            `msg:"2,omitempty"` // cut anywhere, not only at the ends of lines
	Stderr      bool              `msg:"3,omitempty"` // Data is from standard error
	Exit        *model.ExitStatus `msg:"4,omitempty"` // it comes after all that the task itself wrote
	OutOfMemory bool              `msg:"5,omitempty"` // with Exit: the task was killed for want of memory
	Ending      model.JobState    `msg:"6,omitempty"` // unless Pending: the node has begun to kill the step, which ends in this state
}

// Window is the size of a terminal.
type Window struct {
	Rows    uint16 `msg:"1,omitempty"`
	Columns uint16 `msg:"2,omitempty"`
}
