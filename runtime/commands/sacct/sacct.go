// Package sacct is the command that shows the history of jobs and steps.
package sacct

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/history"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

const (
	defaultFormat = "jobid,jobname,partition,account,alloccpus,state,exitcode"
	briefFormat   = "jobid,state,exitcode"
	longFormat    = "jobid,jobidraw,jobname,partition,maxvmsize,maxvmsizenode,maxvmsizetask,avevmsize," +
		"maxrss,maxrssnode,maxrsstask,averss,maxpages,maxpagesnode,maxpagestask,avepages," +
		"mincpu,mincpunode,mincputask,avecpu,ntasks,alloccpus,elapsed,state,exitcode," +
		"avecpufreq,reqcpufreqmin,reqcpufreqmax,reqcpufreqgov,reqmem,consumedenergy," +
		"maxdiskread,maxdiskreadnode,maxdiskreadtask,avediskread," +
		"maxdiskwrite,maxdiskwritenode,maxdiskwritetask,avediskwrite,reqtres,alloctres," +
		"tresusageinave,tresusageinmax,tresusageinmaxnode,tresusageinmaxtask," +
		"tresusageinmin,tresusageinminnode,tresusageinmintask,tresusageintot," +
		"tresusageoutmax,tresusageoutmaxnode,tresusageoutmaxtask,tresusageoutave,tresusageouttot"
)

// Main runs sacct.
func Main(c *cli.Command) int { return c.Exit(run(c)) }

// Manual describes sacct's options and fields.
func Manual() cli.Manual {
	list := cli.List{Title: "Fields", Columns: []string{"Field", "Shows"}}
	for _, doc := range fields().Docs() {
		list.Rows = append(list.Rows, []string{"`" + doc.Name + "`", doc.Help})
	}
	return cli.Manual{Options: table().Describe(), Lists: []cli.List{list}}
}

func run(c *cli.Command) error {
	o := &options{now: time.Now(), request: wire.History{Steps: true}}
	operands, err := cli.Parse(c, table(), o)
	if err != nil {
		return err
	} else if len(operands) > 0 {
		return errors.New("Unknown arguments:\n " + strings.Join(operands, "\n ")) //nolint:staticcheck // Slurm's wording
	} else if o.listParsers {
		_, err := io.WriteString(c.Stdout, slurmjson.Parsers)
		return err
	} else if o.helpFormat {
		_, err := io.WriteString(c.Stdout, fields().ReportHelp())
		return err
	}
	report, err := o.report(c)
	if err != nil {
		return err
	}
	if err := o.completeRequest(c); err != nil {
		return err
	}
	if o.json {
		return o.printJSON(c)
	}
	return o.printTable(c, &report)
}

// report settles the columns and the style.
func (o *options) report(c *cli.Command) (format.Report[*row], error) {
	var err error
	if o.style.clock, err = describe.NewClock(c.Getenv); err != nil {
		c.Report(err)
	}
	o.style.taskListLimit = describe.TaskListLimit(c.Getenv)
	if o.style.noConvert = o.style.noConvert && o.style.unit == describe.AutoUnit; o.style.noConvert {
		o.style.unit = describe.NoConvert
	}
	if o.brief {
		o.formats = append(o.formats, briefFormat)
	}
	if o.long {
		o.formats = append(o.formats, longFormat)
	}
	report, err := fields().ParseReport(cmp.Or(strings.Join(o.formats, ","), c.Getenv("SACCT_FORMAT"), defaultFormat))
	report.Parsable, report.Delimiter = o.parsable, o.delimiter
	return report, err
}

func (o *options) completeRequest(c *cli.Command) error {
	request := &o.request
	request.AllClusters = request.AllClusters || history.AllClusters(request.Clusters)
	for i, account := range request.Filter.Accounts {
		request.Filter.Accounts[i] = strings.ToLower(account) // as they are at submission
	}
	if o.minTime != 0 {
		request.TimeLimit = wire.Range{Min: int64(o.minTime), Max: int64(cmp.Or(o.maxTime, o.minTime))}
	}
	if err := o.chooseWindow(); err != nil {
		return err
	}
	if o.verbose {
		c.Infof("Jobs in the time window from %s to %s", standard(request.From), standard(o.until()))
	}
	return o.chooseOwners(c)
}

// chooseWindow applies Slurm's defaults, which depend on whether jobs and states are named.
func (o *options) chooseWindow() error {
	request := &o.request
	byJob, byState := len(request.Filter.Jobs) > 0, len(request.Filter.States) > 0
	switch {
	case o.from != nil:
		request.From = *o.from
		if byState && request.Until == 0 {
			request.Until = request.From
		}
	case byJob:
	case byState:
		request.From = model.TimeOf(o.now)
	default:
		year, month, day := o.now.Date()
		request.From = model.TimeOf(time.Date(year, month, day, 0, 0, 0, 0, o.now.Location()))
	}
	if request.From > o.until() {
		//nolint:staticcheck // Slurm's wording
		return fmt.Errorf("Start time (%s) requested is after end time (%s).", standard(request.From), standard(o.until()))
	}
	return nil
}

func (o *options) until() model.Time { return cmp.Or(o.request.Until, model.TimeOf(o.now)) }

func standard(t model.Time) string { return string(new(describe.Clock).Append(nil, t, "Epoch 0")) }

// chooseOwners shows users their own jobs, unless they ask for others' or name jobs. Root sees all.
func (o *options) chooseOwners(c *cli.Command) error {
	filter := &o.request.Filter
	if len(o.users) > 0 && !o.allUsers {
		users, err := c.Users(o.users...)
		if err != nil {
			return err
		}
		for i, user := range users {
			if user.User == "" {
				return errors.New("Invalid user id: " + o.users[i]) //nolint:staticcheck // Slurm's wording
			}
			filter.Users = append(filter.Users, user.UID)
		}
	} else if uid := os.Getuid(); uid != 0 && !o.allUsers && len(filter.Jobs) == 0 {
		filter.Users = []model.UID{model.UID(uid)}
	}
	if len(o.groups) == 0 {
		return nil
	}
	groups, err := c.Groups(o.groups...)
	for i, group := range groups {
		if group.Group == "" {
			return errors.New("Invalid group id: " + o.groups[i]) //nolint:staticcheck // Slurm's wording
		}
		o.request.Groups = append(o.request.Groups, group.GID)
	}
	return err
}
