package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/paths"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/compatibility.md")

func TestCompatibilityPage(t *testing.T) {
	const (
		path = "../../docs/compatibility.md"
		mark = "<!-- `make generate` writes the rest of this page from the commands' declarations. -->\n"
	)
	page, err := os.ReadFile(path)
	written, _, found := strings.Cut(string(page), mark)
	if err != nil || !found {
		t.Fatalf("%s lacks the line %s%v", path, mark, err)
	}
	want := written + mark
	for _, command := range commands() {
		want += section(command.name, command.manual())
	}
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/compatibility.md is out of date: run `make generate`")
	}
}

func section(name string, manual cli.Manual) string {
	options := cli.List{Title: "Options", Columns: []string{"Option", "Variable", "Effect"}}
	refused := cli.List{Title: "Refused options", Columns: []string{"Option", "Variable", "Reason"}}
	for _, option := range manual.Options {
		if option.Refused == "" {
			options.Rows = append(options.Rows, row(option, option.Help))
		} else {
			refused.Rows = append(refused.Rows, row(option, option.Refused))
		}
	}
	text := "\n## " + name + "\n"
	for _, list := range append([]cli.List{options, refused}, manual.Lists...) {
		if len(list.Rows) == 0 {
			continue
		}
		text += "\n### " + list.Title + "\n\n" + line(list.Columns) + line(slices.Repeat([]string{"---"}, len(list.Columns)))
		for _, cells := range list.Rows {
			text += line(cells)
		}
	}
	return text
}

func row(option getopt.Description, text string) []string {
	variables := ""
	if len(option.Env) > 0 {
		variables = "`" + strings.Join(option.Env, "`, `") + "`"
	}
	return []string{"`" + option.Spelling + "`", variables, text}
}

func line(cells []string) string {
	text := "|"
	for _, cell := range cells {
		text += fmt.Sprintf(" %s |", strings.ReplaceAll(cell, "|", `\|`))
	}
	return text + "\n"
}

func TestEveryLinkHasItsCommand(t *testing.T) {
	var names []string
	for _, command := range commands() {
		names = append(names, command.name)
	}
	if !slices.Equal(names, paths.Commands()) {
		t.Errorf("the program has %v, but is linked as %v", names, paths.Commands())
	}
}

func TestVersionNeedsNoCluster(t *testing.T) {
	for _, command := range commands() {
		var out strings.Builder
		c := &cli.Command{Name: command.name, Args: []string{"--version"}, Stdout: &out, Stderr: &out}
		if status := command.main(c); status != 0 || out.String() != "slurm 24.11.5\n" {
			t.Errorf("%s: got %d and %q", command.name, status, out.String())
		}
	}
}
