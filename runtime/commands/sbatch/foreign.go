package sbatch

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/joboptions"
	"cluster/runtime/model"
)

type foreignOption = getopt.Option[joboptions.Options]

// translate applies the lines that start with another scheduler's mark, and reports whether there were any.
// Unlike #SBATCH lines, they may follow commands.
func (s *script) translate(c *cli.Command, o *joboptions.Options, mark string, options []foreignOption) (bool, error) {
	const mostCommands = 100
	var words []string
	number, commands := 0, 0
	for line := range bytes.Lines(s.text) {
		number++
		if rest, found := bytes.CutPrefix(line, []byte(mark)); found {
			more, err := s.split(rest, number)
			if err != nil {
				return true, err
			}
			words = append(words, more...)
		} else if isCommand(line) {
			if commands++; commands > mostCommands {
				break
			}
		}
	}
	operands, err := (&getopt.Table[joboptions.Options]{Options: options, InOrder: true}).Parse(o, words)
	if syntax, ok := errors.AsType[getopt.SyntaxError](err); ok {
		c.Infof("%s", syntax)
		err = errors.New("Unrecognized command line parameter ?")
	} else if err == nil && len(operands) > 0 {
		err = fmt.Errorf("Invalid argument: %s", operands[0])
	}
	return len(words) > 0, err
}

// same declares an option whose value goes unchanged to one of sbatch's.
func same(short byte, name string) foreignOption {
	return valued(short, func(o *joboptions.Options, value string) error { return o.Set(name, value) })
}

func valued(short byte, set func(*joboptions.Options, string) error) foreignOption {
	return foreignOption{Short: short, Arg: "VALUE", Set: set}
}

func lsfOptions() []foreignOption {
	return []foreignOption{
		same('c', "chdir"), same('e', "error"), same('J', "job-name"), same('o', "output"), same('q', "partition"),
		same('m', "nodelist"), same('W', "time"),
		valued('M', func(o *joboptions.Options, kibibytes string) error { return o.Set("mem-per-cpu", kibibytes+"K") }),
		valued('n', func(o *joboptions.Options, v string) error { return o.Set("ntasks", v[strings.Index(v, ",")+1:]) }),
		{Short: 'x', Set: func(o *joboptions.Options, _ string) error { return o.Set("exclusive", "") }},
	}
}

func pbsOptions() []foreignOption {
	options := []foreignOption{
		same('a', "begin"), same('A', "account"), same('d', "chdir"), same('e', "error"), same('J', "array"),
		same('M', "mail-user"), same('N', "job-name"), same('o', "output"), same('p', "nice"), same('q', "partition"),
		same('t', "array"), same('w', "chdir"),
		valued('l', pbsResources), valued('m', pbsMail), valued('W', pbsAttribute),
		valued('v', func(o *joboptions.Options, list string) error {
			return o.Set("export", strings.TrimPrefix(o.Export()+","+list, ","))
		}),
	}
	// Slurm passes over these too.
	nothing := func(*joboptions.Options, string) error { return nil }
	for _, letter := range []byte("cCjkrSu") {
		options = append(options, valued(letter, nothing))
	}
	for _, letter := range []byte("hIVz") {
		options = append(options, foreignOption{Short: letter, Set: nothing})
	}
	return options
}

func pbsMail(o *joboptions.Options, letters string) error {
	return o.Set("mail-type", strings.NewReplacer("a", "FAIL,", "b", "BEGIN,", "e", "END,", "n", "NONE,").Replace(letters))
}

func pbsAttribute(o *joboptions.Options, text string) error {
	switch key, value, _ := strings.Cut(text, "="); strings.ToLower(key) {
	case "depend":
		return o.Set("dependency", value)
	case "umask":
		umask, err := strconv.ParseUint(value, 8, 9)
		if err != nil {
			return fmt.Errorf("Invalid umask: %s", value)
		}
		o.Batch.Umask = new(uint32(umask))
	}
	return nil
}

// pbsResources reads the list of -l. Slurm passes over the resources that it does not know.
func pbsResources(o *joboptions.Options, list string) error {
	for entry := range strings.SplitSeq(list, ",") {
		var err error
		switch key, value, _ := strings.Cut(entry, "="); key {
		case "nodes":
			err = pbsNodes(o, value)
		case "select":
			err = pbsSelect(o, entry)
		case "walltime", "cput", "pcput":
			err = o.Set("time", value)
		case "mem", "nice":
			err = o.Set(key, value)
		case "file":
			err = o.Set("tmp", value)
		case "ncpus":
			err = o.Set("mincpus", value)
		case "proc":
			err = o.Set("constraint", value)
		case "mppnodes":
			err = o.Set("nodelist", value)
		case "naccelerators":
			err = o.Set("gres", model.GPU+":"+value)
		case "accelerator":
			if strings.EqualFold(value, "true") && !o.Given("gres") {
				err = o.Set("gres", model.GPU+":1")
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pbsNodes reads groups such as 2:ppn=4:gpus=1 or n1, joined by "+".
func pbsNodes(o *joboptions.Options, text string) error {
	var hosts []string
	nodes, perNode := 0, 0
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ':' || r == '+' }) {
		key, value, keyed := strings.Cut(part, "=")
		if count, err := strconv.ParseUint(part, 10, 24); err == nil {
			nodes += int(count)
		} else if count, err := strconv.ParseUint(value, 10, 24); err == nil && key == "ppn" {
			perNode += int(count)
		} else if key == "gpus" {
			if err := o.Set("gres", model.GPU+":"+value); err != nil {
				return err
			}
		} else if !keyed {
			hosts = append(hosts, part)
		}
	}
	if len(hosts) > 0 {
		if err := o.Set("nodelist", strings.Join(hosts, ",")); err != nil {
			return err
		}
	}
	return setCounts(o, count{"nodes", nodes}, count{"ntasks", perNode * max(nodes, 1)})
}

// pbsSelect reads a chunk such as select=2:ncpus=4:mpiprocs=2:mem=1gb.
func pbsSelect(o *joboptions.Options, text string) error {
	var nodes, cpus, tasks, cpusPerTask int
	for part := range strings.SplitSeq(text, ":") {
		switch key, value, _ := strings.Cut(part, "="); key {
		case "select":
			nodes, _ = strconv.Atoi(value)
		case "ncpus":
			cpus, _ = strconv.Atoi(value)
		case "mpiprocs":
			tasks, _ = strconv.Atoi(value)
		case "mem":
			if err := o.Set("mem", value); err != nil {
				return err
			}
		}
	}
	if tasks > 0 && cpus > tasks && cpus%tasks == 0 {
		cpusPerTask = cpus / tasks
	}
	return setCounts(o, count{"nodes", nodes}, count{"mincpus", cpus}, count{"ntasks-per-node", tasks},
		count{"cpus-per-task", cpusPerTask})
}

type count struct {
	option string
	value  int
}

// setCounts applies those of the counts that are not zero.
func setCounts(o *joboptions.Options, counts ...count) error {
	for _, c := range counts {
		if c.value == 0 {
			continue
		}
		if err := o.Set(c.option, strconv.Itoa(c.value)); err != nil {
			return err
		}
	}
	return nil
}
