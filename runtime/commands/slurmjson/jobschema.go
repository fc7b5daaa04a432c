package slurmjson

import "cluster/runtime/model"

type job struct {
	Account          string   `json:"account"`
	AccrueTime       number   `json:"accrue_time"`
	AdminComment     string   `json:"admin_comment"`
	AllocatingNode   string   `json:"allocating_node"`
	ArrayJobID       number   `json:"array_job_id"`
	ArrayTaskID      number   `json:"array_task_id"`
	ArrayMaxTasks    number   `json:"array_max_tasks"`
	ArrayTaskString  string   `json:"array_task_string"`
	AssociationID    int      `json:"association_id"`
	BatchFeatures    string   `json:"batch_features"`
	BatchFlag        bool     `json:"batch_flag"`
	BatchHost        string   `json:"batch_host"`
	Flags            []string `json:"flags"`
	BurstBuffer      string   `json:"burst_buffer"`
	BurstBufferState string   `json:"burst_buffer_state"`
	Cluster          string   `json:"cluster"`
	ClusterFeatures  string   `json:"cluster_features"`
	Command          string   `json:"command"`
	Comment          string   `json:"comment"`
	Container        string   `json:"container"`
	ContainerID      string   `json:"container_id"`
	Contiguous       bool     `json:"contiguous"`
	CoreSpec         int      `json:"core_spec"`
	ThreadSpec       int      `json:"thread_spec"`
	CoresPerSocket   number   `json:"cores_per_socket"`
	BillableTRES     struct {
		Set      bool  `json:"set"`
		Infinite bool  `json:"infinite"`
		Number   whole `json:"number"`
	} `json:"billable_tres"`
	CPUsPerTask              number        `json:"cpus_per_task"`
	CPUFrequencyMinimum      number        `json:"cpu_frequency_minimum"`
	CPUFrequencyMaximum      number        `json:"cpu_frequency_maximum"`
	CPUFrequencyGovernor     number        `json:"cpu_frequency_governor"`
	CPUsPerTRES              string        `json:"cpus_per_tres"`
	Cron                     string        `json:"cron"`
	Deadline                 number        `json:"deadline"`
	DelayBoot                zero          `json:"delay_boot"`
	Dependency               string        `json:"dependency"`
	DerivedExitCode          exitCode      `json:"derived_exit_code"`
	EligibleTime             number        `json:"eligible_time"`
	EndTime                  number        `json:"end_time"`
	ExcludedNodes            string        `json:"excluded_nodes"`
	ExitCode                 exitCode      `json:"exit_code"`
	Extra                    string        `json:"extra"`
	FailedNode               string        `json:"failed_node"`
	Features                 string        `json:"features"`
	FederationOrigin         string        `json:"federation_origin"`
	FederationSiblingsActive string        `json:"federation_siblings_active"`
	FederationSiblingsViable string        `json:"federation_siblings_viable"`
	GresDetail               []string      `json:"gres_detail"`
	GroupID                  model.GID     `json:"group_id"`
	GroupName                string        `json:"group_name"`
	HetJobID                 zero          `json:"het_job_id"`
	HetJobIDSet              string        `json:"het_job_id_set"`
	HetJobOffset             zero          `json:"het_job_offset"`
	JobID                    model.JobID   `json:"job_id"`
	JobResources             *jobResources `json:"job_resources"`
	JobSizeStr               none          `json:"job_size_str"`
	JobState                 []string      `json:"job_state"`
	LastSchedEvaluation      number        `json:"last_sched_evaluation"`
	Licenses                 string        `json:"licenses"`
	MailType                 []string      `json:"mail_type"`
	MailUser                 string        `json:"mail_user"`
	MaxCPUs                  zero          `json:"max_cpus"`
	MaxNodes                 number        `json:"max_nodes"`
	MCSLabel                 string        `json:"mcs_label"`
	MemoryPerTRES            string        `json:"memory_per_tres"`
	Name                     string        `json:"name"`
	Network                  string        `json:"network"`
	Nodes                    string        `json:"nodes"`
	Nice                     int32         `json:"nice"`
	TasksPerCore             number        `json:"tasks_per_core"`
	TasksPerTRES             number        `json:"tasks_per_tres"`
	TasksPerNode             number        `json:"tasks_per_node"`
	TasksPerSocket           number        `json:"tasks_per_socket"`
	TasksPerBoard            zero          `json:"tasks_per_board"`
	CPUs                     number        `json:"cpus"`
	NodeCount                number        `json:"node_count"`
	Tasks                    number        `json:"tasks"`
	Partition                string        `json:"partition"`
	Prefer                   string        `json:"prefer"`
	MemoryPerCPU             number        `json:"memory_per_cpu"`
	MemoryPerNode            number        `json:"memory_per_node"`
	MinimumCPUsPerNode       number        `json:"minimum_cpus_per_node"`
	MinimumTmpDiskPerNode    number        `json:"minimum_tmp_disk_per_node"`
	Power                    struct {
		Flags none `json:"flags"`
	} `json:"power"`
	PreemptTime             number    `json:"preempt_time"`
	PreemptableTime         zero      `json:"preemptable_time"`
	PreSusTime              number    `json:"pre_sus_time"`
	Hold                    bool      `json:"hold"`
	Priority                number    `json:"priority"`
	PriorityByPartition     none      `json:"priority_by_partition"`
	Profile                 []string  `json:"profile"`
	QOS                     string    `json:"qos"`
	Reboot                  bool      `json:"reboot"`
	RequiredNodes           string    `json:"required_nodes"`
	RequiredSwitches        int       `json:"required_switches"`
	Requeue                 bool      `json:"requeue"`
	ResizeTime              zero      `json:"resize_time"`
	RestartCnt              uint32    `json:"restart_cnt"`
	ResvName                string    `json:"resv_name"`
	ScheduledNodes          string    `json:"scheduled_nodes"`
	SELinuxContext          string    `json:"selinux_context"`
	Shared                  []string  `json:"shared"`
	SocketsPerBoard         int       `json:"sockets_per_board"`
	SocketsPerNode          number    `json:"sockets_per_node"`
	StartTime               number    `json:"start_time"`
	StateDescription        string    `json:"state_description"`
	StateReason             string    `json:"state_reason"`
	StandardError           string    `json:"standard_error"`
	StandardInput           string    `json:"standard_input"`
	StandardOutput          string    `json:"standard_output"`
	SubmitTime              number    `json:"submit_time"`
	SuspendTime             number    `json:"suspend_time"`
	SystemComment           string    `json:"system_comment"`
	TimeLimit               number    `json:"time_limit"`
	TimeMinimum             number    `json:"time_minimum"`
	ThreadsPerCore          number    `json:"threads_per_core"`
	TRESBind                string    `json:"tres_bind"`
	TRESFreq                string    `json:"tres_freq"`
	TRESPerJob              string    `json:"tres_per_job"`
	TRESPerNode             string    `json:"tres_per_node"`
	TRESPerSocket           string    `json:"tres_per_socket"`
	TRESPerTask             string    `json:"tres_per_task"`
	TRESReqStr              string    `json:"tres_req_str"`
	TRESAllocStr            string    `json:"tres_alloc_str"`
	UserID                  model.UID `json:"user_id"`
	UserName                string    `json:"user_name"`
	MaximumSwitchWaitTime   int       `json:"maximum_switch_wait_time"`
	WCKey                   string    `json:"wckey"`
	CurrentWorkingDirectory string    `json:"current_working_directory"`
}

type exitCode struct {
	Status     []string `json:"status"`
	ReturnCode number   `json:"return_code"`
	Signal     struct {
		ID   number `json:"id"`
		Name string `json:"name"`
	} `json:"signal"`
}

type jobResources struct {
	SelectType []string `json:"select_type"`
	Nodes      struct {
		Count      int          `json:"count"`
		SelectType []string     `json:"select_type"`
		List       string       `json:"list"`
		Whole      bool         `json:"whole"`
		Allocation []allocation `json:"allocation"`
	} `json:"nodes"`
	CPUs           int    `json:"cpus"`
	ThreadsPerCore number `json:"threads_per_core"`
}

type allocation struct {
	Index int    `json:"index"`
	Name  string `json:"name"`
	CPUs  struct {
		Count int `json:"count"`
		Used  int `json:"used"`
	} `json:"cpus"`
	Memory struct {
		Used      model.MiB `json:"used"`
		Allocated model.MiB `json:"allocated"`
	} `json:"memory"`
	Sockets []socket `json:"sockets"`
}

type socket struct {
	Index int    `json:"index"`
	Cores []core `json:"cores"`
}

type core struct {
	Index  int      `json:"index"`
	Status []string `json:"status"`
}

type jobState struct {
	JobID string   `json:"job_id"`
	State []string `json:"state"`
}

type step struct {
	Array struct {
		JobID  model.JobID  `json:"job_id"`
		TaskID model.TaskID `json:"task_id"`
	} `json:"array"`
	Cluster     string `json:"cluster"`
	Container   string `json:"container"`
	ContainerID string `json:"container_id"`
	CPU         struct {
		Frequency struct {
			Min      number `json:"min"`
			Max      number `json:"max"`
			Governor number `json:"governor"`
		} `json:"frequency"`
	} `json:"cpu"`
	TRES struct {
		Per struct {
			CPU    string `json:"cpu"`
			Memory string `json:"memory"`
			Step   string `json:"step"`
			Node   string `json:"node"`
			Socket string `json:"socket"`
			Task   string `json:"task"`
		} `json:"per"`
		Allocation string `json:"allocation"`
		Binding    string `json:"binding"`
		Frequency  string `json:"frequency"`
	} `json:"tres"`
	Name          string `json:"name"`
	Network       string `json:"network"`
	Nodes         string `json:"nodes"`
	NumberCPUs    int    `json:"number_cpus"`
	NumberTasks   int    `json:"number_tasks"`
	Partition     string `json:"partition"`
	ReservedPorts string `json:"reserved_ports"`
	Time          struct {
		Running number `json:"running"`
		Start   number `json:"start"`
		Limit   number `json:"limit"`
	} `json:"time"`
	Srun struct {
		Host string `json:"host"`
		PID  int    `json:"pid"`
	} `json:"srun"`
	State      []string `json:"state"`
	ID         string   `json:"id"`
	SubmitLine string   `json:"submit_line"`
	Task       struct {
		Distribution string `json:"distribution"`
	} `json:"task"`
	User string `json:"user"`
}
