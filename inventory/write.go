package inventory

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// Write returns inv as a new file, with comments that show what else it can hold. Neighbouring hosts that differ only
// in name and address become one range.
func Write(inv *Inventory) []byte {
	lines := []string{
		`# The description of a cluster. After a change, run "cluster apply".`,
		fmt.Sprintf("version: %d", FormatVersion),
		"name: " + quote(inv.Name),
	}
	add := func(key, comment string, body []string, example ...string) {
		lines = append(lines, "", "# "+comment)
		if len(body) > 0 {
			lines = append(append(lines, key+":"), indent(body, "  ")...)
			return
		}
		lines = append(append(lines, "# "+key+":"), indent(example, "#   ")...)
	}
	add("ssh", "How to log in: as root, or as a user with sudo. What is not set comes from ssh_config.",
		sshLines(inv.SSH, SSH{}), "user: admin", "key: ~/.ssh/id_ed25519")
	add("hosts", "Roles: controller, dbd, login, compute. CPUs, memory and GPUs are discovered unless set here.", hostsLines(inv))
	add("partitions", "A partition without nodes has every compute host.", entries(inv.Partitions, partitionLines))
	add("users", "People to create on every host, with one UID.", entries(inv.Users, userLines),
		"- name: alice", "  ssh_keys: ssh-ed25519 AAAA...")
	add("shared", "Folders that one host exports over NFS and the others mount.", entries(inv.Shared, shareLines), "- path: /home")
	add("mail", "The SMTP server for job notices.", pairs("server", inv.Mail.Server, "from", inv.Mail.From),
		"server: smtp.example.org:25", "from: cluster@example.org")
	if inv.Database != nil {
		add("database", "The MariaDB that keeps the job history.", databaseLines(inv.Database))
	}
	add("settings", `Further keys of slurm.conf. "cluster config" prints the result.`, settingLines(inv.Settings), "KillWait: 60")
	return []byte(strings.Join(lines, "\n") + "\n")
}

func hostsLines(inv *Inventory) []string {
	var lines []string
	for rest := inv.Hosts; len(rest) > 0; {
		n := 1
		for n < len(rest) && alike(rest[0], rest[n]) {
			n++
		}
		lines = append(lines, entry(groupLines(rest[:n], inv.SSH))...)
		rest = rest[n:]
	}
	return lines
}

// alike reports whether two hosts can share an entry.
func alike(a, b Host) bool {
	if (a.Address == "") != (b.Address == "") || (a.SSH.Host == "") != (b.SSH.Host == "") {
		return false
	}
	b.Name, b.Address, b.SSH.Host = a.Name, a.Address, a.SSH.Host
	return reflect.DeepEqual(a, b)
}

// groupLines describes hosts that are alike.
func groupLines(hosts []Host, common SSH) []string {
	column := func(of func(Host) string) string {
		values := make([]string, len(hosts))
		for i, h := range hosts {
			values[i] = of(h)
		}
		if values[0] == "" {
			return ""
		}
		return hostlist.Compress(values)
	}
	h := hosts[0]
	h.SSH.Host = column(func(h Host) string { return h.SSH.Host })
	lines := pairs("name", hostlist.Compress(Names(hosts)), "address", column(func(h Host) string { return h.Address }))
	lines = append(lines, "roles: "+flowList(h.Roles.Names()))
	lines = append(lines, nested("ssh", sshLines(h.SSH, common))...)
	lines = append(lines, pairs("cpus", number(h.CPUs), "sockets", number(h.Sockets), "cores_per_socket", number(h.CoresPerSocket),
		"threads_per_core", number(h.ThreadsPerCore), "memory", memory(h.Memory))...)
	if h.Gres != nil && len(h.Gres) == 0 {
		lines = append(lines, "gres: none")
	}
	lines = append(lines, nested("gres", entries(h.Gres, gresLines))...)
	if len(h.Features) > 0 {
		lines = append(lines, "features: "+flowList(h.Features))
	}
	return append(lines, nested("settings", settingLines(h.Settings))...)
}

// sshLines lists the fields that differ from those in common.
func sshLines(s, common SSH) []string {
	own := func(value, inherited string) string {
		if value == inherited {
			return ""
		}
		return value
	}
	return pairs("host", s.Host, "user", own(s.User, common.User), "port", own(number(s.Port), number(common.Port)),
		"key", own(s.Key, common.Key), "known_hosts", own(s.KnownHosts, common.KnownHosts), "config", own(s.Config, common.Config))
}

func gresLines(g Gres) []string {
	if back, err := ParseGres(g.String()); len(g.Files) == 0 && err == nil && back.Type == g.Type {
		return []string{quote(g.String())}
	}
	return pairs("name", g.Name, "type", g.Type, "count", number(g.Count), "files", hostlist.Compress(g.Files))
}

func partitionLines(p Partition) []string {
	lines := pairs("name", p.Name, "nodes", hostlist.Compress(p.Nodes))
	if p.Nodes != nil && len(p.Nodes) == 0 {
		lines = append(lines, "nodes: []")
	}
	if p.Default {
		lines = append(lines, "default: true")
	}
	lines = append(lines, pairs("max_time", limit(p.MaxTime), "default_time", limit(p.DefaultTime))...)
	return append(lines, nested("settings", settingLines(p.Settings))...)
}

func userLines(u User) []string {
	keys := entries(u.SSHKeys, func(key string) []string { return []string{quote(key)} })
	return append(pairs("name", u.Name, "uid", number(u.UID)), nested("ssh_keys", keys)...)
}

func shareLines(s Share) []string { return pairs("path", s.Path, "server", s.Server) }

func settingLines(settings []Setting) []string {
	var lines []string
	for _, s := range settings {
		lines = append(lines, s.Key+": "+quote(s.Value))
	}
	return lines
}

// pairs takes keys and values in turn, and gives a line for each value that is not empty.
func pairs(keysAndValues ...string) []string {
	var lines []string
	for i := 0; i < len(keysAndValues); i += 2 {
		if value := keysAndValues[i+1]; value != "" {
			lines = append(lines, keysAndValues[i]+": "+quote(value))
		}
	}
	return lines
}

func nested(key string, body []string) []string {
	if len(body) == 0 {
		return nil
	}
	return append([]string{key + ":"}, indent(body, "  ")...)
}

func entries[T any](items []T, describe func(T) []string) []string {
	var lines []string
	for _, item := range items {
		lines = append(lines, entry(describe(item))...)
	}
	return lines
}

func entry(body []string) []string {
	return append([]string{"- " + body[0]}, indent(body[1:], "  ")...)
}

func indent(lines []string, prefix string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = prefix + line
	}
	return out
}

func number[T ~int | ~int64 | ~uint16 | ~uint32](n T) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(int64(n), 10)
}

func memory(size model.MiB) string {
	switch {
	case size == 0:
		return ""
	case size%1024 == 0:
		return size.String()
	}
	return number(size) + "M"
}

func limit(d model.Duration) string {
	if d == 0 {
		return ""
	}
	return strings.ToLower(d.String())
}

func flowList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quoteInFlow(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// quote returns text as a YAML scalar, bare where that is safe.
func quote(text string) string {
	return quoteUnless(text, "-./@+=:,[] ")
}

// quoteInFlow is quote for use inside brackets or braces.
func quoteInFlow(text string) string { return quoteUnless(text, "-./@+=") }

func quoteUnless(text, safe string) string {
	body := strings.TrimPrefix(strings.TrimPrefix(text, "~/"), "/")
	_, err := plain(body, safe, MaxFileSize)
	if err != nil || strings.EqualFold(text, "null") || strings.Contains(text+" ", ": ") || strings.HasSuffix(text, " ") {
		return strconv.Quote(text)
	}
	return text
}
