package slurmconf

import (
	"errors"
	"math"
	"slices"
	"strings"

	"cluster/runtime/model"
)

// The parsers of the keys for priority, backfill and preemption.

func setSchedulerType(s *cluster, text string) error {
	name := plugin(text, "sched")
	if name != "backfill" && name != "builtin" {
		return errors.New("neither sched/backfill nor sched/builtin")
	}
	s.Backfill = name == "backfill"
	return nil
}

func setWeight(field *uint32, text string) error { return setNumber(field, text, 0, math.MaxUint32) }

func setTRESWeights(s *cluster, text string) error {
	s.Weights.TRES = nil
	var left []string
	for _, item := range splitList(text) {
		name, value, _ := strings.Cut(item, "=")
		kind, detail, hasDetail := strings.Cut(name, "/")
		weight := model.TRESWeight{Name: strings.ToLower(kind)}
		if err := setWeight(&weight.Weight, value); err != nil {
			return err
		}
		if hasDetail && (weight.Name == "gres" || weight.Name == "license") {
			weight.Name += "/" + detail
		} else if hasDetail || !slices.Contains([]string{"cpu", "mem", "node"}, weight.Name) {
			left = append(left, item)
			continue
		}
		s.Weights.TRES = append(s.Weights.TRES, weight)
	}
	return withoutEffect(left)
}

func setPreemptType(s *cluster, text string) error {
	if text == "" {
		text = "none"
	}
	return setChoice(&s.PreemptType, plugin(text, "preempt"), "NONE", "PARTITION_PRIO", "QOS")
}

// setPreemptMode takes GANG as the word that Slurm demands beside SUSPEND. Jobs are not time-sliced.
func setPreemptMode(field *model.PreemptMode, text string) error {
	*field = model.PreemptUnset
	var left []string
	options := splitList(strings.ToUpper(text))
	for _, option := range options {
		switch option {
		case "GANG":
			if len(options) == 1 {
				left = append(left, option)
			}
		case "WITHIN", "PRIORITY":
			left = append(left, option)
		default:
			if err := setChoice(field, option, "CLUSTER", "OFF", "CANCEL", "REQUEUE", "SUSPEND"); err != nil {
				return err
			}
		}
	}
	return withoutEffect(left)
}
