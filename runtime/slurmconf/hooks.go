package slurmconf

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"cluster/runtime/model"
)

// accumulates reports whether each line with a key adds to those before it.
func accumulates(name string) bool {
	return slices.Contains([]string{"SlurmctldHost", "Prolog", "Epilog", "PrologSlurmctld", "EpilogSlurmctld"}, name)
}

func addHook(patterns *[]string, text string) error {
	if _, err := filepath.Match(text, ""); err != nil {
		return errors.New("neither a path nor a pattern such as /etc/slurm/prolog.d/*")
	}
	if text != "" {
		*patterns = append(*patterns, text)
	}
	return nil
}

func setAbsolute(field *string, text string) error {
	if text != "" && !filepath.IsAbs(text) {
		return errors.New("not an absolute path")
	}
	return setText(field, text)
}

func setHookTimeout(s *cluster, text string) error {
	const forEver = 65534 * model.Second
	err := setSeconds(&s.Hooks.Timeout, text)
	if s.Hooks.Timeout >= forEver {
		s.Hooks.Timeout = 0
	}
	return err
}

// setPrologFlags needs to do nothing for NoHold, since only a step waits for a node's prolog.
func setPrologFlags(s *cluster, text string) error {
	s.Hooks.PrologAtStart = false
	return eachOption(text, func(name string) bool {
		s.Hooks.PrologAtStart = s.Hooks.PrologAtStart || slices.Contains([]string{"alloc", "contain", "x11", "runinjob", "forcerequeueonfail"}, name)
		return name == "alloc" || name == "nohold"
	})
}

func setHealthStates(s *cluster, text string) error {
	named := map[string]bool{}
	err := eachOption(text, func(name string) bool {
		named[name] = true
		return slices.Contains([]string{"any", "idle", "mixed", "alloc", "cycle"}, name)
	})
	check, idle := &s.Hooks.HealthCheck, named["idle"] || named["nondrained_idle"]
	some := !named["any"] && (idle || named["mixed"] || named["alloc"])
	check.NotIdle, check.NotMixed, check.NotAllocated = some && !idle, some && !named["mixed"], some && !named["alloc"]
	check.Cycle = named["cycle"]
	return err
}

func checkCompletionType(_ *cluster, text string) error {
	if plugin(text, "jobcomp") != "filetxt" && !isOff(text) {
		return caveat("only jobcomp/filetxt is supported; it has no effect")
	}
	return nil
}

// completionLog returns the file of jobcomp/filetxt, or "".
func (s *cluster) completionLog() (string, error) {
	if plugin(s.written["JobCompType"], "jobcomp") != "filetxt" {
		return "", nil
	}
	path := cmp.Or(s.written["JobCompLoc"], "/var/log/slurm_jobcomp.log")
	if !filepath.IsAbs(path) {
		return "", errors.New("JobCompLoc is not an absolute path")
	}
	return path, nil
}
