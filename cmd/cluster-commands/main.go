// Command cluster-commands is sbatch, squeue, srun and the other Slurm commands. The name of the link through
// which it is called chooses one.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/paths"
)

func main() {
	name := filepath.Base(os.Args[0])
	for _, command := range commands() {
		if command.name == name {
			c := &cli.Command{
				Name: name, Path: os.Args[0], Args: os.Args[1:], Env: os.Environ(),
				Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
			}
			c.Client = client.New(c.Getenv)
			os.Exit(command.main(c))
		}
	}
	fmt.Fprintf(os.Stderr, "%s: call this program through a link named one of: %s\n",
		name, strings.Join(paths.Commands(), ", "))
	os.Exit(2)
}
