package sacctmgr

import (
	"strconv"
	"strings"

	"cluster/runtime/model"
)

// word is NAME, KEY=VALUE, KEY+=VALUE or KEY-=VALUE.
type word struct {
	text, key, value string
	sign             string // "+", "-" or ""
	assigns          bool
}

func readWord(text string) word {
	w := word{text: text}
	if w.key, w.value, w.assigns = strings.Cut(text, "="); strings.HasSuffix(w.key, "+") || strings.HasSuffix(w.key, "-") {
		w.key, w.sign = w.key[:len(w.key)-1], w.key[len(w.key)-1:]
	}
	w.key, w.value = strings.TrimSpace(w.key), unquote(w.value)
	return w
}

func unquote(text string) string {
	if text = strings.TrimSpace(text); len(text) >= 2 && (text[0] == '\'' || text[0] == '"') && text[len(text)-1] == text[0] {
		return text[1 : len(text)-1]
	}
	return text
}

// splitQuoted splits text at separators outside quotes. A quote opens only at the start of a value, and
// closes only at its end, so that an apostrophe inside one is text.
func splitQuoted(text, separators string) (parts []string) {
	start, quote := 0, byte(0)
	ends := func(i int) bool { return i == len(text) || strings.IndexByte(separators, text[i]) >= 0 }
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || quote == 0 && ends(i):
			if i > start {
				parts = append(parts, text[start:i])
			}
			start = i + 1
		case text[i] == quote && (ends(i+1) || text[i+1] == ':' || text[i+1] == ' '):
			quote = 0
		case quote == 0 && (text[i] == '\'' || text[i] == '"') && (i == start || text[i-1] == '=' || text[i-1] == ' '):
			quote = text[i]
		}
	}
	return parts
}

func names(text string) (list []string) {
	for name := range strings.SplitSeq(unquote(text), ",") {
		if name = unquote(name); name != "" {
			list = append(list, name)
		}
	}
	return list
}

func lowerNames(text string) []string { return names(strings.ToLower(text)) }

func readEntity(text string) (model.Entity, bool) {
	for entity, spellings := range [...]string{
		model.EntityAccount: "ac.counts acct", model.EntityUser: "u.sers", model.EntityQOS: "q.os",
		model.EntityCoordinator: "coo.rdinators", model.EntityCluster: "cl.usters", model.EntityAssociation: "as.sociations",
	} {
		if is(text, spellings) {
			return model.Entity(entity), true
		}
	}
	return 0, false
}

func readLevel(text string) (model.AdminLevel, bool) {
	for level, spellings := range [...]string{"n.one", "o.perator", "a.dministrator s.uperuser"} {
		if is(text, spellings) {
			return model.AdminLevel(level), true
		}
	}
	return 0, false
}

// conditions is what follows "where".
type conditions struct {
	model.AccountFilter
	clusters []string
	count    int
}

// take reads a word if it is a condition. A bare word is a name.
func (c *conditions) take(entity model.Entity, w word) bool {
	key, value := w.key, w.value
	if !w.assigns {
		key, value = "name", w.text
	}
	if is(key, "n.ames") {
		key = [...]string{"account", "user", "qos", "user", "cluster", "id"}[entity]
	}
	list := lowerNames(value)
	if len(list) == 0 {
		list = []string{""} // an empty value must not select everything
	}
	switch {
	case is(key, "u.sers"):
		if c.Users = append(c.Users, names(value)...); list[0] == "" {
			c.Users = append(c.Users, "")
		}
	case is(key, "part.itions"):
		if c.Partitions = append(c.Partitions, names(value)...); list[0] == "" {
			c.Partitions = append(c.Partitions, "")
		}
	case is(key, "ad.minlevel") && entity == model.EntityUser:
		level, ok := readLevel(value)
		if c.Levels = append(c.Levels, level); !ok {
			return false
		}
	case is(key, "id.s"):
		for _, text := range list {
			id, err := strconv.ParseUint(text, 10, 32)
			if c.IDs = append(c.IDs, uint32(id)); err != nil {
				return false
			}
		}
	default:
		field := c.listOf(entity, key)
		if field == nil {
			return false
		}
		*field = append(*field, list...)
	}
	c.count++
	return true
}

func (c *conditions) listOf(entity model.Entity, key string) *[]string {
	switch {
	case is(key, "cl.usters"):
		return &c.clusters
	case is(key, "q.oslevel"):
		return &c.QOS
	case is(key, "des.criptions") && (entity == model.EntityAccount || entity == model.EntityQOS):
		return &c.Descriptions
	case entity == model.EntityQOS:
	case is(key, "ac.counts acct"):
		return &c.Accounts
	case is(key, "pare.nts") && entity != model.EntityUser:
		return &c.Parents
	case is(key, "o.rganizations") && entity == model.EntityAccount:
		return &c.Organizations
	case is(key, "defaulta.ccount") && entity == model.EntityUser:
		return &c.DefaultAccounts
	case is(key, "defaultq.os"):
		return &c.DefaultQOS
	}
	return nil
}

// includes reports whether the conditions leave a cluster in.
func (c *conditions) includes(cluster string) bool {
	for _, name := range c.clusters {
		if strings.EqualFold(name, cluster) {
			return true
		}
	}
	return len(c.clusters) == 0
}
