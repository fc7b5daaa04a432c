// Cluster-shepherd runs batch scripts and steps on a compute node. The node daemon and systemd start it.
package main

import (
	"fmt"
	"os"

	"cluster/runtime/paths"
	"cluster/runtime/shepherd"
	"cluster/runtime/shepherd/spool"
)

const usage = `usage: cluster-shepherd hold [SPOOL]   start shepherds for the node daemon, as cluster-jobs.service
       cluster-shepherd tend [SPOOL]   run the steps that the node daemon assigns
`

func main() {
	if len(os.Args) > 1 && os.Args[1] == shepherd.PrologCommand {
		os.Exit(shepherd.ExecAfterPrologs(os.Args[2:]))
	}
	commands := map[string]func(spool.Folder) error{"hold": shepherd.Hold, "tend": shepherd.Tend}
	if len(os.Args) < 2 || len(os.Args) > 3 || commands[os.Args[1]] == nil {
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	}
	folder := paths.Installed.Spool()
	if len(os.Args) == 3 {
		folder = os.Args[2]
	}
	if err := commands[os.Args[1]](spool.Folder(folder)); err != nil {
		fmt.Fprintf(os.Stderr, "cluster-shepherd %s: %v\n", os.Args[1], err)
		os.Exit(1)
	}
}
