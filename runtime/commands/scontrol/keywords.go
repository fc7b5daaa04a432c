package scontrol

import (
	"strings"

	"cluster/runtime/commands/cli"
)

// keyword declares a command, an entity or a key, which may be abbreviated and written in any letter case.
type keyword[Action any] struct {
	// names lists its spellings. In each, a dot marks the end of the shortest abbreviation that Slurm takes.
	names   string
	help    string
	do      Action
	refused string // why it is not supported, in which case it has no action
}

// keywords is a table in which the first match wins.
type keywords[Action any] []keyword[Action]

// abbreviates reports whether word is a spelling in names, or a long enough start of one.
func abbreviates(word, names string) bool {
	for name := range strings.SplitSeq(names, " ") {
		needed, rest, _ := strings.Cut(name, ".")
		if extra := len(word) - len(needed); extra >= 0 && extra <= len(rest) &&
			strings.EqualFold(word[:len(needed)], needed) && strings.EqualFold(word[len(needed):], rest[:extra]) {
			return true
		}
	}
	return false
}

// spellOut returns the whole of the spelling that word abbreviates, or "".
func spellOut(word, names string) string {
	for name := range strings.SplitSeq(names, " ") {
		if abbreviates(word, name) {
			return strings.Replace(name, ".", "", 1)
		}
	}
	return ""
}

// find returns the keyword that word stands for, or nil. One that is not supported comes with its refusal.
func (t keywords[Action]) find(word string) (*keyword[Action], error) {
	for i := range t {
		if k := &t[i]; abbreviates(word, k.names) && k.refused != "" {
			return k, unsupported(spellOut(word, k.names), k.refused)
		} else if abbreviates(word, k.names) {
			return k, nil
		}
	}
	return nil, nil
}

func (k *keyword[Action]) spellings() []string {
	return strings.Fields(strings.ReplaceAll(k.names, ".", ""))
}

// name returns the main spelling.
func (k *keyword[Action]) name() string { return k.spellings()[0] }

// list describes the table for the manual.
func (t keywords[Action]) list(title, column string) cli.List {
	list := cli.List{Title: title, Columns: []string{column, "Meaning"}}
	for i := range t {
		meaning := t[i].help
		if t[i].refused != "" {
			meaning = "refused: " + t[i].refused
		}
		list.Rows = append(list.Rows, []string{"`" + strings.Join(t[i].spellings(), "`, `") + "`", meaning})
	}
	return list
}

// assignment is a KEY=VALUE argument.
type assignment struct {
	word       string // as typed
	key, value string
	sign       string // the + or - of KEY+=VALUE and KEY-=VALUE
}

// parseAssignment splits a word at its first equals sign, and reports whether it has one.
func parseAssignment(word string) (assignment, bool) {
	key, value, found := strings.Cut(word, "=")
	a := assignment{word: word, key: key, value: value}
	if last := len(key) - 1; found && last >= 0 && (key[last] == '+' || key[last] == '-') {
		a.key, a.sign = key[:last], key[last:]
	}
	return a, found
}

// yesOrNo reads YES or NO, which may be abbreviated.
func yesOrNo(text string) (yes, ok bool) {
	yes = abbreviates(text, "y.es")
	return yes, yes || abbreviates(text, "n.o")
}

// The reasons for refusals that several tables give.
const (
	noBurstBuffers = "there are no burst buffers"
	noFederation   = "there is no federation"
	noPower        = "there is no power management"
	noTopology     = "there is no network topology"
	useConfig      = "change the inventory and run cluster apply"
	useJournal     = "the daemons log to the journal"
	useResubmit    = "cancel the job and submit it again"
)
