package daemon

import (
	"fmt"
	"net"
	"os"

	"cluster/runtime/model"
)

// Hosts returns where the configuration puts the daemons of a kind. Relays are not listed: they only dial.
func Hosts(kind Kind, config *model.Config) []model.Host {
	switch kind {
	case Controller:
		return config.Settings.Controllers
	case Dbd:
		return []model.Host{config.Settings.Dbd}
	case Node:
		hosts := make([]model.Host, len(config.Nodes))
		for i := range config.Nodes {
			node := &config.Nodes[i]
			hosts[i] = model.Host{Name: node.Name, Address: node.Address, Port: node.Port}
		}
		return hosts
	}
	return nil
}

// bind takes the daemon's port on all addresses, since the configured one may be translated or not up yet.
// A loopback address is taken alone.
func bind(kind Kind, config *model.Config, name string) (*net.UDPConn, error) {
	if kind == Relay {
		return net.ListenUDP("udp", nil)
	}
	for _, host := range Hosts(kind, config) {
		if host.Name != name {
			continue
		}
		address := &net.UDPAddr{Port: int(host.Port)}
		if ip := net.ParseIP(host.Address); ip.IsLoopback() {
			address.IP = ip
		}
		return net.ListenUDP("udp", address)
	}
	return nil, fmt.Errorf("slurm.conf does not name %s as a %s host", name, kind)
}

// InheritSocket takes over a bound UDP socket that the parent process passed.
func InheritSocket(fd int) (*net.UDPConn, error) {
	file := os.NewFile(uintptr(fd), "inherited socket")
	defer file.Close()
	conn, err := net.FilePacketConn(file)
	if err != nil {
		return nil, fmt.Errorf("use file descriptor %d: %w", fd, err)
	}
	socket, ok := conn.(*net.UDPConn)
	if !ok {
		_ = conn.Close()
		return nil, fmt.Errorf("file descriptor %d is not a UDP socket", fd)
	}
	return socket, nil
}
