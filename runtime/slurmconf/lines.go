package slurmconf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"cluster/runtime/model"
)

// Limits on a file together with all that it includes.
const (
	MaxBytes    = 64 << 20
	MaxIncludes = 10_000

	maxIncludeDepth = 16
)

// Position is a place in a file. Line is zero for the file as a whole.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

func (p Position) wrap(err error) error { return fmt.Errorf("%v: %w", p, err) }

// Line is one logical line, without its comment and quotes. It has at least one setting, and keys are as written.
type Line struct {
	Position
	Settings []model.Setting
}

// Value returns the last value of key, which may be in any letter case.
func (l Line) Value(key string) (value string, found bool) {
	for _, setting := range l.Settings {
		if strings.EqualFold(setting.Key, key) {
			value, found = setting.Value, true
		}
	}
	return value, found
}

// Format writes lines in a form that reads back to the same settings.
func Format(lines []Line) string {
	var text strings.Builder
	for _, line := range lines {
		for i, setting := range line.Settings {
			if i > 0 {
				text.WriteByte(' ')
			}
			text.WriteString(setting.Key + "=" + quote(setting.Value))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func quote(value string) string {
	value = strings.NewReplacer(`\`, `\\`, "#", `\#`).Replace(value)
	if value == "" || strings.ContainsFunc(value, unicode.IsSpace) {
		return `"` + value + `"`
	}
	return value
}

// ReadLines reads a file in the syntax of slurm.conf and gres.conf, with its Include lines replaced by
// what they name. It does not check the keys.
func ReadLines(path string) ([]Line, error) {
	r := lineReader{folder: filepath.Dir(path)}
	err := r.readFile(path, 0)
	return r.lines, err
}

// ParseLines is ReadLines for text in memory, which may not include other files. Errors call it name.
func ParseLines(name, text string) ([]Line, error) {
	var r lineReader
	err := r.parse(name, []byte(text), 0)
	return r.lines, err
}

type lineReader struct {
	folder      string // where relative includes are; empty if there may be none
	clusterName string // what %c stands for
	bytes       int
	includes    int
	lines       []Line
}

func (r *lineReader) readFile(path string, depth int) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(MaxBytes-r.bytes)+1))
	if err != nil {
		return err
	}
	return r.parse(path, data, depth)
}

func (r *lineReader) parse(name string, data []byte, depth int) error {
	if r.bytes += len(data); r.bytes > MaxBytes {
		return fmt.Errorf("%s: the configuration is larger than %d MiB", name, MaxBytes>>20)
	}
	data, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return fmt.Errorf("%s: not a text file; save it as UTF-8", name)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	var logical []byte
	at, number := Position{File: name}, 0
	for physical := range strings.SplitSeq(text+"\n", "\n") {
		if number++; len(logical) == 0 {
			at.Line = number
		}
		var continued bool
		if logical, continued = appendPhysical(logical, physical); continued {
			continue
		}
		if err := r.addLine(at, strings.TrimSpace(string(logical)), depth); err != nil {
			return at.wrap(err)
		}
		logical = logical[:0]
	}
	return nil
}

// appendPhysical appends a line less its comment and escapes, and reports whether a backslash continues it.
func appendPhysical(logical []byte, line string) (_ []byte, continued bool) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '"':
			quoted = !quoted
		case '#':
			if !quoted {
				return logical, false
			}
		case '\\':
			rest := strings.TrimLeftFunc(line[i+1:], unicode.IsSpace)
			if rest == "" || rest[0] == '#' && line[i+1] != '#' && !quoted {
				return logical, true
			}
			i++
		}
		logical = append(logical, line[i])
	}
	return logical, false
}

func (r *lineReader) addLine(at Position, text string, depth int) error {
	if text == "" {
		return nil
	}
	if word, rest := cutWord(text); strings.EqualFold(word, "Include") {
		return r.include(strings.Trim(strings.TrimSpace(rest), `"`), depth+1)
	}
	line := Line{Position: at}
	for text != "" {
		setting, rest, err := cutSetting(text)
		if err != nil {
			return err
		}
		line.Settings = append(line.Settings, setting)
		text = strings.TrimSpace(rest)
	}
	if name, ok := line.Value("ClusterName"); ok {
		r.clusterName = strings.ToLower(name)
	}
	r.lines = append(r.lines, line)
	return nil
}

func (r *lineReader) include(path string, depth int) error {
	switch r.includes++; {
	case r.folder == "":
		return errors.New("an Include line cannot be used here")
	case path == "":
		return errors.New("an Include line must name a file")
	case depth > maxIncludeDepth || r.includes > MaxIncludes:
		return errors.New("too many Include lines; does a file include itself?")
	case strings.Contains(path, "%c") && r.clusterName == "":
		return errors.New("ClusterName must come before an Include line with %c")
	}
	path = strings.ReplaceAll(path, "%c", r.clusterName)
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.folder, path)
	}
	return r.readFile(path, depth)
}

// cutSetting takes KEY=VALUE from the start of text. White space may surround the equals sign.
func cutSetting(text string) (setting model.Setting, rest string, err error) {
	key, after, found := strings.Cut(text, "=")
	key = strings.TrimSpace(key)
	if !found || key == "" || strings.ContainsFunc(key, notInKey) {
		word, _ := cutWord(text)
		return setting, "", fmt.Errorf("expected KEY=VALUE at %.60q; a value with spaces needs quotes, and a list has none", word)
	}
	rest = strings.TrimSpace(after)
	if inside, quoted := strings.CutPrefix(rest, `"`); quoted {
		value, rest, closed := strings.Cut(inside, `"`)
		if !closed {
			return setting, "", fmt.Errorf("the value of %s has no closing quote", key)
		}
		return model.Setting{Key: key, Value: value}, rest, nil
	}
	value, following := cutWord(rest)
	if next, _, isSetting := strings.Cut(value, "="); isSetting && len(rest) < len(after) && isKey(next) {
		return model.Setting{Key: key}, rest, nil // an empty value, as in "Features= Weight=2"
	}
	if strings.Contains(value, `"`) {
		return setting, "", fmt.Errorf("quotes must surround the whole value of %s", key)
	}
	return model.Setting{Key: key, Value: value}, following, nil
}

func cutWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// notInKey reports whether r ends a key or needs an escape, as no key does.
func notInKey(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(` "#\`, r) }
