package sbatch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/joboptions"
	"cluster/runtime/model"
)

// script is what a batch job runs.
type script struct {
	name    string // as the user wrote it, or the job name that stands for its source
	path    string // where it was found, if it comes from a file
	text    []byte
	wrapped bool
}

// load gets the script from --wrap, the first operand or standard input.
func load(c *cli.Command, o *joboptions.Options, operands []string) (s script, err error) {
	switch {
	case o.Given("wrap") && len(operands) > 0:
		return s, errors.New("Script arguments not permitted with --wrap option")
	case o.Given("wrap"):
		const head = "#!/bin/sh\n# This script was created by sbatch --wrap.\n\n"
		return script{name: "wrap", text: []byte(head + o.Batch.Wrap + "\n"), wrapped: true}, nil
	case len(operands) == 0:
		s.name = "sbatch"
		s.text, err = joboptions.ReadAll(c.Stdin, model.MaxScriptBytes)
	default:
		s.name = operands[0]
		s.path = locate(s.name, o.Spec.WorkDir, c.Getenv("PATH"))
		s.text, err = joboptions.ReadFile(s.path, model.MaxScriptBytes)
	}
	switch {
	case errors.Is(err, joboptions.ErrTooLarge):
		return s, fmt.Errorf("Unable to read the batch script: %w", err)
	case err != nil && !errors.Is(err, syscall.EISDIR):
		return s, fmt.Errorf("Unable to open file %s", s.name)
	}
	return s, check(s.text)
}

// locate looks for a script in the job's folder and then on the search path. A name that starts with a dot or
// is found in neither stays as it is.
func locate(name, chdir, searchPath string) string {
	if strings.HasPrefix(name, ".") {
		return name
	}
	here, _ := syscall.Getwd()
	for _, folder := range append([]string{chdir}, filepath.SplitList(searchPath)...) {
		path := joboptions.Absolute(joboptions.Absolute(here, folder), name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return name
}

func check(text []byte) error {
	const notScript = "This does not look like a batch script.  The first\n" +
		"line must start with #! followed by the path to an interpreter.\nFor instance: #!/bin/sh"
	switch {
	case len(text) == 0:
		return errors.New("Batch script is empty!")
	case len(bytes.TrimSpace(text)) == 0:
		return errors.New("Batch script contains only whitespace!")
	case bytes.HasPrefix(text, []byte("\ufeff#!")):
		return errors.New(notScript + "\nThe file starts with a byte order mark: save it as UTF-8 without one.")
	case !bytes.HasPrefix(text, []byte("#!")):
		return errors.New(notScript)
	case bytes.IndexByte(text, 0) >= 0:
		return errors.New("The Slurm controller does not allow scripts that\ncontain a NULL character '\\0'.")
	case bytes.Contains(text, []byte("\r\n")):
		return errors.New("Batch script contains DOS line breaks (\\r\\n)\ninstead of expected UNIX line breaks (\\n).")
	}
	return nil
}
