package inventory

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const maxSettingLength = 4096

type scope uint8

const (
	clusterScope scope = iota
	nodeScope
	partitionScope
)

// String returns the setting as slurm.conf spells it.
func (s Setting) String() string {
	if s.Value == "" || strings.Contains(s.Value, " ") {
		return s.Key + `="` + s.Value + `"`
	}
	return s.Key + "=" + s.Value
}

func (r *reader) readSettings(n *node, s scope) []Setting {
	if n.kind != mapping {
		r.fail(n, "settings must be written as keys and values, such as \"KillWait: 60\"")
		return nil
	}
	var settings []Setting
	for i, key := range n.keys {
		if _, ok := read(r, "key", key, parseGresType); !ok {
			continue
		}
		var parts []string
		for _, item := range n.items[i].elements() {
			part, _ := read(r, key.text, item, parseSettingText)
			parts = append(parts, part)
		}
		settings = append(settings, Setting{key.text, strings.Join(parts, ",")})
	}
	return settings
}

// parseSettingText refuses what slurm.conf would take for the end of a value or of a line.
func parseSettingText(text string) (string, error) {
	if len(text) > maxSettingLength {
		return "", errors.New("is too long")
	}
	for _, c := range text {
		if !unicode.IsPrint(c) || c == unicode.ReplacementChar || slices.Contains([]rune(`"#\`), c) {
			return "", fmt.Errorf("%q cannot be written in slurm.conf", c)
		}
	}
	return text, nil
}
