package slurmimport

import (
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"cluster/configgen"
	"cluster/inventory"
	"cluster/runtime/model"
	"cluster/runtime/slurmconf"
)

var update = flag.Bool("update", false, "rewrite the expected files in testdata")

func TestSite(t *testing.T) {
	result, err := Import("testdata/site/slurm.conf")
	if err != nil {
		t.Fatal(err)
	}
	notes := strings.Join(result.Dropped, "\n") + "\n\n" + strings.Join(result.Decide, "\n") + "\n"
	for name, got := range map[string]string{"testdata/site.yaml": string(result.Text), "testdata/site.notes": notes} {
		if *update {
			if err := os.WriteFile(name, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(name); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); run with -update and read the change:\n%s", name, err, got)
		}
	}
	if strings.Contains(notes+string(result.Text), "hunter2") {
		t.Error("a password was printed")
	}
}

func importText(slurm, gres string) (Result, error) {
	lines, err := slurmconf.ParseLines("slurm.conf", slurm)
	if err != nil {
		return Result{}, err
	}
	gresLines, err := slurmconf.ParseLines("gres.conf", gres)
	if err != nil {
		return Result{}, err
	}
	return convert(slurmconf.Files{Name: "slurm.conf", Slurm: lines, Gres: gresLines})
}

// regenerate returns the configuration that an imported inventory gives on hosts with one CPU.
func regenerate(t *testing.T, result Result) *model.Config {
	t.Helper()
	inv, err := inventory.Parse(inventory.DefaultFile, result.Text)
	if err != nil {
		t.Fatal(err)
	}
	facts := map[string]configgen.Facts{}
	for _, h := range inv.Hosts {
		facts[h.Name] = configgen.Facts{CPUs: 1}
	}
	config, err := configgen.Generate(inv, facts, "/opt")
	if err != nil {
		t.Fatalf("%v\nfrom:\n%s", err, result.Text)
	}
	return config.Runtime
}

func TestSameNodesAndPartitions(t *testing.T) {
	const gres = "Name=gpu Type=a File=/dev/nvidia[0-1]\nName=gpu Type=b File=/dev/nvidia5\n"
	const slurm = `ClusterName=c
ControlMachine=n1
DisableRootJobs=YES
DefMemPerCPU=100
GresTypes=gpu,disk
NodeName=n[1-3] NodeAddr=10.0.0.[3,1,2] NodeHostname=n[1-3] CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=1000 MemSpecLimit=10
NodeName=big Procs=64 RealMemory=2097152 TmpDisk=100 Weight=0 Features=a,b.c Gres=gpu:a:2,gpu:b:1,disk:1T
PartitionName=DEFAULT AllowAccounts=x Hidden=YES MaxNodes=2
PartitionName=one Nodes=n[1,3] Default=YES AllowAccounts=ALL DenyAccounts=y Priority=5 PriorityTier=2 DisableRootJobs=NO
PartitionName=two Nodes=ALL Hidden=NO DenyAccounts=y MaxTime=1-12 Shared=EXCLUSIVE
`
	want, _, err := slurmconf.Parse(slurm, gres)
	if err != nil {
		t.Fatal(err)
	}
	result, err := importText(slurm, gres)
	if err != nil {
		t.Fatal(err)
	}
	if got := regenerate(t, result); !reflect.DeepEqual(got.Nodes, want.Nodes) || !reflect.DeepEqual(got.Partitions, want.Partitions) {
		t.Errorf("got  %+v\n%+v\nwant %+v\n%+v", got.Nodes, got.Partitions, want.Nodes, want.Partitions)
	}
}

func TestLeftToDecide(t *testing.T) {
	for slurm, want := range map[string]string{
		"SlurmctldHost=h\nNodeName=n":                                  `named "cluster"`,
		"ControlMachine=h\nBackupController=b\nNodeName=n":             "tie-breaker",
		"SlurmctldHost=localhost\nNodeName=n":                          "cannot reach localhost",
		"SlurmctldHost=10.0.0.1\nNodeName=n":                           "is called head",
		"SlurmctldHost=h\nNodeName=n[1-2] NodeAddr=h Port=[7001-7002]": "n[1-2] share addresses",
		"SlurmctldHost=h\nNodeName=n Features=a/b":                     `feature "a/b" is left out`,
		"SlurmctldHost=h\nNodeName=n\nPartitionName=p Nodes=n":         "p is now",
		"SlurmctldHost=h\nNodeName=n\nDownNodes=n":                     "keeps n out of service",
	} {
		if result, err := importText(slurm, ""); err != nil || !strings.Contains(strings.Join(result.Decide, "\n"), want) {
			t.Errorf("got %q, %v; want %s", result.Decide, err, want)
		}
	}
}

func TestNotASite(t *testing.T) {
	for slurm, want := range map[string]string{
		"NodeName=n":      "SlurmctldHost is missing",
		"SlurmctldHost=h": "defines no nodes",
		"SlurmctldHost=h\nNodeName=n\nPartitionName=p Nodes=m": "slurm.conf:3",
	} {
		if _, err := importText(slurm, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzImport checks that whatever imports also gives a configuration that loads.
func FuzzImport(f *testing.F) {
	f.Add("SlurmctldHost=h(10.0.0.1)\nKillWait=1\nNodeName=n[1-2] CPUs=2 RealMemory=9 Gres=gpu:1\nPartitionName=p Nodes=ALL MaxNodes=1\n",
		"Name=gpu File=/dev/nvidia0\n")
	f.Fuzz(func(t *testing.T, slurm, gres string) {
		if result, err := importText(slurm, gres); err == nil && len(regenerate(t, result).Nodes) == 0 {
			t.Errorf("no node is left of:\n%s", result.Text)
		}
	})
}
