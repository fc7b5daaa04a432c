package scancel

import (
	"fmt"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/spelling"
	"cluster/runtime/model"
)

// options is scancel's command line. A nil filter was not given, while an empty one matches only empty values.
type options struct {
	account, name, nodes, partition, qos, reservation, user, wckey *string

	state       *model.JobState
	me          bool
	signal      model.Signal // zero: cancel
	batch, full bool
	interactive bool
	ctld        bool
	clusters    string
	verbosity   int // below zero: quiet
}

type option = getopt.Option[options]

func table() *getopt.Table[options] {
	return &getopt.Table[options]{Operands: "[JOB[_INDEX][.STEP]...]", Options: []option{
		{Short: 'A', Long: "account", Arg: "ACCOUNT", Env: "SCANCEL_ACCOUNT", Help: "only jobs of this account",
			Set: func(o *options, v string) error { o.account = new(strings.ToLower(v)); return nil }},
		{Short: 'b', Long: "batch", Env: "SCANCEL_BATCH", Help: "signal only the batch shell",
			Set: func(o *options, v string) error { o.batch = isOn(v); return nil }},
		{Long: "ctld", Env: "SCANCEL_CTLD", Help: "report refusals, but exit with 0, and pass over unknown jobs",
			Set: func(o *options, _ string) error { o.ctld = true; return nil }},
		{Short: 'M', Long: "cluster clusters", Arg: "NAMES", Env: "SLURM_CLUSTERS", Help: "this cluster's name, or all; implies --ctld",
			Set: func(o *options, v string) error { o.clusters, o.ctld = v, true; return nil }},
		{Short: 'c', Long: "cron", Refused: "there is no scrontab"},
		{Short: 'f', Long: "full", Env: "SCANCEL_FULL", Help: "signal the steps, the batch shell and its children",
			Set: func(o *options, v string) error { o.full = isOn(v); return nil }},
		{Long: "help", Show: getopt.ShowHelp},
		{Short: 'H', Long: "hurry", Help: "no effect, as in Slurm without burst buffers",
			Set: func(*options, string) error { return nil }},
		{Short: 'i', Long: "interactive", Env: "SCANCEL_INTERACTIVE", Help: "ask before each job",
			Set: func(o *options, v string) error { o.interactive = isOn(v); return nil }},
		{Long: "me", Help: "only your own jobs",
			Set: func(o *options, _ string) error { o.me, o.user = true, nil; return nil }},
		{Short: 'n', Long: "name jobname", Arg: "NAME", Env: "SCANCEL_NAME", Help: "only jobs with this name",
			Set: func(o *options, v string) error { o.name = &v; return nil }},
		{Short: 'w', Long: "nodelist", Arg: "HOSTS", Help: "only jobs on any of these nodes; a file if it has a slash",
			Set: func(o *options, v string) error { o.nodes = &v; return nil }},
		{Short: 'p', Long: "partition", Arg: "NAME", Env: "SCANCEL_PARTITION", Help: "only jobs in this partition",
			Set: func(o *options, v string) error { o.partition = &v; return nil }},
		{Short: 'q', Long: "qos", Arg: "QOS", Env: "SCANCEL_QOS", Help: "only jobs with this quality of service",
			Set: func(o *options, v string) error { o.qos = new(strings.ToLower(v)); return nil }},
		{Short: 'Q', Long: "quiet", Help: "say nothing of jobs that are unknown or over",
			Set: func(o *options, _ string) error { o.verbosity = -1; return nil }},
		{Short: 'R', Long: "reservation", Arg: "NAME", Help: "only jobs in this reservation",
			Set: func(o *options, v string) error { o.reservation = &v; return nil }},
		{Long: "sibling", Arg: "CLUSTER", Refused: "there is no federation"},
		{Short: 's', Long: "signal", Arg: "SIGNAL", Help: "send this signal, by name or number, instead of cancelling", Set: setSignal},
		{Short: 't', Long: "state", Arg: "STATE", Env: "SCANCEL_STATE", Help: "only PENDING, RUNNING or SUSPENDED jobs", Set: setState},
		{Long: "usage", Show: getopt.ShowUsage},
		{Short: 'u', Long: "user", Arg: "USER", Env: "SCANCEL_USER", Help: "only jobs of this user",
			Set: func(o *options, v string) error { o.me, o.user = false, &v; return nil }},
		{Short: 'v', Long: "verbose", Env: "SCANCEL_VERBOSE", Help: "name each job, and report those that are unknown or over", Set: setVerbose},
		{Short: 'V', Long: "version", Show: getopt.ShowVersion},
		{Long: "wckey", Arg: "KEY", Env: "SCANCEL_WCKEY", Help: "only jobs with this workload key",
			Set: func(o *options, v string) error { o.wckey = &v; return nil }},
	}}
}

// isOn reads a switch, which is empty on the command line and true or T in a variable.
func isOn(value string) bool {
	return value == "" || strings.EqualFold(value, "true") || strings.EqualFold(value, "t")
}

// checkVariables reports the variables whose values mean nothing. A bad switch counts as off.
func checkVariables(c *cli.Command) error {
	for _, name := range [...]string{"SCANCEL_BATCH", "SCANCEL_FULL", "SCANCEL_INTERACTIVE", "SCANCEL_VERBOSE"} {
		if value := c.Getenv(name); !isOn(value) && !strings.EqualFold(value, "false") && !strings.EqualFold(value, "f") {
			c.Errorf("Unrecognized %s value: %s", name, value)
		}
	}
	if value := c.Getenv("SCANCEL_STATE"); value != "" {
		if _, ok := model.ParseJobState(value); !ok {
			return cli.Raw("Unrecognized SCANCEL_STATE value: " + value + validStates)
		}
	}
	return nil
}

const validStates = "\nValid job states are PENDING, RUNNING, and SUSPENDED"

func setState(o *options, value string) error {
	state, ok := model.ParseJobState(value)
	if !ok {
		return cli.Raw("Invalid job state specified: " + value + validStates)
	}
	o.state = &state
	return nil
}

func setSignal(o *options, value string) error {
	signal, ok := spelling.ParseSignal(value)
	if !ok || signal == 0 {
		return cli.Raw("Unknown job signal: " + value)
	}
	o.signal = signal
	return nil
}

func setVerbose(o *options, value string) error {
	if isOn(value) {
		o.verbosity++
	}
	return nil
}

// change returns what to do to the jobs. With --batch alone, Slurm kills the shell rather than cancel the job.
func (o *options) change() model.JobChange {
	change := model.JobChange{Action: model.ActionSignal, Signal: o.signal}
	if o.full {
		change.Scope = model.ScopeFull
	} else if o.batch {
		change.Scope = model.ScopeBatch
	}
	if o.signal == 0 {
		change.Signal = model.SigKill
	}
	if change.Signal == model.SigKill && change.Scope == model.ScopeFull || o.signal == 0 && change.Scope == model.ScopeSteps {
		return model.JobChange{Action: model.ActionCancel}
	}
	return change
}

// announcement returns the line of --verbose for one job or step.
func (o *options) announcement(target string, step bool) string {
	kind := "job"
	switch {
	case step:
		kind = "step"
	case o.full:
		kind = "full job"
	case o.batch:
		kind = "batch job"
	}
	if o.signal == 0 {
		return fmt.Sprintf("Terminating %s %s", kind, target)
	}
	return fmt.Sprintf("Signal %d to %s %s", o.signal, kind, target)
}

// filters lists the filters that were given, as KEY=VALUE words that each end in a space.
func (o *options) filters() string {
	var state *string
	if o.state != nil {
		state = new(o.state.String())
	}
	text := ""
	for _, filter := range [...]struct {
		key   string
		value *string
	}{
		{"account", o.account}, {"job_name", o.name}, {"nodelist", o.nodes}, {"partition", o.partition}, {"qos", o.qos},
		{"reservation", o.reservation}, {"state", state}, {"user_name", o.user}, {"wckey", o.wckey},
	} {
		if filter.value != nil {
			text += filter.key + "=" + *filter.value + " "
		}
	}
	return text
}
