// Package sacctmgr lists and changes accounts, users, associations and QOS.
package sacctmgr

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// session is one run, which carries out the command on its command line, or those on its input.
type session struct {
	*cli.Command
	immediate, noHeader, quiet, readOnly, withAssociations bool
	parsable                                               format.Parsable

	input *bufio.Reader
	known *wire.AccountList // the cluster and its QOS, as of this command
}

func table() *getopt.Table[session] {
	type option = getopt.Option[session]
	flag := func(set func(*session)) func(*session, string) error {
		return func(s *session, _ string) error { set(s); return nil }
	}
	return &getopt.Table[session]{Operands: "[COMMAND]", Options: []option{
		{Short: 'i', Long: "immediate", Help: "commit changes without asking", Set: flag(func(s *session) { s.immediate = true })},
		{Short: 'n', Long: "noheader", Help: "print no header", Set: flag(func(s *session) { s.noHeader = true })},
		{Short: 'p', Long: "parsable", Help: "end each field with a bar", Set: flag(func(s *session) { s.parsable = format.Terminated })},
		{Short: 'P', Long: "parsable2", Help: "put a bar between fields", Set: flag(func(s *session) { s.parsable = format.Separated })},
		{Short: 'Q', Long: "quiet", Help: "do not list committed changes", Set: flag(func(s *session) { s.quiet = true })},
		{Short: 'r', Long: "readonly", Help: "refuse changes", Set: flag(func(s *session) { s.readOnly = true })},
		{Short: 's', Long: "associations", Help: "as WithAssoc", Set: flag(func(s *session) { s.withAssociations = true })},
		{Short: 'v', Long: "verbose", Help: "list committed changes", Set: flag(func(s *session) { s.quiet = false })},
		{Long: "json", Arg: "PARSER", Optional: true, Refused: "use --parsable2"},
		{Long: "yaml", Arg: "PARSER", Optional: true, Refused: "use --parsable2"},
		{Short: 'h', Long: "help", Show: getopt.ShowHelp},
		{Long: "usage", Show: getopt.ShowUsage},
		{Short: 'V', Long: "version", Show: getopt.ShowVersion},
	}}
}

// Manual describes the command.
func Manual() cli.Manual { return cli.Manual{Options: table().Describe()} }

// Main runs sacctmgr.
func Main(c *cli.Command) int {
	s := &session{Command: c, input: bufio.NewReader(c.Stdin)}
	words, err := cli.Parse(c, table(), s)
	if err != nil {
		return c.Exit(err)
	}
	if len(words) > 0 {
		return c.Exit(s.run(words))
	}
	status := 0
	for {
		s.printf("sacctmgr: ")
		line, err := s.input.ReadString('\n')
		words := splitQuoted(line, " \t\r\n")
		if len(words) > 0 && (is(words[0], "qui.t") || is(words[0], "ex.it")) {
			return status
		}
		if len(words) > 0 {
			status = max(status, c.Exit(s.run(words)))
		}
		if err != nil {
			s.printf("\n")
			return status
		}
	}
}

func (s *session) printf(format string, args ...any) { _, _ = fmt.Fprintf(s.Stdout, format, args...) }

// fail returns an error that is printed as it is.
func fail(format string, args ...any) error { return cli.Raw(fmt.Sprintf(format, args...)) }

// is reports whether a word is one of some names, in any letter case. It may stop after a name's dot.
func is(word, names string) bool {
	for name := range strings.SplitSeq(names, " ") {
		least, rest, _ := strings.Cut(name, ".")
		if whole := least + rest; len(word) >= len(least) && len(word) <= len(whole) && strings.EqualFold(word, whole[:len(word)]) {
			return true
		}
	}
	return false
}

func (s *session) run(words []string) error {
	s.known = nil
	switch verb, rest := words[0], words[1:]; {
	case is(verb, "sh.ow li.st"):
		return s.list(rest)
	case is(verb, "a.dd cr.eate"):
		return s.change(model.VerbAdd, rest)
	case is(verb, "m.odify u.pdate"):
		return s.change(model.VerbModify, rest)
	case is(verb, "del.ete rem.ove"):
		return s.change(model.VerbDelete, rest)
	case is(verb, "du.mp"):
		return s.dump(rest)
	case is(verb, "lo.ad"):
		return s.load(rest)
	case is(verb, "h.elp vers.ion"):
		_, err := cli.ParseArgs(s.Command, table(), s, []string{"--" + strings.ToLower(verb)})
		return err
	case is(verb, "arc.hive cle.ar pi.ng rec.onfigure rol.lup shutdown"):
		return fail("sacctmgr: error: %s is not supported", verb)
	}
	return fail("invalid keyword: %s", words[0])
}

// cluster returns the cluster's description and its QOS.
func (s *session) cluster() (*wire.AccountList, error) {
	if s.known != nil {
		return s.known, nil
	}
	var err error
	s.known, err = s.fetch(&wire.ListAccounts{Entity: model.EntityQOS})
	return s.known, err
}

// confirm asks before a change is committed. The end of the input is a no.
func (s *session) confirm() error {
	for {
		s.printf("Would you like to commit changes?\n(N/y): ")
		line, err := s.input.ReadString('\n')
		switch answer := strings.TrimSpace(line); {
		case is(answer, "y.es"):
			s.printf("\n")
			return nil
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case answer == "" || is(answer, "n.o") || err != nil:
			s.printf("\n Changes Discarded\n")
			return cli.Status(0)
		}
		s.printf("Y or N please\n")
	}
}

// commit shows what some changes would do and asks, unless told not to. show returns whether they do anything.
func (s *session) commit(changes []model.AccountChange, show func(*model.AccountOutcome) (string, bool)) error {
	if s.readOnly {
		return fail("Can't run this command in readonly mode.")
	}
	request, shown := &wire.ChangeAccounts{Changes: changes, DryRun: !s.immediate}, ""
	for {
		var outcome model.AccountOutcome
		if err := s.Client.Call(request, &outcome); model.CodeOf(err) == model.CodeAccountChange {
			return cli.Raw(model.ErrorOf(err).Note)
		} else if err != nil {
			return err
		}
		text, done := show(&outcome)
		if len(outcome.Notes) > 0 {
			text = strings.Join(outcome.Notes, "\n") + "\n" + text
		}
		if text != shown && (!s.quiet || !done || !s.immediate) { // shown twice only if somebody else got in between
			s.printf("%s", text)
		}
		if !done {
			return cli.Status(1)
		}
		if !request.DryRun {
			return nil
		}
		if err := s.confirm(); err != nil {
			return err
		}
		request.DryRun, shown = false, text
	}
}
