package auth

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

const revocationsVersion = "version 1"

// Revocations gives a cut-off time for each host that was removed. Its certificates from up to then are
// void, so a host of the same name can join later with a new one.
type Revocations map[string]time.Time

// ParseRevocations reads the form that Format writes.
func ParseRevocations(text []byte) (Revocations, error) {
	revocations := Revocations{}
	versioned := false
	for index, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0:
		case !versioned && strings.Join(fields, " ") != revocationsVersion:
			return nil, fmt.Errorf("line %d: expected %q", index+1, revocationsVersion)
		case !versioned:
			versioned = true
		case len(fields) != 2:
			return nil, fmt.Errorf("line %d: expected a host name and a time", index+1)
		default:
			cutOff, err := time.Parse(time.RFC3339Nano, fields[1])
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", index+1, err)
			}
			revocations.Add(fields[0], cutOff.UTC())
		}
	}
	if !versioned {
		return nil, fmt.Errorf("the line %q is missing", revocationsVersion)
	}
	return revocations, nil
}

// LoadRevocations reads a file of revocations.
func LoadRevocations(path string) (Revocations, error) {
	return loadFile(path, ParseRevocations)
}

// Add voids the certificates that host was given up to cutOff.
func (r Revocations) Add(host string, cutOff time.Time) {
	if earlier, listed := r[host]; !listed || cutOff.After(earlier) {
		r[host] = cutOff
	}
}

// Covers reports whether the certificate behind identity is void.
func (r Revocations) Covers(identity Identity) bool {
	cutOff, listed := r[identity.Host]
	return listed && !identity.Issued.After(cutOff)
}

// Format returns the content of the file. A nil Revocations gives that of a new cluster.
func (r Revocations) Format() []byte {
	text := []byte("# Removed hosts, each with the time up to which its certificates are void.\n" + revocationsVersion + "\n")
	for _, host := range slices.Sorted(maps.Keys(r)) {
		text = fmt.Appendf(text, "%s %s\n", host, r[host].UTC().Format(time.RFC3339Nano))
	}
	return text
}

func loadFile[T any](path string, parse func([]byte) (T, error)) (parsed T, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return parsed, err
	}
	if parsed, err = parse(content); err != nil {
		return parsed, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}
