// Package slurmjson prints the documents of the --json option, in the schema of Slurm 24.11. A member that
// belongs to a feature that this cluster lacks holds what Slurm gives it when the feature is not in use.
package slurmjson

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"strconv"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
	"cluster/runtime/version"
)

// parser is Slurm's name for the schema.
const parser = "data_parser/v0.0.42"

// ListParsers is the value of --json that asks for the text Parsers in place of a document.
const (
	ListParsers = "list"
	Parsers     = "Possible data_parser plugins:\n" + parser + "\n"
)

// CheckParser refuses a value of --json that names another schema.
func CheckParser(value string) error {
	if value != "" && value != "latest" && value != parser && "data_parser/"+value != parser {
		return errors.New("--json=" + value + " is not supported: the only schema is " + parser)
	}
	return nil
}

// document writes one JSON object. The items of its list are encoded one by one, so that a long list needs
// no more memory than a short one.
type document struct {
	command *cli.Command
	cluster string
	out     *bufio.Writer
	scratch bytes.Buffer
	warning string
	err     error
}

const indent = "  "

// open starts a document, up to the value of its first member.
func open(c *cli.Command, cluster, key string) *document {
	d := &document{command: c, cluster: cluster, out: bufio.NewWriterSize(c.Stdout, 64<<10)}
	d.text("{\n" + indent + `"` + key + `": `)
	return d
}

// begin starts a document with its list. If that is empty, the document will carry the warning ifEmpty.
func begin[T any](c *cli.Command, cluster, key string, items iter.Seq[T], ifEmpty string) *document {
	d := open(c, cluster, key)
	d.warning = ifEmpty
	d.text("[")
	separator, end := "\n", "]"
	for item := range items {
		d.text(separator + indent + indent)
		d.value(item, indent+indent)
		separator, end, d.warning = ",\n", "\n"+indent+"]", ""
		if d.err != nil {
			break
		}
	}
	d.text(end)
	return d
}

// each converts the items of a slice as they are needed.
func each[From, To any](items []From, convert func(From) To) iter.Seq[To] {
	return func(yield func(To) bool) {
		for _, item := range items {
			if !yield(convert(item)) {
				return
			}
		}
	}
}

func (d *document) text(text string) {
	if d.err == nil {
		_, d.err = d.out.WriteString(text)
	}
}

func (d *document) value(value any, prefix string) {
	d.scratch.Reset()
	encoder := json.NewEncoder(&d.scratch)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	if d.err == nil {
		d.err = encoder.Encode(value)
	}
	// Slurm escapes slashes. In JSON they occur only inside strings.
	d.text(strings.ReplaceAll(strings.TrimSuffix(d.scratch.String(), "\n"), "/", `\/`))
}

func (d *document) member(key string, value any) *document {
	d.text(",\n" + indent + `"` + key + `": `)
	d.value(value, indent)
	return d
}

// updated adds the time of the answer, which is always fresh.
func (d *document) updated() *document { return d.member("last_update", set(model.TimeOf(time.Now()))) }

type warning struct {
	Description string `json:"description"`
	Source      string `json:"source"`
}

func (d *document) end() error {
	warnings := []warning{}
	if d.warning != "" {
		warnings = append(warnings, warning{Description: d.warning})
	}
	d.member("meta", d.meta()).member("errors", none{}).member("warnings", warnings).text("\n}\n")
	if d.err != nil {
		return d.err
	}
	return d.out.Flush()
}

type meta struct {
	Plugin struct {
		Type              string `json:"type"`
		Name              string `json:"name"`
		DataParser        string `json:"data_parser"`
		AccountingStorage string `json:"accounting_storage"`
	} `json:"plugin"`
	Client struct {
		Source string `json:"source"`
		User   string `json:"user"`
		Group  string `json:"group"`
	} `json:"client"`
	Command []string `json:"command"`
	Slurm   struct {
		Version struct {
			Major string `json:"major"`
			Micro string `json:"micro"`
			Minor string `json:"minor"`
		} `json:"version"`
		Release string `json:"release"`
		Cluster string `json:"cluster"`
	} `json:"slurm"`
}

func (d *document) meta() (m meta) {
	m.Plugin.DataParser, m.Plugin.AccountingStorage = parser, "accounting_storage/slurmdbd"
	m.Client.User, m.Client.Group = strconv.Itoa(os.Getuid()), strconv.Itoa(os.Getgid())
	if users, err := d.command.Users(m.Client.User); err == nil && users[0].User != "" {
		m.Client.User, m.Client.Group = users[0].User, users[0].Group
	}
	m.Command = append([]string{d.command.Path}, d.command.Args...)
	release := strings.Split(version.Slurm, ".")
	m.Slurm.Version.Major, m.Slurm.Version.Minor, m.Slurm.Version.Micro = release[0], release[1], release[2]
	m.Slurm.Release, m.Slurm.Cluster = version.Slurm, d.cluster
	return m
}
