package slurmjson

import "cluster/runtime/model"

type node struct {
	Architecture              string `json:"architecture"`
	BurstbufferNetworkAddress string `json:"burstbuffer_network_address"`
	Boards                    int    `json:"boards"`
	BootTime                  number `json:"boot_time"`
	ClusterName               string `json:"cluster_name"`
	Cores                     int    `json:"cores"`
	SpecializedCores          int    `json:"specialized_cores"`
	CPUBinding                int    `json:"cpu_binding"`
	CPULoad                   int    `json:"cpu_load"`
	FreeMem                   number `json:"free_mem"`
	CPUs                      int    `json:"cpus"`
	EffectiveCPUs             int    `json:"effective_cpus"`
	SpecializedCPUs           string `json:"specialized_cpus"`
	Energy                    struct {
		AverageWatts           int  `json:"average_watts"`
		BaseConsumedEnergy     int  `json:"base_consumed_energy"`
		ConsumedEnergy         int  `json:"consumed_energy"`
		CurrentWatts           zero `json:"current_watts"`
		PreviousConsumedEnergy int  `json:"previous_consumed_energy"`
		LastCollected          int  `json:"last_collected"`
	} `json:"energy"`
	ExternalSensors      struct{}  `json:"external_sensors"`
	Extra                string    `json:"extra"`
	Power                struct{}  `json:"power"`
	Features             []string  `json:"features"`
	ActiveFeatures       []string  `json:"active_features"`
	GPUSpec              string    `json:"gpu_spec"`
	Gres                 string    `json:"gres"`
	GresDrained          string    `json:"gres_drained"`
	GresUsed             string    `json:"gres_used"`
	InstanceID           string    `json:"instance_id"`
	InstanceType         string    `json:"instance_type"`
	LastBusy             number    `json:"last_busy"`
	MCSLabel             string    `json:"mcs_label"`
	SpecializedMemory    model.MiB `json:"specialized_memory"`
	Name                 string    `json:"name"`
	NextStateAfterReboot []string  `json:"next_state_after_reboot"`
	Address              string    `json:"address"`
	Hostname             string    `json:"hostname"`
	State                []string  `json:"state"`
	OperatingSystem      string    `json:"operating_system"`
	Owner                string    `json:"owner"`
	Partitions           []string  `json:"partitions"`
	Port                 uint16    `json:"port"`
	RealMemory           model.MiB `json:"real_memory"`
	ResCoresPerGPU       int       `json:"res_cores_per_gpu"`
	Comment              string    `json:"comment"`
	Reason               string    `json:"reason"`
	ReasonChangedAt      number    `json:"reason_changed_at"`
	ReasonSetByUser      string    `json:"reason_set_by_user"`
	ResumeAfter          zero      `json:"resume_after"`
	Reservation          string    `json:"reservation"`
	AllocMemory          model.MiB `json:"alloc_memory"`
	AllocCPUs            int       `json:"alloc_cpus"`
	AllocIdleCPUs        int       `json:"alloc_idle_cpus"`
	TRESUsed             string    `json:"tres_used"`
	TRESWeighted         whole     `json:"tres_weighted"`
	SlurmdStartTime      number    `json:"slurmd_start_time"`
	Sockets              int       `json:"sockets"`
	Threads              int       `json:"threads"`
	TemporaryDisk        model.MiB `json:"temporary_disk"`
	Weight               uint32    `json:"weight"`
	TRES                 string    `json:"tres"`
	Version              string    `json:"version"`
}

type partition struct {
	Nodes struct {
		AllowedAllocation string `json:"allowed_allocation"`
		Configured        string `json:"configured"`
		Total             int    `json:"total"`
	} `json:"nodes"`
	Accounts struct {
		Allowed string `json:"allowed"`
		Deny    string `json:"deny"`
	} `json:"accounts"`
	Groups struct {
		Allowed string `json:"allowed"`
	} `json:"groups"`
	QOS struct {
		Allowed  string `json:"allowed"`
		Deny     string `json:"deny"`
		Assigned string `json:"assigned"`
	} `json:"qos"`
	Alternate string `json:"alternate"`
	TRES      struct {
		BillingWeights string `json:"billing_weights"`
		Configured     string `json:"configured"`
	} `json:"tres"`
	Cluster    string `json:"cluster"`
	SelectType none   `json:"select_type"`
	CPUs       struct {
		TaskBinding int `json:"task_binding"`
		Total       int `json:"total"`
	} `json:"cpus"`
	Defaults struct {
		MemoryPerCPU           int64  `json:"memory_per_cpu"`
		PartitionMemoryPerCPU  number `json:"partition_memory_per_cpu"`
		PartitionMemoryPerNode number `json:"partition_memory_per_node"`
		Time                   number `json:"time"`
		Job                    string `json:"job"`
	} `json:"defaults"`
	GraceTime model.Duration `json:"grace_time"`
	Maximums  struct {
		CPUsPerNode            number `json:"cpus_per_node"`
		CPUsPerSocket          number `json:"cpus_per_socket"`
		MemoryPerCPU           int64  `json:"memory_per_cpu"`
		PartitionMemoryPerCPU  number `json:"partition_memory_per_cpu"`
		PartitionMemoryPerNode number `json:"partition_memory_per_node"`
		Nodes                  number `json:"nodes"`
		Shares                 int    `json:"shares"`
		Oversubscribe          struct {
			Jobs  int  `json:"jobs"`
			Flags none `json:"flags"`
		} `json:"oversubscribe"`
		Time          number `json:"time"`
		OverTimeLimit number `json:"over_time_limit"`
	} `json:"maximums"`
	Minimums struct {
		Nodes int `json:"nodes"`
	} `json:"minimums"`
	Name     string `json:"name"`
	NodeSets string `json:"node_sets"`
	Priority struct {
		JobFactor uint16 `json:"job_factor"`
		Tier      uint16 `json:"tier"`
	} `json:"priority"`
	Timeouts struct {
		Resume  number `json:"resume"`
		Suspend number `json:"suspend"`
	} `json:"timeouts"`
	Partition struct {
		State []string `json:"state"`
	} `json:"partition"`
	SuspendTime number `json:"suspend_time"`
}

type span struct {
	Minimum int64 `json:"minimum"`
	Maximum int64 `json:"maximum"`
}

type tally struct {
	Allocated int `json:"allocated"`
	Idle      int `json:"idle"`
	Other     int `json:"other"`
	Total     int `json:"total"`
}

type nodeGroup struct {
	Port uint16 `json:"port"`
	Node struct {
		State []string `json:"state"`
	} `json:"node"`
	Nodes struct {
		tally
		Hostnames none     `json:"hostnames"`
		Addresses none     `json:"addresses"`
		Nodes     []string `json:"nodes"`
	} `json:"nodes"`
	CPUs struct {
		tally
		span
		Load    span `json:"load"`
		PerNode struct {
			Max number `json:"max"`
		} `json:"per_node"`
	} `json:"cpus"`
	Sockets span `json:"sockets"`
	Cores   span `json:"cores"`
	Threads span `json:"threads"`
	Disk    span `json:"disk"`
	Memory  struct {
		span
		Free struct {
			Minimum number `json:"minimum"`
			Maximum number `json:"maximum"`
		} `json:"free"`
		Allocated model.MiB `json:"allocated"`
	} `json:"memory"`
	Weight   span `json:"weight"`
	Features struct {
		Total  string `json:"total"`
		Active string `json:"active"`
	} `json:"features"`
	Gres struct {
		Total string `json:"total"`
		Used  string `json:"used"`
	} `json:"gres"`
	Cluster string `json:"cluster"`
	Comment string `json:"comment"`
	Extra   string `json:"extra"`
	Reason  struct {
		Description string     `json:"description"`
		Time        model.Time `json:"time"`
		User        string     `json:"user"`
	} `json:"reason"`
	Reservation  string `json:"reservation"`
	ResourceSpec struct {
		CPUs   string    `json:"cpus"`
		Memory model.MiB `json:"memory"`
	} `json:"resource_spec"`
	Partition partition `json:"partition"`
}

type license struct {
	LicenseName                                     string
	Total, Used, Free                               int64
	Remote                                          bool
	Reserved, LastConsumed, LastDeficit, LastUpdate int
}

type ping struct {
	Hostname   string `json:"hostname"`
	Pinged     string `json:"pinged"`
	Responding bool   `json:"responding"`
	Latency    int64  `json:"latency"`
	Mode       string `json:"mode"`
	Primary    bool   `json:"primary"`
}
