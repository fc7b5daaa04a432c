package facts

import (
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// readText returns a file's content, or "" for a file that this host does not have.
func readText(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, name)
	return strings.TrimSpace(string(text))
}

func readNumber(root fs.FS, name string) int64 {
	number, _ := strconv.ParseInt(readText(root, name), 10, 64)
	return number
}

// field returns the value on the line "key: value".
func field(text, key string) string {
	for line := range strings.Lines(text) {
		if name, value, _ := strings.Cut(line, ":"); name == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Printable drops the control characters from a host's text, which could otherwise steer a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// boundPorts reads the local ports from tables in the form of /proc/net/udp.
func boundPorts(table string) []uint16 {
	var ports []uint16
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > 1 {
			_, hex, _ := strings.Cut(fields[1], ":")
			if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
				ports = append(ports, uint16(port))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
