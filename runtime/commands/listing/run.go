package listing

import (
	"io"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/model"
)

// Page is one printing of a table.
type Page struct {
	Clock describe.Clock

	out      io.Writer
	heading  string
	noHeader bool
}

// Run calls show once or, with --iterate, until it fails.
func (o *Options) Run(c *cli.Command, show func(*Page) error) error {
	cluster, err := c.CheckClusters(o.clusters)
	if err != nil {
		return err
	}
	clock, err := describe.NewClock(c.Getenv)
	if err != nil {
		c.Report(err)
	}
	for {
		page := &Page{Clock: clock, out: c.Stdout, noHeader: o.NoHeader}
		if o.Long || o.Verbose || o.interval > 0 {
			page.heading = clock.Banner()
		}
		if cluster != "" {
			page.heading += "CLUSTER: " + cluster + "\n"
		}
		if err := show(page); err != nil || o.interval == 0 {
			return err
		}
		if _, err := io.WriteString(c.Stdout, "\n"); err != nil {
			return err
		}
		time.Sleep(o.interval)
		clock.Now = model.TimeOf(time.Now())
	}
}

// Start begins a page's table, and returns the printer for its rows.
func Start[R any](page *Page, layout format.Layout[R]) *format.Printer[R] {
	printer := format.NewPrinter(page.out, layout)
	if !page.noHeader {
		printer.Text(page.heading)
		printer.Header()
	}
	return printer
}

// FieldList describes a command's fields for its manual.
func FieldList[R any](title string, fields format.Table[R]) cli.List {
	list := cli.List{Title: title, Columns: []string{"`-O` name", "`-o` letter", "Header", "Sort key", "Meaning"}}
	for _, doc := range fields.Docs() {
		letter, sortable := "", ""
		if doc.Letter != 0 {
			letter = "`%" + string(doc.Letter) + "`"
		}
		if doc.Sortable {
			sortable = "yes"
		}
		list.Rows = append(list.Rows, []string{"`" + doc.Name + "`", letter, doc.Header, sortable, doc.Help})
	}
	return list
}
