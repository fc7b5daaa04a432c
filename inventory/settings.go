package inventory

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cluster/runtime/model"
	"cluster/runtime/slurmconf"
	"cluster/runtime/spelling"
)

const maxSettingLength = 4096

// String returns the setting as slurm.conf spells it.
func (s Setting) String() string {
	if s.Value == "" || strings.Contains(s.Value, " ") {
		return s.Key + `="` + s.Value + `"`
	}
	return s.Key + "=" + s.Value
}

// Source returns the part of an inventory that decides a key of slurm.conf, if settings may not.
func Source(section slurmconf.Section, key string) (string, bool) {
	sources := map[string]string{
		"ClusterName": `"name"`, "MailServer": `"mail"`, "MailFrom": `"mail"`, "SlurmUser": "the installer", "GresTypes": `the hosts' "gres"`,
		"SlurmctldHost": `"roles"`, "ControlMachine": `"roles"`, "ControlAddr": `"address"`,
		"BackupController": `"roles"`, "BackupAddr": `"address"`, "AccountingStorageHost": `"roles"`,
	}
	switch section {
	case slurmconf.NodeSection:
		sources = map[string]string{
			"NodeName": `"name"`, "NodeHostname": `"name"`, "NodeAddr": `"address"`, "Port": "SlurmdPort",
			"CPUs": `"cpus"`, "Boards": `"sockets"`, "Sockets": `"sockets"`, "SocketsPerBoard": `"sockets"`,
			"CoresPerSocket": `"cores_per_socket"`, "ThreadsPerCore": `"threads_per_core"`,
			"RealMemory": `"memory"`, "Gres": `"gres"`, "Features": `"features"`,
		}
	case slurmconf.PartitionSection:
		sources = map[string]string{
			"PartitionName": `"name"`, "Nodes": `"nodes"`, "Default": `"default"`, "MaxTime": `"max_time"`, "DefaultTime": `"default_time"`,
		}
	}
	source, ok := sources[slurmconf.Classify(section, key).Name]
	return source, ok
}

// Rival returns the key that cannot be set together with the given one, if there is one.
func Rival(key string) string {
	for _, pair := range [][2]string{
		{"DefMemPerCPU", "DefMemPerNode"}, {"MaxMemPerCPU", "MaxMemPerNode"}, {"AllowAccounts", "DenyAccounts"},
		{"AllowQos", "DenyQos"}, {"PropagateResourceLimits", "PropagateResourceLimitsExcept"},
	} {
		if i := slices.Index(pair[:], key); i >= 0 {
			return pair[1-i]
		}
	}
	return ""
}

// CheckSetting tries a setting on the reader of slurm.conf. It returns the reason if part of it would have no effect,
// and an error if the value is wrong.
func CheckSetting(section slurmconf.Section, s Setting) (caveat string, err error) {
	if _, err := parseSettingText(s.Value); err != nil {
		return "", err
	}
	setting := model.Setting{Key: s.Key, Value: s.Value}
	if section == slurmconf.ClusterSection {
		caveat, err = slurmconf.CheckSetting(setting)
	} else {
		caveat, err = checkOnLine(section, setting)
	}
	// The reader's messages start by repeating the setting.
	echo := fmt.Sprintf("%s=%.80s: ", s.Key, s.Value)
	cause := func(message string) string {
		if _, after, ok := strings.Cut(message, echo); ok {
			return after
		}
		return message
	}
	if err != nil {
		return "", errors.New(cause(err.Error()))
	}
	return cause(caveat), nil
}

// checkOnLine tries a setting on a DEFAULT line, where no other key can contradict it.
func checkOnLine(section slurmconf.Section, setting model.Setting) (string, error) {
	_, warnings, err := slurmconf.Files{Slurm: []slurmconf.Line{
		{Settings: []model.Setting{{Key: "ClusterName", Value: "c"}, {Key: "SlurmctldHost", Value: "h"}}},
		{Settings: []model.Setting{{Key: slurmconf.Keys(section)[0].Name, Value: "DEFAULT"}, setting}},
	}}.Config()
	if len(warnings) > 0 {
		return warnings[0], err
	}
	return "", err
}

func (r *reader) readSettings(n *node, section slurmconf.Section) []Setting {
	if n.kind != mapping {
		r.fail(n, "settings must be written as keys and values, such as \"KillWait: 60\"")
		return nil
	}
	var settings []Setting
	lines := map[string]int{}
	for i, key := range n.keys {
		info, ok := r.settingKey(key, section)
		switch {
		case !ok || n.items[i].kind == empty:
		case lines[info.Name] != 0:
			r.fail(key, "%s is already set on line %d", info.Name, lines[info.Name])
		case lines[Rival(info.Name)] != 0:
			r.fail(key, "%s and %s exclude each other", info.Name, Rival(info.Name))
		default:
			lines[info.Name] = key.at.line
			settings = append(settings, Setting{info.Name, r.settingValue(n.items[i], section, info)})
		}
	}
	return settings
}

func (r *reader) settingKey(key *node, section slurmconf.Section) (slurmconf.KeyInfo, bool) {
	if r.full() {
		return slurmconf.KeyInfo{}, false
	}
	info := slurmconf.Classify(section, spelling.Fold(key.text))
	if source, ok := Source(section, info.Name); ok {
		r.fail(key, "%s comes from %s, and cannot be set here", info.Name, source)
		return info, false
	}
	if info.Support != slurmconf.Unknown {
		return info, true
	}
	var known []string
	for _, k := range slurmconf.Keys(section) {
		if k.Support != slurmconf.Obsolete {
			known = append(known, k.Name)
		}
	}
	hint := advice(key.text, known)
	for other, place := range []string{"the top-level settings", "a host's settings", "a partition's settings"} {
		if slurmconf.Classify(slurmconf.Section(other), spelling.Fold(key.text)).Support != slurmconf.Unknown {
			hint = " here; it belongs in " + place
		}
	}
	r.fail(key, "unknown slurm.conf key %.80q%s", key.text, hint)
	return info, false
}

// settingValue reads a value, or a list that becomes one with commas.
func (r *reader) settingValue(n *node, section slurmconf.Section, key slurmconf.KeyInfo) string {
	parse := parseSettingText
	if strings.Contains(key.Name, "MemPer") || key.Name == "MemSpecLimit" || key.Name == "TmpDisk" {
		parse = parseSettingSize
	}
	var parts []string
	for _, item := range n.elements() {
		part, ok := read(r, key.Name, item, parse)
		if !ok {
			return ""
		}
		parts = append(parts, part)
	}
	value := strings.Join(parts, ",")
	caveat, err := CheckSetting(section, Setting{key.Name, value})
	switch {
	case err != nil:
		r.fail(n, "%s %.80q: %v", key.Name, value, err)
	case caveat != "" && !harmless(key):
		r.fail(n, "%s %.80q: %s; remove it", key.Name, value, caveat)
	}
	return value
}

// harmless reports whether a key that has no effect deserves only a warning. Slurm's plumbing and the weights of
// priority promise no limit, privacy or hook that an administrator could come to rely on.
func harmless(key slurmconf.KeyInfo) bool {
	return key.Support == slurmconf.Unneeded || key.Support == slurmconf.Obsolete || strings.HasPrefix(key.Name, "Priority")
}

// parseSettingSize turns a size with a unit into the mebibytes that slurm.conf counts in.
func parseSettingSize(text string) (string, error) {
	if size, err := parseMemory(text); err == nil {
		return number(size), nil
	}
	return parseSettingText(text)
}

// parseSettingText refuses what slurm.conf would take for the end of a value or of a line.
func parseSettingText(text string) (string, error) {
	if len(text) > maxSettingLength {
		return "", fmt.Errorf("is longer than %d characters", maxSettingLength)
	}
	for _, c := range text {
		if !unicode.IsPrint(c) || c == unicode.ReplacementChar || strings.ContainsRune(`"#\`, c) {
			return "", fmt.Errorf("%q cannot be written in slurm.conf", c)
		}
	}
	return text, nil
}
