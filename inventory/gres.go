package inventory

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxGres    = 64   // entries of one host
	maxDevices = 1024 // of one entry
)

func (g Gres) String() string {
	return strings.Join(slices.DeleteFunc([]string{g.Name, g.Type, strconv.FormatInt(g.Count, 10)},
		func(part string) bool { return part == "" }), ":")
}

// ParseGres reads Slurm's NAME[:TYPE][:COUNT], where the count may end in K, M, G, T or P.
func ParseGres(text string) (Gres, error) {
	parts := strings.Split(text, ":")
	g := Gres{Count: 1}
	if last := len(parts) - 1; last > 0 {
		if count, err := parseGresCount(parts[last]); err == nil {
			g.Count, parts = count, parts[:last]
		} else if strings.Trim(parts[last], "-0123456789") == "" {
			return g, err
		}
	}
	if len(parts) > 2 {
		return g, errors.New("must be NAME[:TYPE][:COUNT], such as gpu:a100:4")
	}
	var err error
	if g.Name, err = parseGresName(parts[0]); err == nil && len(parts) == 2 {
		g.Type, err = parseGresType(parts[1])
	}
	return g, err
}

func parseGresName(text string) (string, error) {
	return plain(strings.ToLower(text), "-", maxNameLength)
}

func parseGresType(text string) (string, error) { return plain(text, "-.+", maxNameLength) }

func parseGresCount(text string) (int64, error) {
	shift := 0
	if text != "" {
		if shift = 10 * (1 + strings.Index("KMGTP", strings.ToUpper(text[len(text)-1:]))); shift > 0 {
			text = text[:len(text)-1]
		}
	}
	count, err := between[int64](1, math.MaxInt64>>8>>shift)(text)
	return count << shift, err
}

// readGres returns a list that is not nil, since an empty one turns discovery off.
func (r *reader) readGres(n *node) []Gres {
	all := []Gres{}
	if n.kind == scalar && strings.EqualFold(n.text, "none") {
		return all
	}
	r.each(n, func(item *node) {
		if item.kind == mapping {
			all = append(all, r.readGresSection(item))
			return
		}
		words(r, "gres", &all, ParseGres).read(item)
	})
	if len(all) > maxGres {
		r.fail(n, "a host has at most %d kinds of gres", maxGres)
		return nil
	}
	devices := map[string]bool{}
	for i, g := range all {
		if slices.ContainsFunc(all[:i], func(o Gres) bool {
			return o.Name == g.Name && (strings.EqualFold(o.Type, g.Type) || o.Type == "" || g.Type == "")
		}) {
			r.fail(n, "gres %s is listed twice; give each a type of its own, or add the counts up", g.Name)
		}
		for _, file := range g.Files {
			if devices[file] {
				r.fail(n, "the device %s is listed twice", file)
			}
			devices[file] = true
		}
	}
	return all
}

func (r *reader) readGresSection(n *node) Gres {
	var g Gres
	r.section(n, "a gres", []field{
		value(r, "name", &g.Name, parseGresName),
		value(r, "type", &g.Type, parseGresType),
		value(r, "count", &g.Count, parseGresCount),
		r.ranges("files", &g.Files, parseHostPath),
	})
	r.require(n, "a gres", "name")
	files := int64(len(g.Files))
	switch {
	case files > maxDevices:
		r.fail(n, "a gres has at most %d files", maxDevices)
	case files == 0:
		g.Count, g.Files = max(g.Count, 1), nil
	case g.Count == 0:
		g.Count = files
	case g.Count != files:
		r.fail(n, "count is %d, but files names %d devices", g.Count, files)
	}
	return g
}
