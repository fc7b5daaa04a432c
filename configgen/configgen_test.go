package configgen

import (
	"bytes"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cluster/inventory"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

var update = flag.Bool("update", false, "rewrite the expected files in testdata")

const programs = "/usr/local/lib/cluster/current"

type tester interface {
	Helper()
	Fatal(...any)
}

func generate(t tester, text string, facts map[string]Facts) *Config {
	t.Helper()
	inv, err := inventory.Parse("cluster.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	config, err := Generate(inv, facts, programs)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// oneNode returns an inventory whose only compute host, n1, has the given further keys.
func oneNode(keys string) string {
	return "name: lab\nhosts:\n- {name: head, roles: controller}\n- {name: n1, roles: compute, " + keys + "}\n"
}

func machine(address string, memory model.MiB, gpus ...GPU) Facts {
	return Facts{Address: netip.MustParseAddr(address), CPUs: 32, Sockets: 2, CoresPerSocket: 8, ThreadsPerCore: 2, Memory: memory, GPUs: gpus}
}

func a100(n int) GPU { return GPU{NVIDIA, "NVIDIA A100-SXM4-40GB", fmt.Sprint("/dev/nvidia", n)} }

func site(t *testing.T) *Config {
	t.Helper()
	return generate(t, `
name: lab
hosts:
  - {name: head, roles: [controller, login]}
  - {name: db, roles: dbd}
  - {name: "n[1-3]", roles: compute, features: [avx2, ib]}
  - {name: "gpu[1-2]", roles: compute, settings: {Weight: 10}}
  - {name: amd1, roles: compute}
partitions:
  - {name: batch, nodes: "n[1-3]", max_time: 5-0, default_time: 60}
  - {name: gpu, nodes: "gpu[1-2],amd1", settings: {AllowGroups: vision}}
  - {name: all}
  - {name: spare, nodes: []}
shared: [/home, {path: /data/big-files, server: amd1}]
mail: {server: smtp.example.org, from: cluster@example.org}
settings: {ReturnToService: 1, SlurmdPort: 7000}
`, map[string]Facts{
		"head": machine("10.0.0.10", 16000), "db": machine("10.0.0.9", 16000),
		"n1": machine("10.0.0.11", 64210), "n2": machine("10.0.0.12", 64198), "n3": machine("10.0.0.13", 64210),
		"gpu1": machine("10.0.0.21", 515000, a100(0), a100(1)), "gpu2": machine("10.0.0.22", 515000, a100(0), a100(1)),
		"amd1": machine("fd00::1", 257000, GPU{AMD, "AMD Instinct MI210", "/dev/dri/renderD128"}),
	})
}

func TestSlurmFiles(t *testing.T) {
	config := site(t)
	for name, got := range map[string][]byte{"testdata/slurm.conf": config.SlurmConf, "testdata/gres.conf": config.GresConf} {
		if *update {
			if err := os.WriteFile(name, got, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs (%v); run with -update and read the change:\n%s", name, err, got)
		}
	}
	if len(config.Warnings) > 0 {
		t.Errorf("some of it has no effect: %q", config.Warnings)
	}
	s, amd := config.Runtime.Settings, config.Runtime.Nodes[0]
	if !s.Confine || !s.TrackMemory || s.ReturnToService != 1 || s.Dbd != (model.Host{Name: "db", Address: "10.0.0.9", Port: 6819}) {
		t.Errorf("the runtime reads %+v", s)
	}
	if amd.Address != "fd00::1" || amd.Port != 7000 || !reflect.DeepEqual(amd.Gres[0].EnvVars, []string{"ROCR_VISIBLE_DEVICES"}) {
		t.Errorf("the runtime reads %+v", amd)
	}
}

func TestFilesOfEachHost(t *testing.T) {
	config := site(t)
	content := map[string]string{}
	for name, want := range map[string]string{
		"head": `slurm.conf gres.conf 60-cluster.conf cluster-relay.service cluster-controller.service data-big\x2dfiles.mount cluster.exports cluster-mounts.service`,
		"db":   `slurm.conf gres.conf 60-cluster.conf cluster-relay.service cluster-dbd.service home.mount data-big\x2dfiles.mount cluster-mounts.service`,
		"amd1": `slurm.conf gres.conf 60-cluster.conf 60-cluster.conf cluster-relay.service cluster-jobs.service cluster-node.service home.mount cluster.exports cluster-mounts.service`,
	} {
		host, _ := config.inv.Host(name)
		var names []string
		for _, file := range config.Files(host) {
			base := file.Path[strings.LastIndex(file.Path, "/")+1:]
			names, content[name+":"+base] = append(names, base), string(file.Content)
			if !bytes.HasPrefix(file.Content, []byte("# Generated")) {
				t.Errorf("%s does not say where it comes from", file.Path)
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s gets %s", name, got)
		}
	}
	for file, want := range map[string]string{
		"head:cluster-controller.service": "\nExecStart=" + programs + "/clusterd controller\nUser=slurm\n",
		"head:cluster-relay.service":      "\nRuntimeDirectory=cluster\n",
		"db:cluster-mounts.service":       "\nExecStart=/bin/systemctl start /home /data/big-files\n",
		"amd1:cluster-jobs.service":       "\nDelegate=yes\n",
		"head:cluster.exports":            "\n/home 10.0.0.11(rw,sync,root_squash,no_subtree_check)\n",
		`db:data-big\x2dfiles.mount`:      "\nWhat=[fd00::1]:/data/big-files\nWhere=/data/big-files\n",
	} {
		if !strings.Contains(content[file], want) {
			t.Errorf("%s lacks %q:\n%s", file, want, content[file])
		}
	}
	if strings.Contains(content["db:home.mount"], "WantedBy") {
		t.Error("a mount of /home that is part of the boot keeps everyone from logging in while its server is down")
	}
}

// A mail program such as sendmail is set-user-ID or set-group-ID.
func TestControllerMayGainPrivilegesOnlyForAMailProgram(t *testing.T) {
	for text, want := range map[string]bool{oneNode("cpus: 1"): false, oneNode("cpus: 1") + "mail: {server: smtp}\n": true} {
		if got := bytes.Contains(generate(t, text, nil).content[ControllerUnit.Path()], []byte("NoNewPrivileges=yes")); got != want {
			t.Errorf("NoNewPrivileges is %v for:\n%s", got, text)
		}
	}
}

func TestOverrides(t *testing.T) {
	facts := map[string]Facts{"n1": machine("10.0.0.1", 64000, GPU{NVIDIA, "Tesla T4", "/dev/nvidia0"}, a100(1), a100(2))}
	for keys, want := range map[string]string{
		"":                       "CPUs=32 Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=63232 MemSpecLimit=3161 Gres=gpu:t4:1,gpu:a100-sxm4-40gb:2\n",
		"cpus: 32":               "CPUs=32 Sockets=2 CoresPerSocket=8 ThreadsPerCore=2",
		"cpus: 6":                "CPUs=6 Sockets=1 CoresPerSocket=6 ThreadsPerCore=1",
		"cpus: 8, sockets: 2":    "CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=1",
		"threads_per_core: 1":    "CPUs=16 Sockets=2 CoresPerSocket=8 ThreadsPerCore=1",
		"memory: 8G, gres: none": "RealMemory=8192\n",
		"gres: gpu:A100:2":       "Type=A100 File=/dev/nvidia[1-2] Flags=nvidia_gpu_env\n",
		"gres: gpu:2":            "Name=gpu File=/dev/nvidia[0-1] ",
		"cpus: 16, sockets: 2, cores_per_socket: 8, threads_per_core: 2": "CPUs=16 Sockets=2 CoresPerSocket=8 ThreadsPerCore=2",
		"memory: 34G, settings: {MemSpecLimit: 2G}":                      "DefMemPerCPU=1024\n",
	} {
		config := generate(t, oneNode(keys), facts)
		if got := string(config.SlurmConf) + string(config.GresConf); !strings.Contains(got, want) || len(config.Warnings) > 0 {
			t.Errorf("{%s} lacks %q, or warns %q:\n%s", keys, want, config.Warnings, got)
		}
	}
	for keys, want := range map[string]string{"cpus: 64": "has 32 CPUs", "memory: 1T": "has 64000 MiB", "gres: gpu:4": "fewer GPUs"} {
		if got := generate(t, oneNode(keys), facts).Warnings; len(got) == 0 || !strings.Contains(got[0], want) {
			t.Errorf("{%s} warns %q", keys, got)
		}
	}
}

func TestSettingsReplaceDefaults(t *testing.T) {
	facts := map[string]Facts{"n1": machine("10.0.0.1", 64000)}
	for settings, absent := range map[string]string{
		"DefMemPerNode: 4G":             "DefMemPerCPU",
		"MaxMemPerCPU: 1G":              "DefMemPerCPU=1877",
		"SelectTypeParameters: CR_CPU":  "DefMemPerCPU",
		"SelectType: select/linear":     "CR_Core",
		"PropagateResourceLimits: NONE": "Except",
		"taskplugin: task/none":         "task/cgroup",
	} {
		plain, set := generate(t, oneNode(""), facts), generate(t, oneNode("")+"settings: {"+settings+"}\n", facts)
		if !bytes.Contains(plain.SlurmConf, []byte(absent)) || bytes.Contains(set.SlurmConf, []byte(absent)) || len(set.Warnings) > 0 {
			t.Errorf("{%s} does not displace %s, or warns %q", settings, absent, set.Warnings)
		}
	}
	if got := generate(t, oneNode("")+"settings: {SlurmdLogFile: /var/log/x}\n", facts).Warnings; len(got) != 1 {
		t.Errorf("a key without effect warns %q", got)
	}
}

func TestJobIDsGoOnFromAKeptHistory(t *testing.T) {
	const text = "name: c\nhosts: [{name: h, roles: [controller, compute]}]\n"
	for _, test := range []struct {
		settings   string
		next, want model.JobID
	}{{"", 0, 1}, {"", 500, 500}, {"", 67_000_000, 1}, {"settings: {firstjobid: 9}", 500, 9}, {"settings: {MaxJobId: 400}", 500, 1}} {
		host := machine("10.0.0.1", 8000)
		host.NextJobID = test.next
		if got := generate(t, text+test.settings, map[string]Facts{"h": host}).Runtime.Settings.FirstJobID; got != test.want {
			t.Errorf("%+v: the first job ID is %d", test, got)
		}
	}
}

func TestHostThatWasNeverInspected(t *testing.T) {
	text := oneNode("") + "- {name: n2, roles: compute}\npartitions: [{name: p, nodes: [n1, n2]}]\n"
	config := generate(t, text, map[string]Facts{"n2": machine("10.0.0.2", 4000)})
	if got := config.Runtime; len(got.Nodes) != 1 || got.Partitions[0].Nodes != "n2" || len(config.Warnings) != 1 {
		t.Errorf("got %+v with warnings %q", got, config.Warnings)
	}
}

func TestWhatAHostReportsStaysText(t *testing.T) {
	inv, err := inventory.Parse("cluster.yaml", []byte(oneNode("")))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Generate(inv, map[string]Facts{"n1": machine("10.0.0.1", 4000, GPU{NVIDIA, "", "/dev/x\nInclude /etc/shadow"})}, programs); err == nil {
		t.Error("a line break in a device's name was accepted")
	}
	if _, err := Generate(inv, nil, "/opt/a b"); err == nil {
		t.Error("a space in the program folder was accepted")
	}
	rapid.Check(t, func(t *rapid.T) {
		gpu := GPU{NVIDIA, rapid.String().Draw(t, "model"), "/dev/nvidia0"}
		config := generate(t, oneNode(""), map[string]Facts{"n1": machine("10.0.0.1", 4000, gpu)})
		if got := config.Runtime.Nodes[0].Gres; len(got) != 1 || got[0].Type != gpu.Type() || got[0].Count != 1 || len(config.Warnings) > 0 {
			t.Fatalf("got %+v with warnings %q", got, config.Warnings)
		}
	})
}

func TestMemoryThatWobblesChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := machine("10.0.0.1", model.MiB(rapid.Int64Range(256, 16<<20).Draw(t, "memory")))
		later, halved := first, first
		later.Memory += first.Memory * model.MiB(rapid.IntRange(-9, 9).Draw(t, "thousandths")) / 1000
		halved.Memory /= 2
		conf := func(f Facts) *Config { return generate(t, oneNode(""), map[string]Facts{"n1": f}) }
		if got := conf(later.Settle(first)); !bytes.Equal(got.SlurmConf, conf(first).SlurmConf) || got.Runtime.Nodes[0].RealMemory > later.Memory {
			t.Fatalf("%d MiB after %d gives:\n%s", later.Memory, first.Memory, got.SlurmConf)
		}
		if got := conf(halved.Settle(first)).Runtime.Nodes[0].RealMemory; got > halved.Memory || got < halved.Memory*97/100 {
			t.Fatalf("%d MiB are offered of %d", got, halved.Memory)
		}
	})
}

// TestRuntimeReadsWhatWasMeant also checks that a job with the default memory fits every CPU of its partition.
func TestRuntimeReadsWhatWasMeant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`(n|rack[12]-n)0?[0-9]{1,2}`), 1, 12, rapid.ID).Draw(t, "names")
		facts := map[string]Facts{}
		for i, name := range names {
			f := machine(fmt.Sprint("10.0.0.", 100-i), rapid.SampledFrom([]model.MiB{1000, 64000, 2 << 20}).Draw(t, "memory"))
			f.CPUs = rapid.SampledFrom([]int{32, 20}).Draw(t, "cpus")
			facts[name] = f
		}
		some := names[:rapid.IntRange(1, len(names)).Draw(t, "members")]
		config := generate(t, fmt.Sprintf("name: c\nhosts:\n- {name: head, roles: controller}\n- {name: %q, roles: compute}\n"+
			"partitions: [{name: p, nodes: %q}]\n", strings.Join(names, ","), strings.Join(some, ",")), facts).Runtime
		members, _ := hostlist.Expand(config.Partitions[0].Nodes)
		if len(config.Nodes) != len(names) || !slices.Equal(slices.Sorted(slices.Values(members)), slices.Sorted(slices.Values(some))) {
			t.Fatalf("got %+v", config)
		}
		perCPU := max(config.Partitions[0].DefaultMemory.Size, config.Settings.DefaultMemory.Size)
		for _, n := range config.Nodes {
			if f := facts[n.Name]; n.Address != f.Address.String() || n.CPUs != f.CPUs {
				t.Fatalf("%+v became %+v", f, n)
			}
			if perCPU == 0 || slices.Contains(some, n.Name) && perCPU*model.MiB(n.CPUs) > n.JobMemory() {
				t.Fatalf("%d MiB a CPU does not fit %+v", perCPU, n)
			}
		}
	})
}
