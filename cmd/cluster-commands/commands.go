package main

import (
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/sacct"
	"cluster/runtime/commands/sacctmgr"
	"cluster/runtime/commands/sbatch"
	"cluster/runtime/commands/scancel"
	"cluster/runtime/commands/scontrol"
	"cluster/runtime/commands/sdiag"
	"cluster/runtime/commands/seff"
	"cluster/runtime/commands/sinfo"
	"cluster/runtime/commands/sprio"
	"cluster/runtime/commands/squeue"
	"cluster/runtime/commands/sreport"
	"cluster/runtime/commands/srun"
	"cluster/runtime/commands/sshare"
	"cluster/runtime/commands/sstat"
)

//go:generate go test -run TestCompatibilityPage . -update

type command struct {
	name   string
	main   func(*cli.Command) int
	manual func() cli.Manual
}

func commands() []command {
	return []command{
		{"sacct", sacct.Main, sacct.Manual},
		{"sacctmgr", sacctmgr.Main, sacctmgr.Manual},
		{"salloc", srun.Salloc, srun.SallocManual},
		{"sbatch", sbatch.Main, sbatch.Manual},
		{"scancel", scancel.Main, scancel.Manual},
		{"scontrol", scontrol.Main, scontrol.Manual},
		{"sdiag", sdiag.Main, sdiag.Manual},
		{"seff", seff.Main, seff.Manual},
		{"sinfo", sinfo.Main, sinfo.Manual},
		{"sprio", sprio.Main, sprio.Manual},
		{"squeue", squeue.Main, squeue.Manual},
		{"sreport", sreport.Main, sreport.Manual},
		{"srun", srun.Main, srun.Manual},
		{"sshare", sshare.Main, sshare.Manual},
		{"sstat", sstat.Main, sstat.Manual},
	}
}
