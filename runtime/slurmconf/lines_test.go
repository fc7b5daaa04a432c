package slurmconf

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"cluster/runtime/model"
)

func settingsOf(t *testing.T, text string) (settings [][]model.Setting) {
	t.Helper()
	lines, err := ParseLines("slurm.conf", text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	for _, line := range lines {
		settings = append(settings, line.Settings)
	}
	return settings
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "KillWait=5\nNodeName=n1 Features=\"\" Reason=\"a b\" CPUs=2\n"
	want := [][]model.Setting{
		{{Key: "KillWait", Value: "5"}},
		{{Key: "NodeName", Value: "n1"}, {Key: "Features"}, {Key: "Reason", Value: "a b"}, {Key: "CPUs", Value: "2"}},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":             clean,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":               "\ufeff" + clean,
		"UTF-16":            utf16,
		"no final newline":  strings.TrimSpace(clean),
		"spaces around =":   strings.ReplaceAll(clean, "=", " = "),
		"no-break space":    strings.ReplaceAll(clean, " CPUs", "\u00a0CPUs"),
		"Latin-1 comment":   "# caf\xe9\n\n\t" + clean,
		"trailing comments": strings.ReplaceAll(clean, "\n", " # note\n"),
		"continuation":      strings.ReplaceAll(clean, " CPUs", " \\ # why\r\n  CPUs"),
		"empty value":       strings.ReplaceAll(clean, `""`, ""),
	} {
		same(t, name, settingsOf(t, text), want)
	}
}

func FuzzFormatReadsBack(f *testing.F) {
	f.Add("A=b\\#c D=\"e \\\\ #f\" \\\nG=\n")
	f.Fuzz(func(t *testing.T, text string) {
		if lines, err := ParseLines("slurm.conf", text); err == nil {
			same(t, "formatted", settingsOf(t, Format(lines)), settingsOf(t, text))
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("GresTypes=gpu\nNodeName=n[1-2] CPUs=4 Gres=gpu:a:2\nNodeSet=s Nodes=n1\nPartitionName=p Nodes=s", "Name=gpu File=/dev/g[0-1]")
	f.Fuzz(func(t *testing.T, slurmConf, gresConf string) {
		config, _, err := Parse(minimal+slurmConf, gresConf)
		if err != nil {
			return
		}
		for _, n := range config.Nodes {
			if n.CPUs != n.Cores() && n.CPUs != n.Cores()*n.ThreadsPerCore {
				t.Errorf("%s has an impossible topology: %+v", n.Name, n)
			}
			for _, gres := range n.Gres {
				if len(gres.Files) != 0 && int64(len(gres.Files)) != gres.Count {
					t.Errorf("%s has the wrong number of devices: %+v", n.Name, gres)
				}
			}
		}
	})
}
