package slurmjson

import "cluster/runtime/model"

type pastJob struct {
	Account string `json:"account"`
	Comment struct {
		Administrator string `json:"administrator"`
		Job           string `json:"job"`
		System        string `json:"system"`
	} `json:"comment"`
	AllocationNodes int       `json:"allocation_nodes"`
	Array           pastArray `json:"array"`
	Association     struct {
		Account   string `json:"account"`
		Cluster   string `json:"cluster"`
		Partition string `json:"partition"`
		User      string `json:"user"`
		ID        uint32 `json:"id"`
	} `json:"association"`
	Block           string      `json:"block"`
	Cluster         string      `json:"cluster"`
	Constraints     string      `json:"constraints"`
	Container       string      `json:"container"`
	DerivedExitCode exitCode    `json:"derived_exit_code"`
	Time            pastJobTime `json:"time"`
	ExitCode        exitCode    `json:"exit_code"`
	Extra           string      `json:"extra"`
	FailedNode      string      `json:"failed_node"`
	Flags           []string    `json:"flags"`
	Group           string      `json:"group"`
	Het             struct {
		JobID     int    `json:"job_id"`
		JobOffset number `json:"job_offset"`
	} `json:"het"`
	JobID    model.JobID `json:"job_id"`
	Name     string      `json:"name"`
	Licenses string      `json:"licenses"`
	MCS      struct {
		Label string `json:"label"`
	} `json:"mcs"`
	Nodes     string `json:"nodes"`
	Partition string `json:"partition"`
	Hold      bool   `json:"hold"`
	Priority  number `json:"priority"`
	QOS       string `json:"qos"`
	QOSReq    string `json:"qosreq"`
	Required  struct {
		CPUs          int    `json:"CPUs"`
		MemoryPerCPU  number `json:"memory_per_cpu"`
		MemoryPerNode number `json:"memory_per_node"`
	} `json:"required"`
	KillRequestUser string `json:"kill_request_user"`
	RestartCnt      uint32 `json:"restart_cnt"`
	Reservation     struct {
		ID   int    `json:"id"`
		Name string `json:"name"`
	} `json:"reservation"`
	Script         string `json:"script"`
	StdinExpanded  string `json:"stdin_expanded"`
	StdoutExpanded string `json:"stdout_expanded"`
	StderrExpanded string `json:"stderr_expanded"`
	Stdout         string `json:"stdout"`
	Stderr         string `json:"stderr"`
	Stdin          string `json:"stdin"`
	State          struct {
		Current []string `json:"current"`
		Reason  string   `json:"reason"`
	} `json:"state"`
	Steps      []pastStep `json:"steps"`
	SubmitLine string     `json:"submit_line"`
	TRES       struct {
		Allocated []tresAmount `json:"allocated"`
		Requested []tresAmount `json:"requested"`
	} `json:"tres"`
	UsedGres string `json:"used_gres"`
	User     string `json:"user"`
	WCKey    struct {
		WCKey string `json:"wckey"`
		Flags none   `json:"flags"`
	} `json:"wckey"`
	WorkingDirectory string `json:"working_directory"`
}

type pastArray struct {
	JobID  model.JobID `json:"job_id"`
	Limits struct {
		Max struct {
			Running struct {
				Tasks int `json:"tasks"`
			} `json:"running"`
		} `json:"max"`
	} `json:"limits"`
	TaskID number `json:"task_id"`
	Task   string `json:"task"`
}

type pastJobTime struct {
	Elapsed    model.Duration `json:"elapsed"`
	Eligible   model.Time     `json:"eligible"`
	End        model.Time     `json:"end"`
	Planned    number         `json:"planned"`
	Start      model.Time     `json:"start"`
	Submission model.Time     `json:"submission"`
	Suspended  model.Duration `json:"suspended"`
	System     cpuTime        `json:"system"`
	Limit      number         `json:"limit"`
	Total      cpuTime        `json:"total"`
	User       cpuTime        `json:"user"`
}

type cpuTime struct {
	Seconds      int64 `json:"seconds"`
	Microseconds int64 `json:"microseconds"`
}

type pastStep struct {
	Time struct {
		Elapsed   model.Duration `json:"elapsed"`
		End       number         `json:"end"`
		Start     number         `json:"start"`
		Suspended model.Duration `json:"suspended"`
		System    cpuTime        `json:"system"`
		Total     cpuTime        `json:"total"`
		User      cpuTime        `json:"user"`
	} `json:"time"`
	ExitCode exitCode `json:"exit_code"`
	Nodes    struct {
		Count int      `json:"count"`
		Range string   `json:"range"`
		List  []string `json:"list"`
	} `json:"nodes"`
	Tasks struct {
		Count int `json:"count"`
	} `json:"tasks"`
	PID string `json:"pid"`
	CPU struct {
		RequestedFrequency struct {
			Min number `json:"min"`
			Max number `json:"max"`
		} `json:"requested_frequency"`
		Governor string `json:"governor"`
	} `json:"CPU"`
	KillRequestUser string   `json:"kill_request_user"`
	State           []string `json:"state"`
	Statistics      struct {
		CPU struct {
			ActualFrequency int `json:"actual_frequency"`
		} `json:"CPU"`
		Energy struct {
			Consumed zero `json:"consumed"`
		} `json:"energy"`
	} `json:"statistics"`
	Step struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	} `json:"step"`
	Task struct {
		Distribution string `json:"distribution"`
	} `json:"task"`
	TRES struct {
		Requested tresUsage    `json:"requested"` // Slurm's name for TRESUsageIn
		Consumed  tresUsage    `json:"consumed"`  // and for TRESUsageOut
		Allocated []tresAmount `json:"allocated"`
	} `json:"tres"`
}

type tresUsage struct {
	Max     []tresExtreme `json:"max"`
	Min     []tresExtreme `json:"min"`
	Average []tresAmount  `json:"average"`
	Total   []tresAmount  `json:"total"`
}

type tresAmount struct {
	Type  string `json:"type"`
	Name  string `json:"name"`
	ID    int    `json:"id"`
	Count int64  `json:"count"`
}

type tresExtreme struct {
	tresAmount
	Task int    `json:"task"`
	Node string `json:"node"`
}
