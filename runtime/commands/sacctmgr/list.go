package sacctmgr

import (
	"cmp"
	"errors"
	"strings"

	"cluster/runtime/client"
	"cluster/runtime/commands/format"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// fetch gathers the parts of a list.
func (s *session) fetch(request *wire.ListAccounts) (all *wire.AccountList, err error) {
	err = client.List(s.Client, request, func(part *wire.AccountList) error {
		if all == nil {
			all = part
			return nil
		}
		all.Accounts, all.Users = append(all.Accounts, part.Accounts...), append(all.Users, part.Users...)
		all.Associations = append(all.Associations, part.Associations...)
		return nil
	})
	return all, err
}

// listing is a show command.
type listing struct {
	wire.ListAccounts
	where  conditions
	format []string
	tree   bool
	tres   bool
}

func (l *listing) read(words []string) error {
	for _, text := range words {
		switch w := readWord(text); {
		case w.assigns && is(w.key, "f.ormat"):
			l.format = append(l.format, w.value)
		case is(text, "where"):
		case is(text, "witha.ssociations"):
			l.Associations = true
		case is(text, "withc.oordinators"):
			l.Coordinators = true
		case is(text, "withd.eleted"): // nothing deleted is kept
		case is(text, "withsub.accounts"):
			l.where.SubAccounts = true
		case is(text, "only.defaults"):
			l.where.OnlyDefaults = true
		case is(text, "wopl.imits withraw.qoslevel"):
			l.Own = true
		case is(text, "tree"):
			l.tree = true
		case l.tres || !l.where.take(l.Entity, w):
			return fail(" Unknown condition: %s", text)
		}
	}
	l.Filter = l.where.AccountFilter
	if f := &l.Filter; !l.Associations && (l.Entity == model.EntityUser && len(f.Accounts) > 0 ||
		l.Entity == model.EntityAccount && len(f.Users) > 0 ||
		l.Entity <= model.EntityUser && !l.tres && len(f.Partitions)+len(f.Parents)+len(f.QOS)+len(f.DefaultQOS)+len(f.IDs) > 0) {
		return fail("You requested options that are only valid when querying with the withassoc option.")
	}
	if l.Entity == model.EntityCluster {
		l.Associations, l.Filter = true, model.AccountFilter{Accounts: []string{model.RootAccount}, Users: []string{""}}
	}
	return nil
}

func (s *session) list(words []string) error {
	name := strings.Join(words[:min(len(words), 1)], "")
	entity, ok := readEntity(name)
	l := &listing{ListAccounts: wire.ListAccounts{Entity: entity, Associations: s.withAssociations}, tres: is(name, "tre.s")}
	if l.tres {
		l.Entity = model.EntityCoordinator // which lists nothing but the cluster
	} else if !ok || entity == model.EntityCoordinator {
		return fail("No valid entity in list command\n" +
			`Input line must include "Account", "Association", "Cluster", "QOS", "TRES" or "User"`)
	}
	if err := l.read(words[1:]); err != nil {
		return err
	}
	report, err := parseFormat(cmp.Or(strings.Join(l.format, ","), l.defaultFormat()), l.tree)
	if err != nil {
		return err
	}
	list, err := s.fetch(&l.ListAccounts)
	if err != nil {
		return err
	}
	var out []byte
	if report.Parsable = s.parsable; !s.noHeader {
		out = report.AppendHeader(out)
	}
	if l.where.includes(list.Cluster.Name) {
		for _, r := range l.rows(list) {
			r.listing, r.list = l, list
			out = report.AppendRow(out, r)
		}
	}
	_, err = s.Stdout.Write(out)
	return err
}

func parseFormat(text string, tree bool) (format.Report[*row], error) {
	items := strings.Split(text, ",")
	for i, item := range items {
		key, _, _ := strings.Cut(strings.TrimSpace(item), "%")
		if name, found := findLimit(key); found {
			field, _, _ := strings.Cut(name.spellings, " ")
			items[i] = strings.Replace(item, key, field, 1)
		}
	}
	report, err := fields(tree).ParseReport(strings.Join(items, ","))
	if field, ok := errors.AsType[format.FieldError](err); ok {
		return report, fail("Unknown field '%s'", strings.ToLower(string(field)))
	}
	return report, err
}

func (l *listing) defaultFormat() string {
	with := func(wanted bool, fields string) string {
		if wanted {
			return "," + fields
		}
		return ""
	}
	const maxima = "MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS"
	switch {
	case l.tres:
		return "Type,Name%15,ID"
	case l.Entity == model.EntityAccount:
		return "Account,Description,Organization" + with(l.Associations, "Cluster,ParentName,User,Share,Priority,GrpJobs,GrpNodes,"+
			"GrpCPUs,GrpMem,GrpSubmit,GrpWall,GrpCPUMins,"+maxima) + with(l.Coordinators, "Coordinators")
	case l.Entity == model.EntityUser:
		return "User,DefaultAccount,AdminLevel" + with(l.Coordinators, "Coordinators") +
			with(l.Associations, "Cluster,Account,Partition,Share,Priority,"+maxima)
	case l.Entity == model.EntityCluster:
		return "Cluster,ControlHost,ControlPort,RPC,Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,MaxSubmit,MaxWall,QOS,DefaultQOS"
	case l.Entity == model.EntityQOS:
		return "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThreshold,UsageFactor,GrpTRES,GrpTRESMins," +
			"GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall,MaxTRESPU,MaxJobsPU,MaxSubmitPU," +
			"MaxTRESPA,MaxTRESRunMinsPA,MaxTRESRunMinsPU,MaxJobsPA,MaxSubmitPA,MinTRES"
	}
	return "Cluster,Account,User,Partition,Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,MaxJobs,MaxTRES," +
		"MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins"
}

func (l *listing) rows(list *wire.AccountList) (rows []*row) {
	if l.tres {
		for i, name := range tresNames(&list.Cluster) {
			if rows = append(rows, &row{tres: name, id: uint32(i + 1)}); i >= len(model.BuiltInTRES()) {
				rows[i].id += uint32(1000 - len(model.BuiltInTRES()))
			}
		}
		return rows
	}
	for _, qos := range list.QOS {
		rows = append(rows, &row{qos: qos, id: qos.ID})
	}
	owned := map[string][]*wire.ListedAssociation{}
	for i := range list.Associations {
		switch a := &list.Associations[i]; l.Entity {
		case model.EntityAccount:
			owned[a.Association.Key.Account] = append(owned[a.Association.Key.Account], a)
		case model.EntityUser:
			owned[a.Association.Key.User] = append(owned[a.Association.Key.User], a)
		case model.EntityAssociation, model.EntityCluster:
			rows = append(rows, &row{place: a, id: a.Association.ID})
		default:
		}
	}
	add := func(r row, name string) {
		if !l.Associations {
			rows = append(rows, &r)
		}
		for _, a := range owned[name] {
			r.place, r.id = a, a.Association.ID
			rows = append(rows, new(r))
		}
	}
	for _, account := range list.Accounts {
		add(row{account: account}, account.Name)
	}
	for _, user := range list.Users {
		add(row{user: user}, user.Name)
	}
	return rows
}
