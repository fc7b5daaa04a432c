package installer

import (
	"bytes"
	"fmt"
	"net/netip"
	"path"
	"slices"

	"cluster/auth"
	"cluster/configgen"
	"cluster/installer/agent"
	"cluster/installer/bundle"
	"cluster/installer/converge"
	"cluster/installer/facts"
	"cluster/installer/preflight"
	"cluster/inventory"
	"cluster/runtime/paths"
)

const (
	// wantedUDPBuffer is what configgen's sysctl file sets.
	wantedUDPBuffer = 7_500_000
	nfsPort         = "2049/tcp"
)

// goals makes the wanted state of each host of a plan.
type goals struct {
	*Plan
	options    Options
	recordText []byte
	ports      map[string][]uint16
	compute    []netip.Addr
	dbdLogin   []byte // nil without MariaDB
}

func newGoals(p *Plan, options Options) (*goals, error) {
	text, err := p.record.encode()
	g := &goals{Plan: p, options: options, recordText: text, ports: p.ports()}
	for _, host := range p.inv.With(inventory.Compute) {
		if known, found := p.record.Hosts[host.Name]; found {
			g.compute = append(g.compute, known.Facts.Address)
		}
	}
	if err == nil && len(p.staying()) > 0 { // a reset needs no password
		g.dbdLogin, err = dbdLogin(p.inv)
	}
	return g, err
}

// ports returns the UDP ports of each host's daemons.
func (p *Plan) ports() map[string][]uint16 {
	ports := map[string][]uint16{}
	settings := p.Config.Runtime.Settings
	for _, host := range append(slices.Clone(settings.Controllers), settings.Dbd) {
		ports[host.Name] = append(ports[host.Name], host.Port)
	}
	for _, node := range p.Config.Runtime.Nodes {
		ports[node.Name] = append(ports[node.Name], node.Port)
	}
	return ports
}

// of returns nil for a host that is to be left alone.
func (g *goals) of(t *target) *converge.Goal {
	if t.leaving {
		return removal(g.inv, t, true)
	}
	settings := g.Config.Runtime.Settings
	goal := &converge.Goal{
		Membership: converge.Membership{
			Cluster: g.inv.Name, Host: t.Name, Controller: g.controller.Name, Version: t.agent.Bundle.Version,
			Ports: g.ports[t.Name], Endpoints: fmt.Sprint(t.IP, g.ports[t.Name], settings.Controllers),
		},
		ReplaceSlurm: g.options.ReplaceExisting && t.Installed == nil && len(t.Facts.Slurm) > 0,
		Family:       t.Facts.OS.Family(),
		Hosts:        converge.Edit{Before: t.Facts.EtcHosts, After: g.Config.EtcHosts(t.Facts.EtcHosts)},
	}
	var restart []converge.Action
	for _, unit := range configgen.Services(t.Host.Host) {
		isDaemon := unit != configgen.JobsUnit
		goal.Units = append(goal.Units, converge.Unit{Name: string(unit), Daemon: isDaemon})
		if isDaemon {
			restart = append(restart, converge.Restart(string(unit)))
		}
	}
	g.addAccounts(goal, t)
	g.addShares(goal, t)
	g.addFirewall(goal, t)
	g.addPrograms(goal, t, restart)
	g.addCredentials(goal, t, restart)
	g.addDbdLogin(goal, t)
	g.addGeneratedFiles(goal, t)
	return goal
}

// removal is the goal of a host that leaves the cluster, or nil if what answered belongs to another.
func removal(inv *inventory.Inventory, t *target, keepHistory bool) *converge.Goal {
	if t.Installed != nil && (t.Installed.Cluster != inv.Name || t.Installed.Host != t.Name) {
		return nil
	}
	return &converge.Goal{
		Remove: true, KeepHistory: keepHistory,
		Hosts: converge.Edit{Before: t.Facts.EtcHosts, After: configgen.WithoutHostsBlock(t.Facts.EtcHosts)},
	}
}

func (g *goals) addAccounts(goal *converge.Goal, t *target) {
	for _, account := range g.accounts {
		home := account.Home
		if user, exists := t.Facts.Accounts.User(account.Name); exists {
			home = user.Home
		}
		mounted := func(s inventory.Share) bool { return s.Server != t.Name && facts.Within(home, s.Path) }
		account.KeepsHome = account.Person && !slices.ContainsFunc(g.inv.Shared, mounted)
		goal.Accounts = append(goal.Accounts, account)
	}
}

func (g *goals) addShares(goal *converge.Goal, t *target) {
	for _, share := range g.inv.Shared {
		goal.Entries = append(goal.Entries, converge.Entry{Kind: converge.Place, Path: share.Path, Mode: 0o755})
		if share.Server == t.Name {
			goal.NFSServer = true
			continue
		}
		goal.NFSClient = true
		goal.Units = append(goal.Units, converge.Unit{Name: string(configgen.MountUnit(share.Path)), Mounts: share.Path})
	}
}

func (g *goals) addFirewall(goal *converge.Goal, t *target) {
	goal.Firewall.Address = t.IP
	for _, port := range goal.Ports {
		goal.Firewall.Ports = append(goal.Firewall.Ports, fmt.Sprintf("%d/udp", port))
	}
	if goal.NFSServer {
		goal.Firewall.Ports = append(goal.Firewall.Ports, nfsPort)
	}
	if t.Has(inventory.Compute) { // MPI programs listen on any port
		goal.Firewall.Peers = slices.DeleteFunc(slices.Clone(g.compute), func(peer netip.Addr) bool { return peer == t.IP })
	}
}

func (g *goals) addPrograms(goal *converge.Goal, t *target, restart []converge.Action) {
	own := t.agent.Bundle
	folder, label := path.Join(converge.ProgramRoot, own.Version), "the programs, version "+own.Version
	for _, programs := range g.bundles() {
		place, then := folder, restart
		if programs != own && !t.Has(inventory.Controller) {
			continue
		} else if programs != own { // so that cluster on the controller can serve every host
			place, then = path.Join(folder, programs.Arch.Folder()), nil
		}
		for _, program := range programs.Programs {
			goal.Entries = append(goal.Entries, converge.Entry{
				Kind: converge.Program, Path: path.Join(place, program.Name), Mode: 0o755, SHA256: program.SHA256, Label: label, Then: then,
			})
		}
	}
	goal.Entries = append(goal.Entries, converge.Entry{
		Kind: converge.Link, Path: converge.CurrentPrograms, Target: own.Version, Label: "the link to the programs", Then: restart,
	})
	folders := []string{converge.CommandFolder}
	if goal.Family == facts.RedHat { // where sudo leaves /usr/local/bin off the PATH
		folders = append(folders, "/usr/bin")
	}
	for _, folder := range folders {
		link := func(name, program string) {
			goal.Entries = append(goal.Entries, converge.Entry{
				Kind: converge.Link, Path: path.Join(folder, name), Target: path.Join(converge.CurrentPrograms, program),
				Label: "the commands in " + folder,
			})
		}
		link(paths.AdminProgram, paths.AdminProgram)
		for _, command := range paths.Commands() {
			link(command, paths.CommandsProgram)
		}
	}
}

// bundles returns the programs for each architecture in the cluster.
func (p *Plan) bundles() []*bundle.Bundle {
	var bundles []*bundle.Bundle
	for _, t := range p.staying() {
		if t.agent != nil && !slices.Contains(bundles, t.agent.Bundle) {
			bundles = append(bundles, t.agent.Bundle)
		}
	}
	return bundles
}

func (g *goals) addCredentials(goal *converge.Goal, t *target, restart []converge.Action) {
	for _, file := range auth.Files(paths.Installed, certifiedRoles(t.Roles)) {
		entry := converge.Entry{
			Kind: converge.File, Path: file.Path, Owner: string(file.Owner), Group: string(file.Group), Mode: file.Mode,
			Label: "keys and certificates", Then: restart,
		}
		switch file.Content {
		case auth.Folder:
			entry.Kind = converge.Folder
		case auth.CACertificate:
			entry.Content = g.issued.CACertificate
		case auth.CAKey:
			entry.Held = agent.HeldCAKey
		case auth.HostCertificate: // it is new whenever the host or one of its roles is
			entry.Content, entry.Then = g.issued.Certificates[t.Name], append(slices.Clone(restart), converge.Verify)
		case auth.HostKey:
			entry.Held = agent.HeldHostKey
		case auth.SharedKey:
			entry.Content = g.issued.SharedKey
		case auth.RevocationList: // the daemons read it again by themselves
			entry.Content, entry.Label, entry.Then = g.issued.Revoked.Format(), "", nil
		}
		goal.Entries = append(goal.Entries, entry)
	}
	if t.Has(inventory.Controller) {
		goal.Entries = append(goal.Entries, converge.Entry{
			Kind: converge.File, Path: agent.RecordPath, Mode: 0o600, Content: g.recordText, Label: "the record of the cluster's hosts",
		})
	}
}

func (g *goals) addGeneratedFiles(goal *converge.Goal, t *target) {
	then := map[string][]converge.Action{
		configgen.SysctlPath:  {converge.LoadSysctl},
		configgen.LogindPath:  {converge.ReloadLogind},
		configgen.ExportsPath: {converge.ExportFolders},
	}
	if t.Has(inventory.Controller) {
		then[paths.Installed.SlurmConf()] = []converge.Action{converge.Reconfigure}
		then[configgen.GresConfPath()] = []converge.Action{converge.Reconfigure}
	}
	for _, unit := range goal.Units {
		actions := []converge.Action{converge.ReloadSystemd, converge.Restart(unit.Name)}
		if unit.Mounts != "" && facts.Within(preflight.HomeFolder, unit.Mounts) {
			actions = append(actions, converge.AllowNFSHomes)
		}
		then[configgen.Unit(unit.Name).Path()] = actions
	}
	for _, file := range g.Config.Files(t.Host.Host) {
		if file.Path == configgen.SysctlPath && t.Facts.UDPBuffer > wantedUDPBuffer {
			continue // it would lower the site's own limits
		}
		goal.Entries = append(goal.Entries, converge.Entry{
			Kind: converge.File, Path: file.Path, Mode: file.Mode, Content: file.Content, Then: then[file.Path],
		})
		if link, isUnit := enablingLink(file); isUnit {
			goal.Entries = append(goal.Entries, link)
		}
	}
}

// enablingLink returns the link that systemctl enable would make for a unit.
func enablingLink(file configgen.File) (converge.Entry, bool) {
	_, rest, isUnit := bytes.Cut(file.Content, []byte("\nWantedBy="))
	wantedBy, _, _ := bytes.Cut(rest, []byte("\n"))
	return converge.Entry{
		Kind: converge.Link, Path: path.Join(path.Dir(file.Path), string(wantedBy)+".wants", path.Base(file.Path)), Target: file.Path,
		Label: "the links that start the units at boot", Then: []converge.Action{converge.ReloadSystemd},
	}, isUnit && file.Path == configgen.Unit(path.Base(file.Path)).Path()
}
