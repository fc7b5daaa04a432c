package sacctmgr

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
)

// change is an add, modify or delete command.
type change struct {
	verb  model.AccountVerb
	where conditions
	set   values
}

func (s *session) change(verb model.AccountVerb, words []string) error {
	entity, ok := readEntity(strings.Join(words[:min(len(words), 1)], ""))
	if !ok || entity == model.EntityAssociation || entity == model.EntityCoordinator && verb == model.VerbModify {
		return fail("No valid entity in command\nInput line must include \"Account\", \"Cluster\", \"Coordinator\", \"QOS\" or \"User\"")
	}
	known, err := s.cluster()
	if err != nil {
		return err
	}
	c := &change{verb: verb, set: values{entity: entity, known: known}}
	if err := c.read(words[1:]); err != nil {
		return err
	}
	switch {
	case !c.where.includes(known.Cluster.Name):
		return fail(" This command manages only the cluster %s", known.Cluster.Name)
	case entity == model.EntityCluster && verb == model.VerbAdd:
		s.printf(" This cluster %s already exists.  Not adding.\n", known.Cluster.Name)
		return cli.Status(1)
	}
	if err := c.check(s.immediate); err != nil {
		return err
	}
	err = s.commit([]model.AccountChange{{Verb: verb, Entity: entity, Where: c.where.AccountFilter, Set: c.set.AccountValues}}, c.show)
	if errors.Is(err, cli.Status(1)) && verb == model.VerbModify && entity != model.EntityQOS {
		return errors.New("Request didn't affect anything") //nolint:staticcheck // Slurm's wording
	}
	return err
}

func (c *change) read(words []string) error {
	setting, entity := false, c.set.entity
	for _, text := range words {
		w := readWord(text)
		if !w.assigns && is(text, "set where") {
			setting = is(text, "set")
			continue
		}
		if c.verb == model.VerbAdd { // everything is a value, but what names the new things
			setting = w.assigns && !is(w.key, "n.ames cl.usters") &&
				(entity == model.EntityQOS || !is(w.key, "ac.counts acct") && (entity == model.EntityAccount || !is(w.key, "u.sers part.itions")))
		}
		if setting && c.verb != model.VerbDelete && entity != model.EntityCoordinator {
			if err := c.set.take(w); err != nil {
				return err
			}
		} else if !c.where.take(entity, w) {
			return fail(" Unknown condition: %s\n Use keyword 'set' to modify value", text)
		}
	}
	return nil
}

func (c *change) check(immediate bool) error {
	entity, where := c.set.entity, &c.where
	switch {
	case entity == model.EntityCoordinator && (len(where.Accounts) == 0 || len(where.Users) == 0):
		return fail(" You need to specify accounts and users: Account=LIST Names=LIST")
	case c.verb == model.VerbDelete && entity == model.EntityCluster:
		return fail("sacctmgr: error: the cluster cannot be deleted")
	case c.verb == model.VerbDelete && where.count == 0:
		return fail(" No conditions given to remove, not executing.")
	case c.verb == model.VerbModify && c.set.count == 0:
		return fail(" You didn't give me anything to set")
	case c.verb == model.VerbModify && where.count == 0 && immediate && entity != model.EntityCluster:
		return fail(" You didn't set any conditions with 'WHERE'. To change all, leave out -i, or say where cluster=%s", c.set.known.Cluster.Name)
	case c.verb != model.VerbAdd:
	case entity == model.EntityAccount && len(where.Accounts) == 0:
		return fail(" Need name of account to add.")
	case entity == model.EntityQOS && len(where.QOS) == 0:
		return fail(" Need name of qos to add.")
	case entity == model.EntityUser && len(where.Users) == 0:
		return fail(" Need name of user to add.")
	case entity == model.EntityUser && len(where.Accounts) == 0 && c.set.DefaultAccount == nil:
		return fail(" Need name of account or wckey to add.")
	}
	return nil
}

// report builds the account of a change.
type report struct {
	strings.Builder
	cluster string
}

func (r *report) names(title string, names []string) {
	if len(names) > 0 {
		r.WriteString(title + "\n  " + strings.Join(names, "\n  ") + "\n")
	}
}

func (r *report) associations(title string, list []model.Association, accountWidth int) {
	var lines []string
	for i := range list {
		key := list[i].Key
		line := fmt.Sprintf("C = %-10s A = %-*s", r.cluster, accountWidth, key.Account)
		if list[i].Parent != "" {
			line = strings.TrimRight(line, " ") + " of " + list[i].Parent
		}
		if key.User != "" {
			line += fmt.Sprintf(" U = %-9s", key.User)
		}
		if key.Partition != "" {
			line += " P = " + key.Partition
		}
		lines = append(lines, line)
	}
	r.names(title, lines)
}

func (r *report) settings(title, lines string) {
	if lines != "" {
		r.WriteString(title + "\n" + lines)
	}
}

func (c *change) show(o *model.AccountOutcome) (string, bool) {
	r, entity := &report{cluster: c.set.known.Cluster.Name}, c.set.entity
	noun := [...]string{"account", "user", "qos", "", "cluster defaults for"}[entity]
	switch {
	case len(o.Names)+len(o.Associations) == 0:
		return c.nothing(), false
	case entity == model.EntityCoordinator && c.verb == model.VerbAdd:
		r.names(" Adding Coordinator User(s)", c.where.Users)
		r.names(" To Account(s) and all sub-accounts", c.where.Accounts)
	case entity == model.EntityCoordinator:
		r.names(" Removing Coordinators with user name", c.where.Users)
		r.names(" From Account(s)", c.where.Accounts)
	case c.verb == model.VerbAdd:
		c.showAdded(r, o)
	case entity == model.EntityQOS && c.verb == model.VerbModify:
		r.names(" Modified qos...", o.Names)
	case entity == model.EntityQOS:
		r.names(" Deleting QOS(s)...", o.Names)
	case c.verb == model.VerbModify:
		r.names(" Modified "+noun+"s...", o.Names)
		r.associations(" Modified "+noun+" associations...", o.Associations, 20)
	default:
		r.associations(" Deleting "+noun+" associations...", o.Associations, 10)
		r.names(" Deleting "+noun+"s...", o.Names)
	}
	return r.String(), true
}

func (c *change) nothing() string {
	switch {
	case c.verb == model.VerbDelete:
		return " Nothing deleted\n"
	case c.verb == model.VerbModify && c.set.entity == model.EntityQOS:
		return " Nothing modified\n"
	case c.set.entity == model.EntityUser && c.verb == model.VerbAdd:
		return "Nothing added.\nMake sure the accounts requested here have been added to the system/cluster. (sacctmgr add account...)\n"
	case c.set.entity == model.EntityQOS || c.set.entity == model.EntityCoordinator:
		return " Nothing new added.\n"
	}
	return ""
}

func (c *change) showAdded(r *report, o *model.AccountOutcome) {
	v := &c.set
	description := textOf(v.Description, strings.Clone)
	switch v.entity {
	case model.EntityQOS:
		r.names(" Adding QOS(s)", o.Names)
		if len(o.Names) == 1 {
			description = cmp.Or(description, o.Names[0])
		}
		r.settings(" Settings", "  Description    = "+cmp.Or(description, "QOS Name")+"\n"+v.echo())
	case model.EntityAccount:
		r.names(" Adding Account(s)", o.Names)
		r.settings(" Settings", "  Description     = "+cmp.Or(description, "Account Name")+"\n  Organization    = "+
			cmp.Or(textOf(v.Organization, strings.Clone), "Parent/Account Name")+"\n")
		r.associations(" Associations =", o.Associations, 20)
		if v.count > 0 {
			r.WriteString(" Settings\n" + v.echo())
		}
	default:
		if r.names(" Adding User(s)", o.Names); len(o.Names) > 0 {
			r.WriteString(" Settings\n" + textOf(v.DefaultAccount, func(name string) string { return "  Default Account = " + name + "\n" }) +
				textOf(v.Level, func(level model.AdminLevel) string { return "  Admin Level     = " + level.String() + "\n" }))
		}
		r.associations(" Associations =", o.Associations, 20)
		r.settings(" Non Default Settings", v.echo())
	}
}
