package slurmconf

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cluster/runtime/model"
)

// minimal takes lines 1 and 2 of every configuration here.
const minimal = "ClusterName=lab\nSlurmctldHost=head(10.0.0.1)\n"

func parse(t *testing.T, slurmConf, gresConf string) *model.Config {
	t.Helper()
	config, warnings, err := Parse(minimal+slurmConf, gresConf)
	if err != nil || len(warnings) > 0 {
		t.Fatalf("error %v, warnings %q", err, warnings)
	}
	return config
}

func same[V any](t *testing.T, what string, got, want V) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestDefaults(t *testing.T) {
	config := parse(t, "NodeName=n1\nPartitionName=p Nodes=ALL", "")
	same(t, "settings", config.Settings, model.Settings{
		ClusterName: "lab", Backfill: true, PreemptMode: model.PreemptOff, Weights: model.PriorityWeights{MaxAge: 7 * model.Day},
		Controllers: []model.Host{{Name: "head", Address: "10.0.0.1", Port: 6817}},
		Dbd:         model.Host{Name: "head", Address: "10.0.0.1", Port: 6819},
		SlurmUser:   "root", FirstJobID: 1, MaxJobID: 67043328, MaxJobCount: 5000000, MaxArraySize: 1001,
		MaxStepCount: 40000, MinJobAge: 300, KillWait: 30, GatherInterval: 30, SlurmdTimeout: 300,
		JobRequeue: true, WholeCores: true, TrackMemory: true, Multifactor: true, Accounting: model.Accounting{HalfLife: 7 * model.Day},
		PropagateLimits: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, MailProg: "/bin/mail",
	})
	same(t, "nodes", config.Nodes, []model.NodeConfig{{
		Name: "n1", Hostname: "n1", Address: "n1", Port: 6818, CPUs: 1, Boards: 1, Sockets: 1,
		CoresPerSocket: 1, ThreadsPerCore: 1, RealMemory: 1, Weight: 1,
	}})
	same(t, "partitions", config.Partitions, []model.Partition{
		{Name: "p", Nodes: "n1", MaxTime: model.Unlimited, PriorityTier: 1, PriorityJobFactor: 1},
	})
}

func TestSettings(t *testing.T) {
	s := parse(t, `SelectTypeParameters=cr_cpu,CR_LLN
TaskPlugin=task/affinity,task/cgroup
EnforcePartLimits=yes
DefMemPerCPU=2G
Licenses=a,b:3;a:2
PropagateResourceLimitsExcept=MEMLOCK,CORE
DependencyParameters=kill_invalid_depend
MailServer=smtp.example.org
AccountingStorageHost=10.0.0.9
NodeName=db NodeAddr=10.0.0.9`, "").Settings
	same(t, "switches", []bool{s.WholeCores, s.TrackMemory, s.LeastLoaded, s.Confine, s.KillInvalidDepend}, []bool{false, false, true, true, true})
	same(t, "EnforcePartLimits", s.EnforcePartLimits, model.EnforceAny)
	same(t, "memory", s.DefaultMemory, model.Memory{Size: 2048, Per: model.PerCPU})
	same(t, "licenses", s.Licenses, []model.License{{Name: "a", Count: 3}, {Name: "b", Count: 3}})
	same(t, "limits", s.PropagateLimits, []int{0, 1, 2, 3, 5, 6, 7, 9})
	same(t, "mail server", s.MailServer, "smtp.example.org:25")
	same(t, "dbd", s.Dbd, model.Host{Name: "db", Address: "10.0.0.9", Port: 6819})
}

func TestLegacyControllerKeys(t *testing.T) {
	config, _, err := Parse("ClusterName=c\nControlAddr=10.0.0.1\nControlMachine=a\nBackupController=b\nSlurmctldPort=7000-7003", "")
	if err != nil {
		t.Fatal(err)
	}
	same(t, "controllers", config.Settings.Controllers, []model.Host{{Name: "a", Address: "10.0.0.1", Port: 7000}, {Name: "b", Address: "b", Port: 7000}})
}

func TestTopology(t *testing.T) {
	for line, want := range map[string][4]int{ // CPUs, sockets, cores, threads, as Slurm 24.11 reports them
		"CPUs=4":                  {4, 4, 1, 1},
		"CPUs=8 ThreadsPerCore=2": {8, 4, 1, 2},
		"CPUs=8 CoresPerSocket=4": {8, 2, 4, 1},
		"Sockets=2 CoresPerSocket=4 ThreadsPerCore=2":        {16, 2, 4, 2},
		"CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2": {8, 2, 4, 2},
		"Boards=2 SocketsPerBoard=2 CoresPerSocket=4":        {16, 4, 4, 1},
		"Boards=2 Sockets=4 Procs=4":                         {4, 4, 1, 1},
	} {
		n := parse(t, "NodeName=n1 "+line, "").Nodes[0]
		same(t, line, [4]int{n.CPUs, n.Sockets, n.CoresPerSocket, n.ThreadsPerCore}, want)
	}
}

func TestNodesAndPartitions(t *testing.T) {
	config := parse(t, `PartitionName=DEFAULT MaxTime=1-0 AllowGroups=staff
PartitionName=a Nodes=fast,n1 Default=YES
PartitionName=DEFAULT Hidden=yes
PartitionName=b Nodes=feature{ib} MaxTime=30 AllowGroups=ALL
NodeName=DEFAULT RealMemory=100
NodeName=n[9-10] NodeAddr=10.0.0.[1-2] Port=7001-7002 Features=ib
NodeName=DEFAULT Weight=5
NodeName=n[1-2] NodeHostname=box
NodeSet=fast Feature=ib Nodes=n2
DownNodes=n2 State=DRAIN Reason="ticket #12"`, "")
	type brief struct {
		name, address string
		port          uint16
		memory        model.MiB
		weight        uint32
		state         model.NodeStateChange
		reason        string
	}
	var nodes []brief
	for _, n := range config.Nodes {
		nodes = append(nodes, brief{n.Name, n.Address, n.Port, n.RealMemory, n.Weight, n.State, n.Reason})
	}
	same(t, "nodes", nodes, []brief{
		{"n1", "box", 6818, 100, 5, model.NodeUnchanged, ""}, {"n2", "box", 6818, 100, 5, model.NodeDrain, "ticket #12"},
		{"n9", "10.0.0.1", 7001, 100, 1, model.NodeUnchanged, ""}, {"n10", "10.0.0.2", 7002, 100, 1, model.NodeUnchanged, ""},
	})
	same(t, "partitions", config.Partitions, []model.Partition{
		{Name: "a", Nodes: "n[1-2,9-10]", Default: true, MaxTime: model.Day, AllowGroups: []string{"staff"}, PriorityTier: 1, PriorityJobFactor: 1},
		{Name: "b", Nodes: "n[9-10]", Hidden: true, MaxTime: 30 * model.Minute, PriorityTier: 1, PriorityJobFactor: 1},
	})
	same(t, "what scontrol create starts from", config.PartitionDefaults.MaxTime, model.Day)
}

func TestGres(t *testing.T) {
	config := parse(t, "GresTypes=gpu,bw\nNodeName=n1 Gres=gpu:a:2,gpu:b:1,bw:4K\nNodeName=n[2-3] Gres=gpu", `
NodeName=n1 Name=gpu Type=b File=/dev/g2 Flags=amd_gpu_env
NodeName=n1 Name=gpu Type=a File=/dev/g[0-1] Flags=no_gpu_env
NodeName=n2 Name=gpu Type=a File=/dev/g[0-1]
NodeName=n3 Name=gpu File=/dev/g7`)
	_, all := gpuVariables()
	same(t, "n1", config.Nodes[0].Gres, []model.Gres{
		{Name: "gpu", Type: "a", Count: 2, Files: []string{"/dev/g0", "/dev/g1"}},
		{Name: "gpu", Type: "b", Count: 1, Files: []string{"/dev/g2"}, EnvVars: []string{"ROCR_VISIBLE_DEVICES"}},
		{Name: "bw", Count: 4096},
	})
	same(t, "n2", config.Nodes[1].Gres, []model.Gres{{Name: "gpu", Count: 1, Files: []string{"/dev/g0"}, EnvVars: all}})
	same(t, "n3", config.Nodes[2].Gres[0].Files, []string{"/dev/g7"})
}

func TestErrorsNameTheLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"KilWait=5":                          `slurm.conf:3: unknown key "KilWait"; did you mean KillWait?`,
		"NodeName=n1 \\\n RealMemry=5":       `slurm.conf:3: unknown key "RealMemry"; did you mean RealMemory?`,
		"NodeName=n1\nRealMemory=5":          "slurm.conf:4: RealMemory belongs on a line that starts with NodeName=",
		"KillWait=soon":                      "slurm.conf:3: KillWait=soon: not a whole number",
		"NodeName=n[1-2]\n\nNodeName=n2":     "slurm.conf:5: node n2 is already defined at slurm.conf:3",
		"NodeName=n[1-3] NodeAddr=a,b":       "NodeAddr has 2 entries, but NodeName has 3",
		"NodeName=../n1":                     `"../n1" is not a name`,
		"NodeName=n/1":                       `"n/1" is not a name`,
		"NodeName=n1 Features=a, b":          `expected KEY=VALUE at "b"`,
		`NodeName=n1 Reason="open`:           "no closing quote",
		"NodeName=n1 Gres=gpu:1,gpu:a:1":     "both with and without a type",
		"NodeName=n[1-99999999]":             "too large",
		"PartitionName=p Nodes=n7":           "slurm.conf:3: no NodeName line defines n7",
		"PartitionName=p MaxNodes=0":         "MaxNodes=0: not a whole number from 1",
		"PartitionName=p\nPartitionName=p":   "slurm.conf:4: partition p is already defined",
		"SelectTypeParameters=CR_Core_Memry": "unknown option CR_CORE_MEMRY",
		"TaskPlugin=task/cgrop":              "task/cgrop is none of",
		"Include other.conf":                 "an Include line cannot be used here",
	} {
		if _, _, err := Parse(minimal+text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
	}
}

func TestWhatHasNoEffectIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"TrackWCKey=yes":                            "slurm.conf:3: TrackWCKey=yes: not supported",
		"FastSchedule=1":                            "FastSchedule=1: Slurm 24.11 no longer has this key",
		"SlurmdLogFile=/var/log/x":                  "SlurmdLogFile=/var/log/x: the runtime does not need",
		"TaskPlugin=task/affinity":                  "task/affinity alone has no effect",
		"SchedulerParameters=defer,max_array_tasks": ": max_array_tasks is not supported",
		"KillWait=1\nkillwait=2":                    "slurm.conf:4: KillWait=2 replaces the earlier KillWait=1",
		"NodeName=n1 CPUs=8 Sockets=2":              "using CPUs=2",
		"NodeName=n1 CpuSpecList=0":                 "CpuSpecList=0: not supported",
		"GresTypes=gpu\nNodeName=n[1-2] Gres=gpu:2": "gres.conf names 0 devices",
		"PartitionName=p MaxCPUsPerSocket=2":        "MaxCPUsPerSocket=2: not supported",
		"PartitionName=p OverSubscribe=FORCE:4":     "jobs do not share CPUs",
		"PartitionName=p MaxTime=1 DefaultTime=2":   "DefaultTime is longer than MaxTime",
	} {
		if _, warnings, err := Parse(minimal+text, ""); err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], want) {
			t.Errorf("%q: got %q, %v; want one warning with %q", text, warnings, err, want)
		}
	}
	parse(t, "InactiveLimit=0\nMpiDefault=none\nSwitchType=switch/none\nSchedulerType=sched/backfill", "") // these ask for nothing
}

func TestShown(t *testing.T) {
	shown := parse(t, "killwait=2\nDefMemPerCPU=1G\nPriorityType=priority/basic", "").Shown
	wanted := []string{"ClusterName", "DefMemPerCPU", "DefMemPerNode", "KillWait", "Licenses", "MaxMemPerNode", "PriorityWeightAge", "SlurmctldHost[0]"}
	var got []string
	for _, setting := range shown {
		if slices.Contains(wanted, setting.Key) {
			got = append(got, setting.Key+" = "+setting.Value)
		}
	}
	same(t, "shown", got, []string{
		"ClusterName = lab", "DefMemPerCPU = 1024", "KillWait = 2 sec", "Licenses = (null)",
		"MaxMemPerNode = UNLIMITED", "SlurmctldHost[0] = head(10.0.0.1)",
	})
}

func TestLoadFollowsIncludes(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"slurm.conf":     minimal + "GresTypes=gpu\ninclude %c-nodes.conf",
		"lab-nodes.conf": "NodeName=n1 Gres=gpu:1",
		"gres.conf":      "Name=gpu File=/dev/g0",
		"loop.conf":      "Include loop.conf",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	config, _, err := Load(filepath.Join(dir, "slurm.conf"))
	if err != nil {
		t.Fatal(err)
	}
	same(t, "devices", config.Nodes[0].Gres[0].Files, []string{"/dev/g0"})
	if _, _, err := Load(filepath.Join(dir, "loop.conf")); err == nil || !strings.Contains(err.Error(), "include itself") {
		t.Errorf("a file that includes itself: %v", err)
	}
}

func TestSetPartition(t *testing.T) {
	start := model.Partition{Name: "p", Nodes: "n[1-3]", MaxTime: model.Hour}
	p := start
	if err := SetPartition(&p, []model.Setting{{Key: "state", Value: "drain"}, {Key: "Nodes+", Value: "n[4-5]"}, {Key: "Nodes", Value: "-n2,+n9"}}); err != nil {
		t.Fatal(err)
	}
	same(t, "changed", p, model.Partition{Name: "p", Nodes: "n[1,3-5,9]", MaxTime: model.Hour, State: model.PartitionDrain})
	for _, bad := range []model.Setting{{Key: "MaxCPUsPerSocket", Value: "2"}, {Key: "Bogus", Value: "1"}, {Key: "DefaultTime", Value: "2:00:00"}, {Key: "Nodes", Value: "n["}} {
		p = start
		if err := SetPartition(&p, []model.Setting{{Key: "Hidden", Value: "yes"}, bad}); err == nil {
			t.Errorf("%v was accepted", bad)
		}
		same(t, "after a refusal", p, start)
	}
}
