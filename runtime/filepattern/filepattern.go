// Package filepattern expands the patterns, such as slurm-%j.out, that name a job's input and output files.
package filepattern

import (
	"strconv"
	"strings"

	"cluster/runtime/model"
)

// Values is what a pattern's symbols stand for.
type Values struct {
	Job       *model.Job
	Step      model.StepID
	Node      string // %N
	NodeIndex int    // %n
	Rank      int    // %t
}

// BatchIO returns the patterns of a batch job's three streams, with the defaults filled in.
func BatchIO(job *model.Job) model.IO {
	files := job.Spec.IO
	if files.Stdin == "" {
		files.Stdin = "/dev/null"
	}
	if files.Stdout == "" {
		files.Stdout = "slurm-%j.out"
		if job.Array != nil {
			files.Stdout = "slurm-%A_%a.out"
		}
	}
	if files.Stderr == "" {
		files.Stderr = files.Stdout
	}
	return files
}

// Path expands pattern and, unless the result is absolute, puts folder before it.
func Path(pattern, folder string, values Values) string {
	name := Expand(pattern, values)
	if strings.HasPrefix(name, "/") {
		return name
	}
	return strings.TrimSuffix(folder, "/") + "/" + name
}

// Expand replaces the symbols in pattern. A pattern with a backslash has none: it only loses its escapes.
func Expand(pattern string, values Values) string {
	if strings.Contains(pattern, `\`) {
		return strings.NewReplacer(`\\`, `\`, `\`, "").Replace(pattern)
	}
	var name []byte
	for {
		text, rest, found := strings.Cut(pattern, "%")
		name = append(name, text...)
		if !found {
			return string(name)
		}
		digits, symbol := cutWidth(rest)
		if longer, ok := values.appendSymbol(name, symbol, digits); ok {
			name, pattern = longer, symbol[1:]
		} else if digits != "" {
			name, pattern = append(name, digits...), symbol
		} else {
			name, pattern = append(name, '%'), strings.TrimPrefix(rest, "%")
		}
	}
}

// PerTask reports whether pattern names a file for each task or node, rather than one for the whole step.
func PerTask(pattern string) bool {
	job := &model.Job{Spec: &model.JobSpec{}}
	return Expand(pattern, Values{Job: job}) != Expand(pattern, Values{Job: job, Node: "n", NodeIndex: 1, Rank: 1})
}

func cutWidth(text string) (digits, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	return text[:len(text)-len(rest)], rest
}

// appendSymbol appends the value of the symbol that text starts with, if it is one.
func (v *Values) appendSymbol(name []byte, text, width string) ([]byte, bool) {
	if text == "" {
		return nil, false
	}
	array, task := v.Job.ID, model.NoTask
	if v.Job.Array != nil {
		array, task = v.Job.Array.ID, v.Job.Array.Task
	}
	switch text[0] {
	case 'A':
		return appendPadded(name, array.String(), width), true
	case 'a':
		return appendPadded(name, task.String(), width), true
	case 'b':
		return appendPadded(name, (task % 10).String(), width), true
	case 'J', 'j':
		name = appendPadded(name, v.Job.ID.String(), width)
		if text[0] == 'J' && v.Step != model.BatchStep {
			name = append(append(name, '.'), v.Step.String()...)
		}
		return name, true
	case 's':
		if v.Step == model.BatchStep {
			width = ""
		}
		return appendPadded(name, v.Step.String(), width), true
	case 'n':
		return appendPadded(name, strconv.Itoa(v.NodeIndex), width), true
	case 't':
		return appendPadded(name, strconv.Itoa(v.Rank), width), true
	case 'N':
		return append(name, v.Node...), true
	case 'u':
		return append(name, v.Job.Owner.User...), true
	case 'x':
		return append(name, v.Job.Spec.Name...), true
	}
	return nil, false
}

func appendPadded(name []byte, number, width string) []byte {
	const maxWidth = 10
	wanted, _ := strconv.ParseUint(width, 10, 8) // none gives 0, and too many digits give 255
	for range min(int(wanted), maxWidth) - len(number) {
		name = append(name, '0')
	}
	return append(name, number...)
}
