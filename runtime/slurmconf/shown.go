package slurmconf

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cluster/runtime/model"
	"cluster/runtime/version"
)

// null is how Slurm shows a key that has no value.
const null = "(null)"

// shown sets how scontrol show config gives a key. show gets the value as written, or else the default, and
// returns "" to leave the key out. Without it the value is shown as it is.
func (k key[T]) shown(show func(value string, from T) string) key[T] {
	k.show = show
	return k
}

// shownSettings lists the settings for scontrol show config.
func (s *cluster) shownSettings() (shown []model.Setting) {
	add := func(name, value string) { shown = append(shown, model.Setting{Key: name, Value: value}) }
	for _, k := range clusterKeys().rows {
		switch k.Name {
		case "JobFileAppend":
			add("JobDefaults", s.jobDefaults())
		case "SrunEpilog":
			add("SLURM_VERSION", version.Slurm)
		case "SlurmctldHost":
			for i, host := range s.Controllers {
				add(k.Name+"["+strconv.Itoa(i)+"]", host.Name+choose(host.Address != host.Name, "("+host.Address+")", ""))
			}
			continue
		}
		value := k.Default
		if written, ok := s.written[k.Name]; ok && k.Support != Unneeded {
			value = written
		}
		if value = cmp.Or(value, null); k.show != nil {
			value = k.show(value, s)
		}
		if value != "" {
			add(k.Name, value)
		}
	}
	return shown
}

func (s *cluster) jobDefaults() string {
	var defaults []string
	if s.DefCPUsPerGPU > 0 {
		defaults = append(defaults, "DefCpuPerGPU="+strconv.Itoa(s.DefCPUsPerGPU))
	}
	if s.DefMemPerGPU > 0 {
		defaults = append(defaults, "DefMemPerGPU="+strconv.FormatInt(int64(s.DefMemPerGPU), 10))
	}
	return cmp.Or(strings.Join(defaults, ","), null)
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func fixed(text string) func(string, *cluster) string {
	return func(string, *cluster) string { return text }
}

func withUnit(unit string) func(string, *cluster) string {
	return func(value string, _ *cluster) string { return value + " " + unit }
}

func never(string, *cluster) string { return "" }

func ifSet(value string, _ *cluster) string { return choose(value == null, "", value) }

func multifactor(value string, s *cluster) string { return choose(s.Multifactor, value, "") }

func multifactorTime(value string, s *cluster) string {
	if d, err := model.ParseDuration(value); err == nil {
		value = d.String()
	}
	return multifactor(value, s)
}

// showMemory shows a limit under whichever key of its pair is in force.
func showMemory(memory model.Memory, per model.Per) string {
	switch {
	case memory.Per == per:
		return strconv.FormatInt(int64(memory.Size), 10)
	case memory.Per == model.PerNone && per == model.PerNode:
		return "UNLIMITED"
	}
	return ""
}

func showOverTimeLimit(_ string, s *cluster) string {
	return choose(s.OverTimeLimit >= model.Unlimited, "UNLIMITED", strconv.FormatInt(int64(s.OverTimeLimit/model.Minute), 10)+" min")
}

func showSelectTypeParameters(value string, s *cluster) string {
	if _, written := s.written["SelectTypeParameters"]; !written && s.WholeNodes {
		return ""
	}
	return strings.ToUpper(value)
}

func showTrackedTRES(_ string, s *cluster) string {
	return strings.Join(slices.Concat(model.BuiltInTRES(), s.TrackedTRES), ",")
}
