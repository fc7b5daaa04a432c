package model

// NodeConfig is one node as slurm.conf and gres.conf describe it, with the defaults filled in.
type NodeConfig struct {
	Name           string          `msg:"1,omitempty"`
	Hostname       string          `msg:"2,omitempty"`
	Address        string          `msg:"3,omitempty"`
	Port           uint16          `msg:"4,omitempty"`
	CPUs           int             `msg:"5,omitempty"` // Sockets x CoresPerSocket, or that times ThreadsPerCore
	Boards         int             `msg:"6,omitempty"`
	Sockets        int             `msg:"7,omitempty"` // on all boards
	CoresPerSocket int             `msg:"8,omitempty"`
	ThreadsPerCore int             `msg:"9,omitempty"`
	RealMemory     MiB             `msg:"10,omitempty"`
	MemSpecLimit   MiB             `msg:"11,omitempty"` // kept back for the system
	TmpDisk        MiB             `msg:"12,omitempty"`
	Weight         uint32          `msg:"13,omitempty"`
	Features       []string        `msg:"14,omitempty"`
	Gres           []Gres          `msg:"15,omitempty"`
	State          NodeStateChange `msg:"16,omitempty"` // NodeDown, NodeDrain or NodeFailing if it starts so
	Reason         string          `msg:"17,omitempty"`
}

// Gres is one type of generic resource on a node.
type Gres struct {
	Name    string   `msg:"1,omitempty"`
	Type    string   `msg:"2,omitempty"`
	Count   int64    `msg:"3,omitempty"`
	Files   []string `msg:"4,omitempty"` // its devices, Count of them, or none if it is only a count
	EnvVars []string `msg:"5,omitempty"` // the variables that list a job's devices, such as CUDA_VISIBLE_DEVICES
}

// Cores returns the number of cores.
func (c *NodeConfig) Cores() int { return c.Sockets * c.CoresPerSocket }

// CPUsPerCore returns how many of the node's CPUs make a core.
func (c *NodeConfig) CPUsPerCore() int { return max(c.CPUs/max(c.Cores(), 1), 1) }

// JobMemory returns the memory that jobs may use.
func (c *NodeConfig) JobMemory() MiB { return c.RealMemory - c.MemSpecLimit }

// Node is the controller's record of a compute node.
type Node struct {
	Config        *NodeConfig `msg:"1,omitempty"` // never nil; Weight and Features include changes made with scontrol
	Facts         NodeFacts   `msg:"2,omitempty"` // as of its last registration; zero if it has never registered
	Down          bool        `msg:"3,omitempty"`
	Drain         bool        `msg:"4,omitempty"`
	Fail          bool        `msg:"5,omitempty"`
	NotResponding bool        `msg:"6,omitempty"`
	Automatic     bool        `msg:"7,omitempty"` // the controller, not an administrator, took it out of service
	Reason        string      `msg:"8,omitempty"`
	ReasonUser    string      `msg:"9,omitempty"`
	ReasonUID     UID         `msg:"10,omitempty"`
	ReasonAt      Time        `msg:"11,omitempty"`
	Comment       string      `msg:"12,omitempty"`
	Extra         string      `msg:"13,omitempty"`
	LastBusy      Time        `msg:"14,omitempty"`

	Used        NodeUse  `msg:"15,omitempty"`
	Completing  int      `msg:"16,omitempty"` // how many of its jobs are completing
	Load        NodeLoad `msg:"17,omitempty"` // from its last heartbeat; filled in only in replies
	Reserved    bool     `msg:"18,omitempty"` // a reservation has it now; this and the next two are filled in only in replies
	Maintenance bool     `msg:"19,omitempty"` // one for maintenance has
	Reservation string   `msg:"20,omitempty"` // its name, if the caller may know it
}

// NodeUse totals the shares that jobs hold on a node.
type NodeUse struct {
	Jobs      int         `msg:"1,omitempty"`
	CPUs      CPUSet      `msg:"2,omitempty"`
	Memory    MiB         `msg:"3,omitempty"`
	Gres      []GresShare `msg:"4,omitempty"` // empty, or one for each of Config.Gres
	Owner     UID         `msg:"5,omitempty"` // whose jobs they are, unless Mixed
	Mixed     bool        `msg:"6,omitempty"` // jobs of several users have run since the node was last empty
	OwnerOnly int         `msg:"7,omitempty"` // how many of the jobs refuse other users
}

// NodeFacts is what a node says of itself when it registers.
type NodeFacts struct {
	BootID        string   `msg:"1,omitempty"` // changes whenever all of the node's processes have been lost
	Arch          string   `msg:"2,omitempty"`
	OS            string   `msg:"3,omitempty"`
	Version       string   `msg:"4,omitempty"`
	CPUs          int      `msg:"5,omitempty"`
	Memory        MiB      `msg:"6,omitempty"`
	Booted        Time     `msg:"7,omitempty"`
	DaemonStarted Time     `msg:"8,omitempty"`
	Unenforced    []string `msg:"9,omitempty"` // the controls that the host's kernel refuses, in words
}

// NodeLoad is a sample of a node's load.
type NodeLoad struct {
	Hundredths int `msg:"1,omitempty"` // the load average, times 100
	FreeMemory MiB `msg:"2,omitempty"`
}

// Unknown reports whether the node has never registered.
func (n *Node) Unknown() bool { return n.Facts.BootID == "" }

// Usable reports whether new jobs may start on the node.
func (n *Node) Usable() bool {
	return !n.Down && !n.Drain && !n.Fail && !n.NotResponding && !n.Unknown()
}

// NodeStateChange is a value of State= in scontrol update or slurm.conf.
type NodeStateChange uint8

// The changes of a node's state.
const (
	NodeUnchanged NodeStateChange = iota
	NodeDown
	NodeDrain
	NodeFailing
	NodeResume
	NodeUndrain
	NodeIdle
)
