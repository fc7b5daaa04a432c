// Package cli is what the Slurm commands share: their surroundings, their error lines and exit statuses, and
// the handling of their command lines.
package cli

import (
	"errors"
	"io"
	"strings"

	"cluster/runtime/client"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/version"
)

// Command is one run of a command.
type Command struct {
	Name   string   // sbatch, squeue...
	Path   string   // how it was called: the first word of its command line
	Args   []string // the rest of its command line
	Env    []string // NAME=VALUE
	Stdin  io.Reader
	Stdout io.Writer // not buffered
	Stderr io.Writer
	Client *client.Client
}

// LookupEnv returns a variable's value, and whether it is set.
func (c *Command) LookupEnv(name string) (string, bool) {
	for _, entry := range c.Env {
		if len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// Getenv returns a variable's value, or "" if it is not set.
func (c *Command) Getenv(name string) string {
	value, _ := c.LookupEnv(name)
	return value
}

// Line returns the command line as the accounting records show it.
func (c *Command) Line() string { return strings.Join(append([]string{c.Path}, c.Args...), " ") }

// Parse fills options from the environment and then from the command line, and returns the operands. A
// command passes any error on to Exit, which also covers --help, --usage and --version.
func Parse[T any](c *Command, table *getopt.Table[T], options *T) ([]string, error) {
	if err := table.ApplyEnv(options, c.Getenv); err != nil {
		return nil, err
	}
	return ParseArgs(c, table, options, c.Args)
}

// ParseArgs is Parse for one list of words, without the environment.
func ParseArgs[T any](c *Command, table *getopt.Table[T], options *T, args []string) ([]string, error) {
	operands, err := table.Parse(options, args)
	show, ok := errors.AsType[getopt.Show](err)
	if !ok {
		return operands, err
	}
	text := "slurm " + version.Slurm + "\n"
	switch show {
	case getopt.ShowHelp:
		text = table.Help(c.Name)
	case getopt.ShowUsage:
		text = table.Usage(c.Name)
	}
	if _, err := io.WriteString(c.Stdout, text); err != nil {
		return nil, err
	}
	return nil, Status(0)
}

// Manual is what docs/compatibility.md says of a command.
type Manual struct {
	Options []getopt.Description
	Lists   []List
}

// List is a further table in a Manual, such as the fields of --format or the verbs of scontrol.
type List struct {
	Title   string
	Columns []string
	Rows    [][]string // Markdown
}
