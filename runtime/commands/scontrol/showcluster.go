package scontrol

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/model"
	"cluster/runtime/paths"
	"cluster/runtime/wire"
)

// pingPatience is long enough for the controllers to choose a new leader, and short enough for a health check.
const pingPatience = 3 * time.Second

func (s *session) ping([]string) error {
	impatient := *s.Client
	impatient.Patience = min(impatient.Patience, pingPatience)
	var pong wire.Pong
	start := time.Now()
	err := impatient.Call(&wire.Ping{}, &pong)
	if err == nil && s.json {
		return slurmjson.Ping(s.Command, &pong, time.Since(start))
	} else if s.json {
		return err
	} else if err == nil {
		return s.printf(pingLine, pong.Host, "UP")
	}
	if note := model.ErrorOf(err).Note; note != "" && !s.quiet {
		s.Errorf("%s", note)
	}
	return cmp.Or(s.printf(pingLine, orNull(pong.Host), "DOWN"), error(errFailed))
}

const pingLine = "Slurmctld(primary) at %s is %s\n"

// showConfig prints every setting: like Slurm, it takes no notice of a name.
func (s *session) showConfig(*string) error {
	var config wire.ConfigList
	if err := s.Client.Call(&wire.GetConfig{}, &config); err != nil {
		return s.unlessQuiet(cli.Refusal("slurm_load_ctl_conf error", err))
	}
	settings := config.Settings
	for _, derived := range [...]model.Setting{
		{Key: "BOOT_TIME", Value: string(s.time(config.Controller.Started, "Unknown"))},
		{Key: "NEXT_JOB_ID", Value: config.NextJobID.String()},
		{Key: "SLURM_CONF", Value: cmp.Or(s.Getenv("SLURM_CONF"), paths.Installed.SlurmConf())},
	} {
		at := slices.IndexFunc(settings, func(other model.Setting) bool { return strings.ToUpper(other.Key) > derived.Key })
		if at < 0 {
			at = len(settings)
		}
		settings = slices.Insert(settings, at, derived)
	}
	p := page{session: s}
	p.add("Configuration data as of %s\n", s.time(config.Updated, "Unknown"))
	for _, setting := range settings {
		p.add("%-23s = %s\n", setting.Key, setting.Value)
	}
	p.add("\n"+pingLine, config.Controller.Host, "UP")
	return p.flush()
}

func (s *session) showLicenses(name *string) error {
	var all, shown wire.LicenseList
	if err := s.Client.Call(&wire.ListLicenses{}, &all); err != nil {
		return s.unlessQuiet(cli.Refusal("slurm_load_licenses error", err))
	}
	for i, license := range all.Total {
		if name == nil || license.Name == *name {
			shown.Total, shown.Used = append(shown.Total, license), append(shown.Used, model.License{Name: license.Name, Count: all.Used[i].Count})
		}
	}
	shown.Reserved = all.Reserved
	byName := func(a, b model.License) int { return strings.Compare(a.Name, b.Name) }
	slices.SortFunc(shown.Total, byName)
	slices.SortFunc(shown.Used, byName)
	if s.json {
		return s.withClusterName(func(name string) error { return slurmjson.Licenses(s.Command, name, &shown) })
	} else if len(all.Total) == 0 {
		return s.printf("No licenses configured in Slurm.\n")
	}
	gap := "\n    "
	if s.oneLine {
		gap = " "
	}
	p := page{session: s}
	for i, license := range shown.Total {
		used := shown.Used[i].Count
		p.add("LicenseName=%s%sTotal=%d Used=%d Free=%d Reserved=%d Remote=no\n",
			license.Name, gap, license.Count, used, max(license.Count-used, 0), describe.ReservedCount(&shown, license.Name))
	}
	return p.flush()
}

func (s *session) withClusterName(use func(name string) error) error {
	name, err := s.CheckClusters("all")
	if err != nil {
		return err
	}
	return use(name)
}
