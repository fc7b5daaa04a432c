package scontrol

import (
	"errors"
	"io"
	"os"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/hostlist"
)

// showHostnames prints one name a line. As in Slurm, a list that is missing or wrong leaves the status at 0.
func (s *session) showHostnames(list *string) error {
	if value, set := s.LookupEnv("SLURM_NODELIST"); list == nil && set {
		list = &value
	}
	if list == nil {
		s.Errorf("host list is empty")
		return nil
	}
	names, err := hostlist.Expand(*list)
	if err != nil {
		s.Report(s.badHostlist(*list, err))
		return nil
	}
	if len(names) == 0 {
		return nil
	}
	return s.printf("%s\n", strings.Join(names, "\n"))
}

// maxHostFileBytes holds the longest list of names that a host list may stand for.
const maxHostFileBytes = 64 << 20

func (s *session) showHostlist(source *string, sorted bool) error {
	if source == nil {
		return cli.Raw("invalid encode argument")
	}
	list, err := s.readHosts(*source)
	if err != nil {
		return err
	}
	names, err := hostlist.Expand(list)
	if err != nil {
		return s.badHostlist(*source, err)
	}
	if sorted {
		hostlist.Sort(names)
	}
	return s.printf("%s\n", hostlist.Compress(names))
}

// readHosts returns the text that the argument of show hostlist stands for.
func (s *session) readHosts(source string) (string, error) {
	input := s.Stdin
	if strings.HasPrefix(source, "/") {
		file, err := os.Open(source)
		if err != nil {
			return "", rawf("Can not open %s", source)
		}
		defer file.Close()
		input = file
	} else if source != "-" {
		return source, nil
	}
	content, err := io.ReadAll(io.LimitReader(input, maxHostFileBytes+1))
	if err != nil {
		return "", rawf("Error reading %s: %s", source, cli.Strerror(err))
	} else if len(content) > maxHostFileBytes {
		return "", rawf("File %s is too large", source)
	}
	return strings.TrimPrefix(string(content), "\ufeff"), nil
}

func (s *session) badHostlist(list string, err error) error {
	if errors.Is(err, hostlist.ErrTooLarge) {
		s.Report(err)
	} else if bad, ok := errors.AsType[hostlist.RangeError](err); ok {
		s.Errorf("Invalid range: `%.80s'", string(bad))
	}
	return rawf("Invalid hostlist: %s", list)
}
