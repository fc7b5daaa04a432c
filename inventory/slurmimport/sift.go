package slurmimport

import (
	"fmt"
	"slices"
	"strings"

	"cluster/inventory"
	"cluster/runtime/model"
	"cluster/runtime/slurmconf"
)

// sift returns the lines with only the keys that take effect, in Slurm's spelling, and records the rest.
func (im *importer) sift(lines []slurmconf.Line, sectionOf func(slurmconf.Line) slurmconf.Section) []slurmconf.Line {
	var kept []slurmconf.Line
	for _, line := range lines {
		section, sifted := sectionOf(line), slurmconf.Line{Position: line.Position}
		for _, s := range line.Settings {
			key := slurmconf.Classify(section, s.Key)
			value, reason := usable(section, key, s.Value)
			if reason != "" {
				im.drop(line.Position, s, value, reason)
			}
			if reason == "" || value != "" {
				sifted.Settings = append(sifted.Settings, model.Setting{Key: key.Name, Value: value})
			}
		}
		_, named := sifted.Value("Name")
		if len(sifted.Settings) > 0 && section != slurmconf.FrontendSection && (section != slurmconf.GresSection || named) {
			kept = append(kept, sifted)
		}
	}
	return kept
}

func (im *importer) drop(at slurmconf.Position, s model.Setting, left, reason string) {
	what := fmt.Sprintf("%s=%.80s", s.Key, s.Value)
	switch {
	case strings.HasSuffix(strings.ToLower(s.Key), "pass"):
		what = s.Key // its value may be a password
	case left != "":
		what = fmt.Sprintf("%s, but for %.80s", what, left)
	}
	im.Dropped = append(im.Dropped, fmt.Sprintf("%v: %s: %s", at, what, reason))
}

// usable returns the part of a value that takes effect, and the reason if that is not all of it.
func usable(section slurmconf.Section, key slurmconf.KeyInfo, value string) (left, reason string) {
	_, elsewhere := inventory.Source(section, key.Name)
	switch {
	case key.Support != slurmconf.ActedOn:
		return "", inertReason(section, key, value)
	case key.Name == "SlurmUser" && value != "slurm":
		return "", "the daemons run as the user slurm"
	case key.Name == "Port" && section == slurmconf.NodeSection:
		return "", "every node listens on SlurmdPort"
	case key.Name == "Flags":
		return "", "the variables follow from the make of the GPUs that are found"
	case elsewhere || section > slurmconf.PartitionSection:
		return value, ""
	}
	caveat, err := inventory.CheckSetting(section, inventory.Setting{Key: key.Name, Value: value})
	if err != nil {
		caveat = err.Error()
	}
	if caveat == "" {
		return value, ""
	}
	options := slices.DeleteFunc(strings.Split(value, ","), func(option string) bool {
		caveat, err := inventory.CheckSetting(section, inventory.Setting{Key: key.Name, Value: option})
		return caveat != "" || err != nil
	})
	return strings.Join(options, ","), caveat
}

func inertReason(section slurmconf.Section, key slurmconf.KeyInfo, value string) string {
	switch {
	case key.Support == slurmconf.Unknown:
		return "not a key of Slurm 24.11"
	case key.Support == slurmconf.Obsolete:
		return "Slurm 24.11 no longer has it"
	case key.Support == slurmconf.Unneeded || key.Name == "StateSaveLocation" || key.Name == "SlurmdSpoolDir":
		return "not needed"
	case key.Name == "AutoDetect":
		return "not needed: the installer finds the devices of GPUs"
	case section > slurmconf.PartitionSection:
		return "not supported"
	}
	if caveat, err := inventory.CheckSetting(section, inventory.Setting{Key: key.Name, Value: value}); caveat == "" && err == nil {
		return "not needed: it asks for the default"
	}
	return "not supported"
}
