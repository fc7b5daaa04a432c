package sbatch

import (
	"bytes"
	"fmt"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/joboptions"
)

// directives are the words on a script's #SBATCH lines. Those of all lines form one command line.
type directives struct {
	script  script
	words   []string
	foreign bool // the script may also have lines for PBS or LSF
}

func (d *directives) any() bool { return len(d.words) > 0 || d.foreign }

// readDirectives reads the #SBATCH lines that come before the script's first command.
func readDirectives(c *cli.Command, s script) (directives, error) {
	d := directives{script: s}
	if s.wrapped {
		return d, nil
	}
	d.foreign = bytes.Contains(s.text, []byte("\n#PBS")) || bytes.Contains(s.text, []byte("\n#BSUB"))
	number, warned := 0, false
	for line := range bytes.Lines(s.text) {
		number++
		rest, found := bytes.CutPrefix(line, []byte("#SBATCH"))
		if old, isOld := bytes.CutPrefix(line, []byte("#SLURM")); isOld {
			if !warned {
				c.Errorf("Change from #SLURM to #SBATCH in your script and verify the options are valid in sbatch")
			}
			rest, found, warned = old, true, true
		}
		if !found && isCommand(line) {
			break
		} else if !found {
			continue
		}
		words, err := s.split(rest, number)
		if err != nil {
			return d, err
		}
		d.words = append(d.words, words...)
	}
	return d, nil
}

func isCommand(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) > 0 && line[0] != '#'
}

// split cuts a directive into words, with quotes, backslashes and comments much as a shell has them. As in
// Slurm, an empty word ends the line.
func (s *script) split(line []byte, number int) (words []string, err error) {
	line = bytes.TrimSuffix(line, []byte("\n"))
	var word []byte
	var quote byte
	started := false
scan:
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
			word, started = append(word, line[min(i, len(line)):min(i+1, len(line))]...), true
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case c == '"' || c == '\'':
			quote, started = c, true
		case c == '#':
			break scan
		case strings.IndexByte(" \t\r\v\f", c) < 0:
			word, started = append(word, c), true
		case started && len(word) == 0:
			break scan
		case started:
			words, word, started = append(words, string(word)), word[:0], false
			line, i = line[i:], 0
		}
	}
	if quote != 0 {
		return nil, cli.WithStatus(1, cli.Fatal(fmt.Sprintf("%s: line %d: Unmatched `%c` in [%s]", s.name, number, quote, line)))
	}
	if len(word) > 0 {
		words = append(words, string(word))
	}
	return words, nil
}

// apply gives o the script's options: Slurm's, and then those meant for other schedulers.
func (d *directives) apply(c *cli.Command, o *joboptions.Options, ignorePBS bool) error {
	operands, err := o.ParseArgs(d.words)
	switch {
	case err != nil:
		return err
	case len(operands) > 0 && (strings.EqualFold(operands[0], "hetjob") || strings.EqualFold(operands[0], "packjob")):
		return cli.WithStatus(joboptions.BadOption, joboptions.ErrHeterogeneous)
	case len(operands) > 0:
		return cli.WithStatus(joboptions.BadOption, fmt.Errorf("Invalid directive found in batch script: %s", operands[0]))
	case !d.foreign || ignorePBS || o.Batch.IgnorePBS:
		return nil
	}
	if found, err := d.script.translate(c, o, "#BSUB", lsfOptions()); found || err != nil {
		return err
	}
	_, err = d.script.translate(c, o, "#PBS", pbsOptions())
	return err
}
