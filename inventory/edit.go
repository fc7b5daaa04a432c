package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cluster/runtime/hostlist"
)

// NewHosts describes hosts to add.
type NewHosts struct {
	Names     string // a host list
	Addresses string // a host list of the same length, or empty
	Roles     Roles  // zero: Compute
	Features  []string
	// Partitions names those that compute hosts join, besides any that hold every compute host. If there are
	// none of either kind, they join the default one.
	Partitions []string
	SSH        SSH // what differs from the inventory's
}

// AddHosts returns the text of an inventory with an entry for more hosts at the end of its list, and all else as it was.
func AddHosts(path string, text []byte, add NewHosts) ([]byte, error) {
	f, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	hosts, err := add.expand(f.inventory)
	if err != nil {
		return nil, err
	}
	joined, err := add.partitions(f.inventory, hosts[0])
	if err != nil {
		return nil, err
	}
	before := f.inventory
	if err := f.change(func() error { return f.appendHosts(hosts) }); err != nil {
		return nil, err
	}
	for _, name := range joined {
		if err := f.change(func() error { return f.doc.appendNames(f.members(name), Names(hosts)) }); err != nil {
			return nil, err
		}
	}
	// What remains without the new hosts must be the inventory that we began with.
	rest := f.inventory.without(Names(hosts))
	if i := slices.IndexFunc(hosts, func(h Host) bool { return h.Has(Dbd) }); i >= 0 {
		return nil, fmt.Errorf("%s cannot take the role dbd: the job history is on %s", hosts[i].Name, before.With(Dbd)[0].Name)
	}
	if len(f.inventory.Hosts) != len(before.Hosts)+len(hosts) || !reflect.DeepEqual(rest, before) {
		return nil, f.byHand(errLayout)
	}
	return f.doc.bytes(), nil
}

func (add NewHosts) expand(inv *Inventory) ([]Host, error) {
	var r reader
	names, err := r.expand(add.Names, ParseHostName)
	if err != nil || len(names) == 0 {
		return nil, fmt.Errorf("host name %.80q: %w", add.Names, cmp.Or(err, errors.New("must not be empty")))
	}
	addresses, err := r.expand(add.Addresses, ParseAddress)
	if err != nil {
		return nil, fmt.Errorf("address %.80q: %w", add.Addresses, err)
	}
	if len(addresses) == 0 {
		addresses = make([]string, len(names))
	} else if len(addresses) != len(names) {
		return nil, fmt.Errorf("%d names need as many addresses, not %d", len(names), len(addresses))
	}
	taken := lowerSet(Names(inv.Hosts))
	hosts := make([]Host, len(names))
	for i, name := range names {
		if taken[strings.ToLower(name)] {
			return nil, fmt.Errorf("%s is in the inventory already", name)
		}
		hosts[i] = Host{Name: name, Address: addresses[i], Roles: cmp.Or(add.Roles, Compute), Features: add.Features, SSH: add.SSH}
	}
	return hosts, nil
}

// partitions returns the names of the partitions whose lists of nodes must grow.
func (add NewHosts) partitions(inv *Inventory, host Host) ([]string, error) {
	var all, grow []string
	placed := len(add.Partitions) > 0 || slices.ContainsFunc(inv.Partitions, func(p Partition) bool { return p.Nodes == nil })
	for _, p := range inv.Partitions {
		all = append(all, p.Name)
		if p.Nodes != nil && host.Has(Compute) && (slices.Contains(add.Partitions, p.Name) || !placed && p.Default) {
			grow = append(grow, p.Name)
		}
	}
	for _, name := range add.Partitions {
		if !host.Has(Compute) {
			return nil, errors.New("only a compute host can join a partition")
		}
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("there is no partition %.80q%s", name, advice(name, all))
		}
	}
	return grow, nil
}

// RemoveHost returns the text of an inventory without a host, which also leaves its partitions. All else stays as it was.
func RemoveHost(path string, text []byte, name string) ([]byte, error) {
	f, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	if err := f.inventory.CheckRemoval(name); err != nil {
		return nil, err
	}
	want := f.inventory.without([]string{name})
	for _, p := range f.inventory.Partitions {
		for p.Nodes != nil && indexOfName(f.members(p.Name), name) >= 0 {
			members := f.members(p.Name)
			if err := f.change(func() error { return f.doc.dropName(members, indexOfName(members, name)) }); err != nil {
				return nil, err
			}
		}
	}
	if err := f.change(func() error { return f.dropHost(name) }); err != nil {
		return nil, err
	}
	if !reflect.DeepEqual(f.inventory, want) {
		return nil, f.byHand(errLayout)
	}
	return f.doc.bytes(), nil
}

// CheckRemoval tells why the cluster cannot do without a host, or returns nil.
func (inv *Inventory) CheckRemoval(name string) error {
	host, ok := inv.Host(name)
	served := slices.IndexFunc(inv.Shared, func(s Share) bool { return s.Server == name })
	switch {
	case !ok:
		return fmt.Errorf("%.80q is not in the inventory%s", name, advice(name, Names(inv.Hosts)))
	case host.Has(Controller):
		return fmt.Errorf("%s is the controller; to remove the whole cluster, run \"cluster reset\"", name)
	case host.Has(Dbd):
		return fmt.Errorf("%s holds the job history; take the role dbd from it first", name)
	case served >= 0:
		return fmt.Errorf("%s serves %s to the other hosts; change \"shared\" first", name, inv.Shared[served].Path)
	case host.Has(Compute) && len(inv.With(Compute)) == 1:
		return fmt.Errorf("%s is the only compute host; add another first", name)
	}
	return nil
}

// without returns a copy of inv that lacks some hosts.
func (inv *Inventory) without(names []string) *Inventory {
	set := lowerSet(names)
	gone := func(name string) bool { return set[strings.ToLower(name)] }
	rest := *inv
	rest.Hosts = slices.DeleteFunc(slices.Clone(inv.Hosts), func(h Host) bool { return gone(h.Name) })
	rest.Partitions = slices.Clone(inv.Partitions)
	for i, p := range rest.Partitions {
		rest.Partitions[i].Nodes = slices.DeleteFunc(slices.Clone(p.Nodes), gone)
	}
	return &rest
}

func lowerSet(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[strings.ToLower(name)] = true
	}
	return set
}

// change applies an edit to the text and reads the result, so that the next edit sees true positions.
func (f *file) change(edit func() error) error {
	if err := edit(); err != nil {
		return f.byHand(err)
	}
	changed, err := parse(f.path, f.doc.bytes())
	if err != nil {
		return fmt.Errorf("the inventory is unchanged, since the change would make it wrong:\n%w", err)
	}
	*f = changed
	return nil
}

func (f *file) byHand(err error) error {
	return fmt.Errorf("%s cannot be changed automatically: %w; edit it, then run \"cluster apply\"", f.path, err)
}

// members returns the value of a partition's nodes key.
func (f *file) members(partition string) *node {
	for _, item := range f.root.get("partitions").elements() {
		if name := item.get("name"); name != nil && name.text == partition {
			return item.get("nodes")
		}
	}
	return nil
}

func (f *file) appendHosts(hosts []Host) error {
	lines := groupLines(hosts, SSH{})
	switch all := f.root.get("hosts"); {
	case all.kind == list:
		return f.doc.appendItem(all, lines)
	case all.flow():
		return errLayout
	default:
		return f.doc.appendItem(f.doc.makeList(all), lines)
	}
}

func (f *file) dropHost(name string) error {
	all := f.root.get("hosts")
	for i, group := range all.elements() {
		index := indexOfName(group.get("name"), name)
		if index < 0 {
			continue
		}
		if len(namesIn(group.get("name"))) == 1 {
			return f.doc.dropItem(all, i)
		}
		columns := slices.DeleteFunc([]*node{group.get("name"), group.get("address"), group.get("ssh").get("host")},
			func(n *node) bool { return len(namesIn(n)) < 2 })
		// From the end of the text backwards, so that each edit leaves the positions of the others true.
		slices.SortFunc(columns, func(a, b *node) int { return cmp.Or(b.at.line-a.at.line, b.at.column-a.at.column) })
		for _, column := range columns {
			if err := f.doc.dropName(column, index); err != nil {
				return err
			}
		}
	}
	return nil
}

// namesIn expands a value that the reader has accepted as host lists.
func namesIn(n *node) []string {
	var names []string
	for _, item := range n.elements() {
		more, _ := hostlist.Expand(item.text)
		names = append(names, more...)
	}
	return names
}

func indexOfName(n *node, name string) int {
	return slices.IndexFunc(namesIn(n), func(other string) bool { return strings.EqualFold(other, name) })
}
