package slurmconf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cluster/runtime/model"
)

// The parsers of the keys whose values name plugins or list options.

// plugin returns a plugin's name without its kind, which Slurm lets one leave out.
func plugin(text, kind string) string { return strings.TrimPrefix(strings.ToLower(text), kind+"/") }

// eachOption calls take with each option of a list, in lower case and without its value. The options that
// take does not act on become a caveat.
func eachOption(text string, take func(name string) bool) error {
	var left []string
	for _, option := range splitList(text) {
		if name, _, _ := strings.Cut(strings.ToLower(option), "="); !take(name) {
			left = append(left, option)
		}
	}
	return withoutEffect(left)
}

func setPriorityType(s *cluster, text string) error {
	name := plugin(text, "priority")
	if name != "basic" && name != "multifactor" {
		return errors.New("neither priority/basic nor priority/multifactor")
	}
	s.Multifactor = name == "multifactor"
	return nil
}

func setSelectType(s *cluster, text string) error {
	name := plugin(text, "select")
	if name != "linear" && name != "cons_tres" && name != "cons_res" { // cons_tres is the successor of cons_res
		return errors.New("neither select/cons_tres nor select/linear")
	}
	s.WholeNodes = name == "linear"
	return nil
}

func setSelectTypeParameters(s *cluster, text string) error {
	s.WholeCores, s.TrackMemory, s.LeastLoaded = false, false, false
	var left []string
	for _, option := range splitList(strings.ToUpper(text)) {
		unit, memory := strings.CutSuffix(option, "_MEMORY")
		s.TrackMemory = s.TrackMemory || memory
		switch unit {
		case "CR", "CR_CPU":
		case "CR_CORE":
			s.WholeCores = true
		case "CR_SOCKET":
			s.WholeCores = true
			left = append(left, "allocation by whole sockets")
		case "CR_LLN":
			s.LeastLoaded = true
		case "CR_ONE_TASK_PER_CORE", "CR_CORE_DEFAULT_DIST_BLOCK", "CR_PACK_NODES", "LL_SHARED_GRES",
			"MULTIPLE_SHARING_GRES_PJ", "ENFORCE_BINDING_GRES", "ONE_TASK_PER_SHARING_GRES", "OTHER_CONS_RES", "OTHER_CONS_TRES":
			left = append(left, option)
		default:
			return fmt.Errorf("unknown option %.60s; the usual value is CR_Core_Memory", option)
		}
	}
	return withoutEffect(left)
}

func setTaskPlugin(s *cluster, text string) error {
	s.Confine = false
	affinity := false
	for _, item := range splitList(text) {
		switch plugin(item, "task") {
		case "cgroup":
			s.Confine = true
		case "affinity":
			affinity = true
		case "none":
		default:
			return fmt.Errorf("%.60s is none of task/cgroup, task/affinity and task/none", item)
		}
	}
	if affinity && !s.Confine {
		return caveat("task/affinity alone has no effect; add task/cgroup to hold jobs to their CPUs")
	}
	return nil
}

func setDependencyParameters(s *cluster, text string) error {
	return eachOption(text, func(name string) bool {
		s.KillInvalidDepend = s.KillInvalidDepend || name == "kill_invalid_depend"
		return name == "kill_invalid_depend" || name == "disable_remote_singleton"
	})
}

// setSchedulerParameters lets pass the options that pace Slurm's scheduler: ours runs on events and sees the whole queue.
func setSchedulerParameters(s *cluster, text string) error {
	pacing := []string{
		"batch_sched_delay", "bf_continue", "bf_interval", "bf_max_job_test", "bf_max_time", "bf_yield_interval",
		"bf_yield_sleep", "build_queue_timeout", "default_queue_depth", "defer", "defer_batch", "max_rpc_cnt",
		"max_sched_time", "partition_job_depth", "sched_interval", "sched_max_job_start", "sched_min_interval",
	}
	return eachOption(text, func(name string) bool {
		s.KillInvalidDepend = s.KillInvalidDepend || name == "kill_invalid_depend"
		return name == "kill_invalid_depend" || slices.Contains(pacing, name)
	})
}

// checkStoreFlags lets pass the flags for what the history always holds.
func checkStoreFlags(_ *cluster, text string) error {
	return eachOption(text, func(name string) bool { return name == "job_comment" })
}

func setTrackedTRES(s *cluster, text string) error {
	s.TrackedTRES = nil
	var left []string
	for _, item := range splitList(text) {
		kind, name, _ := strings.Cut(item, "/")
		switch kind = strings.ToLower(kind); {
		case name != "" && (kind == "gres" || kind == "license"):
			s.TrackedTRES = append(s.TrackedTRES, kind+"/"+name)
		case !slices.Contains(model.BuiltInTRES(), strings.ToLower(item)):
			left = append(left, item)
		}
	}
	return withoutEffect(left)
}

// setPropagateLimits reads PropagateResourceLimits or, with except, its opposite, which takes precedence.
func setPropagateLimits(s *cluster, text string, except bool) error {
	names := []string{"CPU", "FSIZE", "DATA", "STACK", "CORE", "RSS", "NPROC", "NOFILE", "MEMLOCK", "AS"} // by RLIMIT_ number
	listed := splitList(strings.ReplaceAll(strings.ToUpper(text), "RLIMIT_", ""))
	for _, name := range listed {
		if !slices.Contains(names, name) && name != "ALL" && name != "NONE" {
			return fmt.Errorf("%.60s is none of ALL, NONE, %s", name, strings.Join(names, ", "))
		}
	}
	if len(listed) == 0 {
		return nil
	}
	if s.limitsExcepted && !except {
		return caveat("PropagateResourceLimitsExcept takes precedence")
	}
	s.PropagateLimits, s.limitsExcepted = nil, except
	for number, name := range names {
		if (slices.Contains(listed, name) || slices.Contains(listed, "ALL")) != except {
			s.PropagateLimits = append(s.PropagateLimits, number)
		}
	}
	return nil
}
