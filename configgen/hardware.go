package configgen

import (
	"cmp"
	"strings"

	"cluster/inventory"
	"cluster/runtime/model"
)

// node is a compute host as slurm.conf offers it: the inventory's overrides on top of the facts.
type node struct {
	inventory.Host
	topology
	address string
	memory  model.MiB // zero: unknown
	reserve model.MiB
	gres    []gres
}

type topology struct{ cpus, sockets, coresPerSocket, threadsPerCore int }

func flat(cpus int) topology { return topology{cpus, 1, cpus, 1} }

// nodes returns the compute hosts of which enough is known.
func (c *Config) nodes() ([]node, error) {
	var nodes []node
	for _, host := range c.inv.With(inventory.Compute) {
		facts, inspected := c.facts[host.Name]
		if !inspected && host.CPUs == 0 && host.CoresPerSocket == 0 {
			c.warn("%s is left out of slurm.conf until it can be inspected", host.Name)
			continue
		}
		n := node{Host: host, topology: chooseTopology(host, facts), address: c.address(host)}
		n.memory = cmp.Or(host.Memory, offeredMemory(facts.Memory))
		n.reserve = reserve(host, n.memory)
		if inspected && n.cpus > facts.CPUs {
			c.warn("%s has %d CPUs, but the inventory gives it %d: jobs will share them", host.Name, facts.CPUs, n.cpus)
		}
		if inspected && n.memory > facts.Memory {
			c.warn("%s has %d MiB of memory, but the inventory gives it %d: jobs may run out", host.Name, facts.Memory, n.memory)
		}
		var err error
		if n.gres, err = c.chooseGres(host, facts); err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

// discovered returns the layout in the facts, or a flat one if the cores differ from each other.
func discovered(f Facts) topology {
	if f.Sockets < 1 || f.CoresPerSocket < 1 || f.Sockets*f.CoresPerSocket*f.ThreadsPerCore != f.CPUs {
		return flat(max(f.CPUs, 1))
	}
	return topology{f.CPUs, f.Sockets, f.CoresPerSocket, f.ThreadsPerCore}
}

func chooseTopology(h inventory.Host, f Facts) topology {
	found := discovered(f)
	if h.CPUs == 0 {
		t := topology{0, cmp.Or(h.Sockets, found.sockets), cmp.Or(h.CoresPerSocket, found.coresPerSocket), cmp.Or(h.ThreadsPerCore, found.threadsPerCore)}
		t.cpus = t.sockets * t.coresPerSocket * t.threadsPerCore
		return t
	}
	if h.CPUs == found.cpus && h.Sockets+h.CoresPerSocket+h.ThreadsPerCore == 0 {
		return found
	}
	// What the given numbers leave of the CPUs goes to the cores, or else the sockets, or else the threads.
	t := topology{h.CPUs, max(h.Sockets, 1), max(h.CoresPerSocket, 1), max(h.ThreadsPerCore, 1)}
	switch rest := max(t.cpus/(t.sockets*t.coresPerSocket*t.threadsPerCore), 1); {
	case h.CoresPerSocket == 0:
		t.coresPerSocket = rest
	case h.Sockets == 0:
		t.sockets = rest
	case h.ThreadsPerCore == 0:
		t.threadsPerCore = rest
	}
	return t
}

// offeredMemory returns a RealMemory that the host has after any reboot. It is rounded down, by at most 1/128,
// so that hosts of one kind mostly share a line.
func offeredMemory(found model.MiB) model.MiB {
	memory, step := found-wobble(found), model.MiB(1)
	for step*256 <= memory {
		step *= 2
	}
	return memory / step * step
}

// reserve returns the memory kept back for the system: 5%, from 256 MiB to 4 GiB, and a quarter at most.
// Memory that the inventory gives is all for jobs.
func reserve(h inventory.Host, memory model.MiB) model.MiB {
	if size, ok := lookupSize(h.Settings, "MemSpecLimit"); ok {
		return size
	}
	if h.Memory != 0 {
		return 0
	}
	return min(max(memory/20, 256), memory/4, 4<<10)
}

// defaultMemory returns the most that each CPU can be given on every one of the nodes, or zero if that is unknown
// or memory is not shared out.
func defaultMemory(nodes []node, settings []inventory.Setting) model.MiB {
	if !strings.Contains(strings.ToLower(selectParameters(settings)), "memory") {
		return 0
	}
	var least model.MiB
	for _, n := range nodes {
		if share := max((n.memory-n.reserve)/model.MiB(n.cpus), 1); n.memory > 0 && (least == 0 || share < least) {
			least = share
		}
	}
	if allowed, _ := lookupSize(settings, "MaxMemPerCPU"); allowed > 0 {
		return min(least, allowed)
	}
	return least
}

func lookup(settings []inventory.Setting, key string) (string, bool) {
	for _, s := range settings {
		if strings.EqualFold(s.Key, key) {
			return s.Value, true
		}
	}
	return "", false
}

func lookupSize(settings []inventory.Setting, key string) (model.MiB, bool) {
	text, _ := lookup(settings, key)
	size, err := model.ParseSize(text)
	return size, err == nil
}
