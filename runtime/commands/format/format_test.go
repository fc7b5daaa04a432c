package format_test

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cluster/runtime/commands/format"
)

type row struct {
	id   int
	name string
}

func fields() format.Table[row] {
	return format.Table[row]{
		{Letter: 'i', Name: "JobID", Aliases: "id,number", Width: -6,
			Append:  func(b []byte, r row) []byte { return strconv.AppendInt(b, int64(r.id), 10) },
			Compare: func(a, b row) int { return cmp.Compare(a.id, b.id) }},
		{Letter: 'N', Name: "JobName", Header: "NAME", Width: 6, Append: format.Text(func(r row) string { return r.name }),
			Compare: func(a, b row) int { return strings.Compare(a.name, b.name) }},
		{Name: "Job", Width: 3, Append: format.Fixed[row]("yes")},
	}
}

func render(lines format.Lines[row]) string {
	return string(lines.AppendRow(lines.AppendHeader(nil), row{12, "simulate"}))
}

func TestLetters(t *testing.T) {
	for _, test := range []struct{ format, want, invalid string }{
		{"%i %N", "JobID NAME\n12 simulate\n", ""},
		{"%6i|%.6i|%3N|%.3N", "JobID | JobID|NAM|NAM\n12    |    12|sim|sim\n", ""},
		{" {%.i\x1f%0N}", " {JobID\x1fNAME}\n {12\x1fsimulate}\n", ""},
		{"a%%i%", "aJobID\na12\n", ""},
		{"", "\n\n", ""},
		{"%-5i|%x|%7", "%-5i|%x|%7\n%-5i|%x|%7\n", "-,x,"},
		{"%65537i", "%65537i\n%65537i\n", "65537i"},
	} {
		layout, invalid := fields().ParseLetters(test.format)
		if got := render(layout); got != test.want || strings.Join(invalid, ",") != test.invalid {
			t.Errorf("%q gives %q, invalid %q; want %q, %q", test.format, got, invalid, test.want, test.invalid)
		}
	}
	if got, want := render(fields().Lettered()), "JobID|NAME\n12|simulate\n"; got != want {
		t.Errorf("%%all gives %q, want %q", got, want)
	}
}

func TestNames(t *testing.T) {
	for _, test := range []struct{ format, want, invalid string }{
		{"jobid", "JobID               \n12                  \n", ""},
		{"NUMBER:.6|,,jobname:|,job:2:x,", " JobID|NAME|Jo:x\n    12|simulate|ye:x\n", ""},
		{"jobn:4z,id:", "zJobID\nz12\n", "jobn"},
		{":,id:99999999999999999999", "\n\n", ",id:99999999999999999999"},
	} {
		layout, invalid := fields().ParseNames(test.format)
		if got := render(layout); got != test.want || strings.Join(invalid, ",") != test.invalid {
			t.Errorf("%q gives %q, invalid %q; want %q, %q", test.format, got, invalid, test.want, test.invalid)
		}
	}
}

func TestReport(t *testing.T) {
	for _, test := range []struct {
		format    string
		parsable  format.Parsable
		delimiter string
		want      string
	}{
		{"jobid,jobn", format.Aligned, "", "JobID    NAME \n------ ------ \n12     simul+ \n"},
		{"jobid%3, jobname%-9,job", format.Aligned, "", "Job NAME      Job \n--- --------- --- \n 12 simulate  yes \n"},
		{"all", format.Separated, "", "JobID|NAME|Job\n12|simulate|yes\n"},
		{"id%1,jobname", format.Terminated, "^|^", "JobID^|^NAME^|^\n12^|^simulate^|^\n"},
	} {
		report, err := fields().ParseReport(test.format)
		report.Parsable, report.Delimiter = test.parsable, test.delimiter
		if got := render(&report); err != nil || got != test.want {
			t.Errorf("%q gives %q, %v; want %q", test.format, got, err, test.want)
		}
	}
	for _, bad := range []string{"colour", "id%70000", "id%-99999999999999999999"} {
		if _, err := fields().ParseReport("id," + bad); !errors.Is(err, format.FieldError(bad)) {
			t.Errorf("%q gives the error %v", bad, err)
		}
	}
}

func TestOrder(t *testing.T) {
	for keys, want := range map[string][]int{"i": {1, 2, 3}, "-i": {3, 2, 1}, "N,-i": {3, 1, 2}, "-N+i": {2, 1, 3}, ",": {2, 3, 1}} {
		rows := []row{{2, "b"}, {3, "a"}, {1, "a"}}
		order, invalid := fields().ParseOrder(keys)
		slices.SortStableFunc(rows, order.Compare)
		if got := []int{rows[0].id, rows[1].id, rows[2].id}; !slices.Equal(got, want) || invalid != nil {
			t.Errorf("%q gives %v, invalid %q; want %v", keys, got, invalid, want)
		}
	}
	if order, invalid := fields().ParseOrder("x,-iy"); len(order) != 1 || !slices.Equal(invalid, []string{"x", "y"}) {
		t.Errorf("got %d keys, invalid %q", len(order), invalid)
	}
}

func TestColumnsKeepTheirWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name, width := rapid.String().Draw(t, "name"), rapid.IntRange(1, 100).Draw(t, "width")
		kept := name[:min(len(name), width)]
		padding := strings.Repeat(" ", width-len(kept))
		layout, _ := fields().ParseLetters("<%" + strconv.Itoa(width) + "N|%." + strconv.Itoa(width) + "N>")
		if got, want := string(layout.AppendRow(nil, row{name: name})), "<"+kept+padding+"|"+padding+kept+">\n"; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestPrinterWritesEveryRowWithoutAllocating(t *testing.T) {
	layout, _ := fields().ParseLetters("%.9i %N")
	var out bytes.Buffer
	printer := format.NewPrinter(&out, layout)
	for id := range 20000 {
		printer.Row(row{id, "x"})
	}
	if err := printer.Flush(); err != nil || out.Len() != 20000*12 || !strings.HasSuffix(out.String(), "    19999 x\n") {
		t.Errorf("wrote %d bytes, %v", out.Len(), err)
	}
	out.Reset()
	if allocs := testing.AllocsPerRun(100, func() { printer.Row(row{1, "x"}) }); allocs != 0 {
		t.Errorf("a row allocates %v times", allocs)
	}
}

func TestPrinterReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	printer := format.NewPrinter(writer, fields().Lettered())
	printer.Header()
	if err := printer.Flush(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func FuzzFormats(f *testing.F) {
	for _, seed := range []string{"%.18i %9N|", "jobid:.5|,jobname", "id%-20,all", "-N,+i", "%", "%.", "%99999999999i"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 256 {
			t.Skip("a long format only repeats a short one")
		}
		letters, _ := fields().ParseLetters(text)
		if got := render(letters); !strings.Contains(text, "%") && got != text+"\n"+text+"\n" {
			t.Errorf("literal text %q became %q", text, got)
		}
		names, _ := fields().ParseNames(text)
		if got := render(names); strings.Count(got, "\n") < 2 {
			t.Errorf("%q gives %q", text, got)
		}
		if report, err := fields().ParseReport(text); err == nil {
			lines := strings.Split(render(&report), "\n")
			if len(lines[0]) != len(lines[1]) || len(lines[1]) != len(lines[2]) {
				t.Errorf("%q is not aligned: %q", text, lines)
			}
		}
		if order, _ := fields().ParseOrder(text); order.Compare(row{1, "b"}, row{2, "a"}) != -order.Compare(row{2, "a"}, row{1, "b"}) {
			t.Errorf("%q is no order", text)
		}
	})
}
