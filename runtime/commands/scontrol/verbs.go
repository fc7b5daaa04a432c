package scontrol

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
	"cluster/runtime/version"
	"cluster/runtime/wire"
)

// verb is what a command does, and how many arguments it takes.
type verb struct {
	least, most int
	run         func(s *session, args []string) error
}

const many = math.MaxInt

func verbs() keywords[verb] {
	mode := func(set func(*options)) verb {
		return verb{0, 0, func(s *session, _ []string) error { set(&s.options); return nil }}
	}
	onJobs := func(action model.JobAction) verb {
		return verb{1, many, func(s *session, args []string) error { return s.actOnJobs(action, args) }}
	}
	const onNode = "use squeue -s -w NODE, or systemd-cgls on the node"
	return keywords[verb]{
		{names: "al.l", help: "as --all", do: mode(func(o *options) { o.all = true })},
		{names: "cl.uster", help: "as --clusters", do: verb{0, 1, (*session).chooseCluster}},
		{names: "co.mpleting", help: "list the jobs that are completing, and their nodes", do: verb{0, 0, (*session).showCompleting}},
		{names: "cr.eate", help: "create a partition or reservation", do: verb{1, many, (*session).create}},
		{names: "del.ete", help: "delete a partition or reservation", do: verb{1, many, (*session).delete}},
		{names: "d.etails", help: "as --details", do: mode(func(o *options) { o.details = true })},
		{names: "he.lp", help: "list the options and commands", do: verb{0, 0, (*session).help}},
		{names: "hi.de", help: "as --hide", do: mode(func(o *options) { o.all, o.details = false, false })},
		{names: "hold", help: "keep jobs from starting; takes IDs or JobName=NAME", do: onJobs(model.ActionHold)},
		{names: "o.neliner", help: "as --oneliner", do: mode(func(o *options) { o.oneLine = true })},
		{names: "pin.g", help: "tell whether the controller answers", do: verb{0, 0, (*session).ping}},
		{names: "quie.t", help: "as --quiet", do: mode(func(o *options) { o.quiet, o.verbose = true, false })},
		{names: "quit ex.it", help: "stop reading commands",
			do: verb{0, 0, func(s *session, _ []string) error { s.ended = true; return nil }}},
		{names: "rec.onfigure", help: "read slurm.conf again", do: verb{0, 0, (*session).reconfigure}},
		{names: "rel.ease", help: "undo a hold; takes IDs or JobName=NAME", do: onJobs(model.ActionRelease)},
		{names: "req.ueue", help: "put batch jobs back in the queue; after Incomplete, only unfinished ones", do: onJobs(model.ActionRequeue)},
		{names: "requeuehold", help: "requeue and hold", do: onJobs(model.ActionRequeueHold)},
		{names: "res.ume", help: "continue suspended jobs", do: onJobs(model.ActionResume)},
		{names: "sho.w", help: "print an entity: all of a kind, or the one named", do: verb{1, many, (*session).show}},
		{names: "su.spend", help: "stop the processes of running jobs", do: onJobs(model.ActionSuspend)},
		{names: "uhold holdu", help: "hold jobs so that their owners may release them", do: onJobs(model.ActionUserHold)},
		{names: "u.pdate", help: "change jobs, nodes, a partition or a reservation", do: verb{1, many, (*session).update}},
		{names: "verb.ose", help: "as --verbose", do: mode(func(o *options) { o.quiet, o.verbose = false, true })},
		{names: "vers.ion", help: "as --version",
			do: verb{0, 0, func(s *session, _ []string) error { return s.printf("slurm %s\n", version.Slurm) }}},
		{names: "wa.it_job", help: "succeed if a job runs", do: verb{1, 1, (*session).waitJob}},
		{names: "write", help: "write batch_script JOB [FILE] saves a job's script; - is standard output", do: verb{1, 3, (*session).write}},

		{names: "abort shutdown", refused: "stop the daemons with systemctl"},
		{names: "can.cel_reboot reb.oot", refused: "drain the node and reboot it yourself"},
		{names: "er.rnumstr", refused: "errors have no numbers"},
		{names: "fsd.ampeningfactor", refused: useConfig},
		{names: "getaddrs", refused: "scontrol show node gives NodeAddr"},
		{names: "listj.obs l.istpids lists.teps pid.info", refused: onNode},
		{names: "n.otify", refused: "send a signal with scancel"},
		{names: "po.wer", refused: noPower},
		{names: "set.debug setdebugf.lags sch.edloglevel", refused: useJournal},
		{names: "takeover", refused: "the controllers choose their leader themselves"},
		{names: "tok.en", refused: "there is no REST interface"},
		{names: "top", refused: "order jobs with update Nice="},
	}
}

// do carries out one command.
func (s *session) do(words []string) error {
	word, args := words[0], words[1:]
	k, err := verbs().find(word)
	switch {
	case err != nil:
		return err
	case k == nil:
		return rawf("invalid keyword: %s", word)
	case len(args) < k.do.least && abbreviates(k.name(), "create delete update"):
		return rawf("too few arguments for %s keyword", word)
	case len(args) < k.do.least:
		return s.unlessQuiet(rawf("too few arguments for keyword:%s", word))
	case len(args) > k.do.most:
		return s.unlessQuiet(rawf("too many arguments for keyword:%s", word))
	}
	return k.do.run(s, args)
}

// maxLineBytes bounds a command on standard input.
const maxLineBytes = 4 << 20

// converse carries out the commands on standard input, and returns the status of the last.
func (s *session) converse() (status int) {
	lines := bufio.NewScanner(s.Stdin)
	lines.Buffer(nil, maxLineBytes)
	echo := !isDevice(s.Command)
	var last []string
	for !s.ended {
		_ = s.printf("scontrol: ")
		if !lines.Scan() {
			_ = s.printf("\n")
			return max(status, s.Exit(lines.Err()))
		}
		if echo {
			_ = s.printf("%s\n", lines.Text())
		}
		words := splitWords(lines.Text())
		if lines.Text() == "!!" {
			words = last
		}
		if len(words) == 0 {
			continue
		}
		last, s.clock.Now = words, now()
		if code := s.Exit(s.do(words)); !s.ended {
			status = code
		}
	}
	return status
}

// isDevice reports whether standard input is a device, as a terminal is, which echoes what is typed.
func isDevice(c *cli.Command) bool {
	file, ok := c.Stdin.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// splitWords splits a line at the white space outside quotes. As in Slurm, the quotes stay in the words.
func splitWords(line string) []string {
	var quote rune
	return strings.FieldsFunc(strings.Map(func(r rune) rune {
		switch {
		case quote == 0 && (r == ' ' || r == '\t'):
			return 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case r == quote:
			quote = 0
		}
		return r
	}, line), func(r rune) bool { return r == 0 })
}

func (s *session) help([]string) error {
	text := table().Help(s.Name) + "\nCommands:\n"
	for _, k := range verbs() {
		if k.refused == "" {
			text += fmt.Sprintf("  %-14s%s\n", strings.Join(k.spellings(), ", "), k.help)
		}
	}
	return s.printf("%s", text)
}

func (s *session) chooseCluster(args []string) error {
	_, err := s.CheckClusters(strings.Join(args, ""))
	return err
}

func (s *session) reconfigure([]string) error {
	return s.change("slurm_reconfigure error", &wire.Reconfigure{})
}

// change makes a request that has nothing to report, and words its failure after prefix.
func (s *session) change(prefix string, request wire.Request) error {
	if err := s.Client.Call(request, &wire.Done{}); err != nil {
		return cli.Refusal(prefix, asInvalidUser(err))
	}
	return nil
}

// asInvalidUser gives a lack of permission the words that Slurm has for it outside changes to jobs.
func asInvalidUser(err error) error {
	if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.Code == model.CodeAccessDenied {
		return model.CodeInvalidUser.With(refusal.Note)
	}
	return err
}
