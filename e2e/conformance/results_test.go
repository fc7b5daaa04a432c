//go:build e2e

package conformance

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

const timedOut = "--- timed out"

// A result is a check's output and exit status, as a recording holds them.
type result struct{ check, text string }

type results []result

func (r results) find(check string) (text string, found bool) {
	if i := slices.IndexFunc(r, func(one result) bool { return one.check == check }); i >= 0 {
		return r[i].text, true
	}
	return "", false
}

// String gives the form of a recording.
func (r results) String() string {
	var text strings.Builder
	for _, one := range r {
		text.WriteString("=== " + one.check + "\n" + one.text)
	}
	return text.String()
}

func parseRecording(text string) (r results) {
	for line := range strings.Lines(text) {
		if check, starts := strings.CutPrefix(line, "=== "); starts {
			r = append(r, result{check: strings.TrimSuffix(check, "\n")})
		} else if len(r) > 0 {
			r[len(r)-1].text += line
		}
	}
	return r
}

// checkNames lists the checks of both, in order.
func checkNames(a, b results) (names []string) {
	for _, one := range slices.Concat(a, b) {
		if !slices.Contains(names, one.check) {
			names = append(names, one.check)
		}
	}
	return names
}

// collect reads what lib.sh has saved of each check.
func (s scratch) collect(t *testing.T) (r results) {
	statuses, err := filepath.Glob(s.path("checks/*.status"))
	must(t, err)
	for _, statusFile := range statuses {
		part := func(suffix string) string { return printable(read(t, strings.TrimSuffix(statusFile, "status")+suffix)) }
		text := strings.TrimSuffix(s.mask(part("stdout")+"--- stderr\n"+part("stderr")), "--- stderr\n")
		if status := part("status"); status == "timeout\n" {
			text += timedOut + "\n"
		} else if status != "0\n" {
			text += "--- exit " + status
		}
		check := strings.TrimSpace(part("name"))
		for _, taken := r.find(check); taken; _, taken = r.find(check) {
			check += " (again)"
		}
		r = append(r, result{check, text})
	}
	return r
}

// printable spells out what an editor would hide or change.
func printable(raw string) string {
	var text strings.Builder
	for rest := raw; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&text, `\x%02x`, rest[0])
		case r == '\r':
			text.WriteString(`\r`)
		case r == 0:
			text.WriteString(`\0`)
		default:
			text.WriteRune(r)
		}
		rest = rest[size:]
	}
	if raw != "" && !strings.HasSuffix(raw, "\n") {
		text.WriteString("\n--- no final newline\n")
	}
	return text.String()
}

// masks lists what differs between two runs, or two machines, of the same Slurm, and what replaces it.
func masks() [][2]string {
	return [][2]string{
		// Dates that a case spells out are before 2025 or after 2089, and are kept.
		{`\b20(2[5-9]|[3-8]\d)-\d\d-\d\dT\d\d:\d\d:\d\d`, "YYYY-MM-DDThh:mm:ss"},
		{`^[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \d{4}$`, "DAY MON DD hh:mm:ss YYYY"},
		{`\b(RunTime|CPULoad|FreeMem|Arch|Version|NodeAddr|NodeHostName|AllocNode:Sid|Scheduler)=\S+`, "$1=*"},
		{`\bOS=.*?( *$| +RealMemory=)`, "OS=*$1"},
		{` Port=\d+`, ""},
		{`\bslurmstepd-\w+:`, "slurmstepd:"},
		{`\berror: _\w+: `, "error: "}, // the name of a function of Slurm's
		// Messages that come or not, depending on timing.
		{`^srun: (Job \d+ step creation .* disabled, retrying|Step created for |Force Terminated ).*\n`, ""},
		{`^slurmstepd: error: failed signal .*\n`, ""},
		{`^salloc: (Waiting for resource|Nodes \S+ are ready|Job allocation \d+ has been revoked).*\n`, ""},
	}
}

func (s scratch) mask(text string) string {
	text = strings.ReplaceAll(text, s.dir[len(s.dir)-uniqueLength:], strings.Repeat("X", uniqueLength))
	for _, mask := range masks() {
		text = regexp.MustCompile("(?m)"+mask[0]).ReplaceAllString(text, mask[1])
	}
	if s.isolated {
		return renumberJobs(text)
	}
	return text
}

// renumberJobs counts a check's job IDs from firstJobID, so that one failure does not spread to later checks.
func renumberJobs(text string) string {
	numbers := regexp.MustCompile(`\d+`)
	ids := slices.DeleteFunc(numbers.FindAllString(text, -1), func(number string) bool { return len(number) != 5 || number[:2] != "77" })
	slices.Sort(ids)
	ids = slices.Compact(ids)
	return numbers.ReplaceAllStringFunc(text, func(number string) string {
		if i := slices.Index(ids, number); i >= 0 {
			return strconv.Itoa(firstJobID + i)
		}
		return number
	})
}
