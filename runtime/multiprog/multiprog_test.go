package multiprog_test

import (
	"fmt"
	"strings"
	"testing"

	"cluster/runtime/multiprog"
)

func TestCommands(t *testing.T) {
	for text, want := range map[string]string{
		"1 a t:%t\n0,2 b o:%o":                          `[["b" "o:0" "x"] ["a" "t:1" "x"] ["b" "o:1" "x"]]`,
		"\ufeff# note\r\n\r\n0-1\ta\r\n* b \\\r\nc\r\n": `[["a" "x"] ["a" "x"] ["b" "c" "x"]]`,
		`0-2 'a %t' b\ c '' 5%`:                         `[["a %t" "b c" "" "5%" "x"] ["a %t" "b c" "" "5%" "x"] ["a %t" "b c" "" "5%" "x"]]`,
		"0-1 a":                                         "no record for task id 2",
		"0-3 a":                                         "line 1: the step has no task 3",
		"0-2 a\n1 b":                                    "line 2: task 1 has a program already",
		"2-0 a":                                         `line 1: "2-0" is not a rank or a range of ranks`,
		"\n0":                                           "line 2: no program follows the ranks",
		"* 'a":                                          "line 1: a quote is not closed",
	} {
		var commands [][]string
		file, err := multiprog.Parse(text)
		if err == nil {
			commands, err = file.Commands(3, []string{"x"})
		}
		got := fmt.Sprintf("%q", commands)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("0,2-3 echo '%t' %o\\\n x\n* b\n")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := multiprog.Parse(text)
		if err != nil {
			return
		}
		commands, _ := file.Commands(4, nil)
		for _, argv := range commands {
			if len(argv) == 0 {
				t.Errorf("%q leaves a task without a program", strings.TrimSpace(text))
			}
		}
	})
}
