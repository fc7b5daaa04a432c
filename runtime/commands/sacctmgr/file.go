package sacctmgr

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// dump writes the tree in Slurm's flat file format, which leaves out the QOS themselves.
func (s *session) dump(words []string) error {
	var where conditions
	var path string
	for _, text := range words {
		if w := readWord(text); w.assigns && is(w.key, "f.ile") {
			path = w.value
		} else if !where.take(model.EntityCluster, w) || len(where.clusters) != where.count {
			return fail(" Unknown option: %s", text)
		}
	}
	tree, err := s.fetch(&wire.ListAccounts{Entity: model.EntityUser, Associations: true, Own: true})
	if err != nil {
		return err
	}
	accounts, err := s.fetch(&wire.ListAccounts{Entity: model.EntityAccount})
	if err != nil {
		return err
	}
	if !where.includes(tree.Cluster.Name) {
		return fail(" Cluster %s doesn't exist.", where.clusters[0])
	}
	tree.Accounts = accounts.Accounts
	return os.WriteFile(cmp.Or(path, tree.Cluster.Name+".cfg"), []byte(flatten(tree)), 0o666) //nolint:gosec // the umask decides
}

func flatten(tree *wire.AccountList) string {
	accounts, users, children := map[string]*model.Account{}, map[string]*model.User{}, map[string][]*model.Association{}
	for _, account := range tree.Accounts {
		accounts[account.Name] = account
	}
	for _, user := range tree.Users {
		users[user.Name] = user
	}
	for _, listed := range tree.Associations {
		above := listed.Association.Above()
		children[above] = append(children[above], listed.Association)
	}
	var b strings.Builder
	text := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&b, ":%s='%s'", key, value)
		}
	}
	var write func(parent string)
	write = func(parent string) {
		if parent != "" && len(children[parent]) > 0 {
			fmt.Fprintf(&b, "Parent - '%s'\n", parent)
		}
		for _, a := range children[parent] {
			switch user, account := users[a.Key.User], accounts[a.Key.Account]; {
			case parent == "":
				fmt.Fprintf(&b, "Cluster - '%s'", tree.Cluster.Name)
			case a.Key.User != "":
				fmt.Fprintf(&b, "User - '%s'", a.Key.User)
				if text("Partition", a.Key.Partition); user != nil {
					text("DefaultAccount", user.DefaultAccount)
					text("AdminLevel", strings.TrimPrefix(user.Level.String(), model.LevelNone.String()))
					text("Coordinator", listText(user.Coordinates))
				}
			default:
				if fmt.Fprintf(&b, "Account - '%s'", a.Key.Account); account != nil {
					text("Description", account.Description)
					text("Organization", account.Organization)
				}
			}
			text("DefaultQOS", a.DefaultQOS)
			b.WriteString(flatLimits(a, &tree.Cluster))
			text("QOS", listText(a.QOS))
			text("Comment", a.Comment)
			b.WriteByte('\n')
		}
		for _, a := range children[parent] {
			if a.Key.User == "" {
				write(a.Key.Account)
			}
		}
	}
	write("")
	return b.String()
}

func flatLimits(a *model.Association, cluster *wire.Cluster) string {
	line := ":Fairshare=" + number(a.Shares)
	for _, name := range limitNames() {
		if value := name.text(a.Limits, cluster, true); value != "" && name.dumped != "" {
			line += ":" + name.dumped + "=" + value
		}
	}
	return line
}

// loader turns the lines of a flat file into changes.
type loader struct {
	known        *wire.AccountList
	parent       string
	renamed      bool // the file may be another cluster's
	changes      []model.AccountChange
	coordinators []model.AccountChange // made last, when their accounts exist
	passedOver   map[string]bool
}

func (s *session) load(words []string) error {
	known, err := s.cluster()
	if err != nil {
		return err
	}
	l, path := &loader{known: known, parent: model.RootAccount, passedOver: map[string]bool{}}, ""
	for _, text := range words {
		switch w := readWord(text); {
		case is(text, "clean"):
			l.changes = append(l.changes, model.AccountChange{Verb: model.VerbClear, Entity: model.EntityCluster})
		case !w.assigns:
			path = text
		case is(w.key, "f.ile"):
			path = w.value
		case is(w.key, "cl.uster") && strings.EqualFold(w.value, known.Cluster.Name):
			l.renamed = true
		default:
			return fail(" Unknown option: %s", text)
		}
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return fail(" Unable to read the file to load: %v", err)
	}
	if err := l.read(string(content)); err != nil {
		return err
	}
	for key := range l.passedOver {
		s.Warnf("%s is not supported, and is left out", key)
	}
	return s.commit(append(l.changes, l.coordinators...), func(o *model.AccountOutcome) (string, bool) {
		r := &report{cluster: known.Cluster.Name}
		fmt.Fprintf(r, "For cluster %s\n", r.cluster)
		r.names(" Accounts and users", o.Names)
		if r.associations(" Associations", o.Associations, 20); len(o.Names)+len(o.Associations) == 0 {
			r.WriteString(" Nothing new added.\n")
		}
		return r.String(), true
	})
}

func (l *loader) read(content string) error {
	entries := 0
	for i, line := range strings.Split(strings.TrimPrefix(content, "\ufeff"), "\n") {
		if parts := splitQuoted("-"+line, "#"); strings.TrimSpace(parts[0]) != "-" {
			if err := l.readLine(strings.TrimSpace(parts[0][1:])); err != nil {
				return fail("%s\n Problem with line(%d)", err, i+1)
			}
			entries++
		}
	}
	if entries == 0 {
		return fail(" The file has no Cluster, Account or User line")
	}
	return nil
}

func (l *loader) readLine(line string) error {
	title, rest, _ := strings.Cut(line, "-")
	title, parts := strings.TrimSpace(title), splitQuoted(strings.TrimSpace(rest), ":")
	if len(parts) == 0 || !is(title, "Cluster Machine Parent Account Project User") {
		return fail(" A line must start with Cluster, Parent, Account or User, a dash and a name")
	}
	name := unquote(parts[0])
	c, v := model.AccountChange{Verb: model.VerbLoad}, &values{known: l.known}
	switch {
	case is(title, "Parent"):
		l.parent = strings.ToLower(name)
		return nil
	case is(title, "User"):
		c.Entity, v.entity = model.EntityUser, model.EntityUser
		c.Where = model.AccountFilter{Accounts: []string{l.parent}, Users: []string{name}, Partitions: []string{""}}
	case is(title, "Account Project"):
		c.Where.Accounts, v.Parent = []string{strings.ToLower(name)}, new(l.parent)
	case !l.renamed && !strings.EqualFold(name, l.known.Cluster.Name):
		return fail(" The file is of the cluster %s. To load it here, add cluster=%s", name, l.known.Cluster.Name)
	default:
		c.Where.Accounts = []string{model.RootAccount}
	}
	for _, text := range rejoin(parts[1:]) {
		switch w := readWord(text); {
		case is(w.key, lacking):
			l.passedOver[w.key] = true
		case is(w.key, "part.ition") && c.Entity == model.EntityUser:
			c.Where.Partitions[0] = w.value
		case is(w.key, "coo.rdinator") && c.Entity == model.EntityUser:
			l.coordinators = append(l.coordinators, model.AccountChange{
				Entity: model.EntityCoordinator, Where: model.AccountFilter{Users: c.Where.Users, Accounts: lowerNames(w.value)},
			})
		default:
			if err := v.take(w); err != nil {
				return err
			}
		}
	}
	c.Set = v.AccountValues
	l.changes = append(l.changes, c)
	return nil
}

// rejoin mends the values that have colons of their own: 1:00:00, gres/gpu:a100=2.
func rejoin(parts []string) (joined []string) {
	for _, part := range parts {
		if last := len(joined) - 1; last >= 0 {
			item := joined[last][strings.LastIndexAny(joined[last], "=,")+1:]
			if !strings.Contains(part, "=") || strings.HasPrefix(item, "gres/") && !strings.Contains(item, ":") {
				joined[last] += ":" + part
				continue
			}
		}
		joined = append(joined, part)
	}
	return joined
}
