package getopt

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

type seen []string

func testTable(inOrder bool) *Table[seen] {
	note := func(name string) func(*seen, string) error {
		return func(s *seen, value string) error { *s = append(*s, name+"="+value); return nil }
	}
	return &Table[seen]{InOrder: inOrder, Operands: "[FILE]", Options: []Option[seen]{
		{Short: 'a', Long: "all", Help: "everything", Set: note("all")},
		{Short: 'j', Long: "jobs job", Arg: "IDS", Env: "OLD_JOBS JOBS", Help: "these jobs", Set: note("jobs")},
		{Short: 't', Long: "time", Arg: "TIME", Help: "the limit", Set: note("time")},
		{Long: "time-min", Arg: "TIME", Help: "the least limit", Set: note("time-min")},
		{Short: 'I', Long: "immediate", Arg: "SECONDS", Optional: true, Help: "do not wait", Set: note("immediate")},
		{Long: "x11", Env: "X11", Refused: "there is no display"},
		{Long: "help", Show: ShowHelp},
	}}
}

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"-aj5 x":             "all= jobs=5 | x",
		"-aj 5":              "all= jobs=5 |",
		"-j -a":              "jobs=-a |",
		"x --all y":          "all= | x y",
		"--jo=5 --j 6":       "jobs=5 jobs=6 |",
		"--time 1 --time-=2": "time=1 time-min=2 |",
		"--time= x":          "time= | x",
		"-I 5":               "immediate= | 5",
		"-aI5 --immediate 6": "all= immediate=5 immediate= | 6",
		"- -- -a --":         "| - -a --",
		"--tim=1":            "option '--tim=1' is ambiguous; possibilities: '--time' '--time-min'",
		"--al=1":             "option '--all' doesn't allow an argument",
		"--time-m":           "option '--time-min' requires an argument",
		"-aj":                "option requires an argument -- 'j'",
		"-az":                "invalid option -- 'z'",
		"--min=1":            "unrecognized option '--min=1'",
		"--x":                "--x11 is not supported: there is no display",
	} {
		var options seen
		operands, err := testTable(false).Parse(&options, strings.Fields(line))
		got := strings.Join(slices.Concat(options, []string{"|"}, operands), " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestInOrderLeavesTheRestAlone(t *testing.T) {
	var options seen
	operands, err := testTable(true).Parse(&options, []string{"-a", "script", "--bogus", "--"})
	if err != nil || !slices.Equal(options, seen{"all="}) || !slices.Equal(operands, []string{"script", "--bogus", "--"}) {
		t.Errorf("got %q, %q, %v", options, operands, err)
	}
}

func TestApplyEnv(t *testing.T) {
	env := map[string]string{"OLD_JOBS": "1", "JOBS": "2", "X11": "yes"}
	var options seen
	err := testTable(false).ApplyEnv(&options, func(name string) string { return env[name] })
	if !slices.Equal(options, seen{"jobs=1", "jobs=2"}) || err == nil || !strings.Contains(err.Error(), "X11 (--x11)") {
		t.Errorf("got %q, %v", options, err)
	}
}

func TestHelp(t *testing.T) {
	if _, err := testTable(false).Parse(new(seen), []string{"--help", "--bogus"}); !errors.Is(err, ShowHelp) {
		t.Errorf("--help gave %v", err)
	}
	const want = `Usage: tool [OPTIONS] [FILE]
  -a, --all                     everything
  -j, --jobs, --job=IDS         these jobs
  -t, --time=TIME               the limit
      --time-min=TIME           the least limit
  -I, --immediate[=SECONDS]     do not wait
      --help                    show this help

Not supported: --x11
`
	if got := testTable(false).Help("tool"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-aj5 x --time=1 -- -a")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		operands, err := testTable(true).Parse(new(seen), args)
		if err == nil && !slices.Equal(operands, args[len(args)-len(operands):]) {
			t.Errorf("the operands %q are not the end of %q", operands, args)
		}
	})
}
