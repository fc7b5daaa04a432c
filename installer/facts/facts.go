// Package facts finds out what a host is and what it holds, and changes nothing.
package facts

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"cluster/configgen"
	"cluster/installer/bundle"
)

// HostsPath is the file whose content is Host.EtcHosts.
const HostsPath = "/etc/hosts"

// Query tells what the installer needs to know beyond the usual.
type Query struct {
	Resolve  []string // host names
	Accounts []string // users and groups to look for in a directory service, if the local files lack them
	Folders  []string // where something may be mounted
}

// Host is what was found.
type Host struct {
	Hostname  string
	MachineID string
	OS        OS
	Arch      bundle.Arch
	Systemd   bool
	Hardware  configgen.Facts // without the Address, which the installer chooses
	Addresses []netip.Addr    // of its interfaces, other than loopback and link-local ones
	Resolved  map[string][]netip.Addr
	EtcHosts  []byte
	UDPPorts  []uint16 // those that are bound
	UDPBuffer int64    // the lower of the kernel's two limits, in bytes; zero if it is hidden
	Accounts  Accounts
	Folders   map[string]Folder
	FreeBytes map[string]uint64 // for ProgramDisk and StateDisk
	Slurm     []string          // files that belong to some Slurm or MUNGE installation
	// ClockAhead is how far its clock leads the installer's, give or take ClockError.
	ClockAhead, ClockError time.Duration
}

// OS is a distribution, as os-release(5) describes it.
type OS struct {
	ID      string
	Like    []string
	Version string
	Pretty  string
}

// Family is a line of distributions that share their package names.
type Family string

// The supported families.
const (
	Debian Family = "debian"
	RedHat Family = "rhel"
)

// Family returns the family of the distribution, or "" for an unknown one.
func (o OS) Family() Family {
	for _, id := range append([]string{o.ID}, o.Like...) {
		switch id {
		case "debian", "ubuntu":
			return Debian
		case "rhel", "centos", "fedora", "rocky":
			return RedHat
		}
	}
	return ""
}

// Gather looks at the host that it runs on.
func Gather(ctx context.Context, query Query) (*Host, error) {
	root := os.DirFS("/")
	host := &Host{MachineID: readText(root, "etc/machine-id"), Systemd: exists("/run/systemd/system")}
	host.OS = parseOSRelease(readText(root, "usr/lib/os-release"))
	if text := readText(root, "etc/os-release"); text != "" {
		host.OS = parseOSRelease(text)
	}
	host.UDPPorts = boundPorts(readText(root, "proc/net/udp") + "\n" + readText(root, "proc/net/udp6"))
	host.UDPBuffer = min(readNumber(root, "proc/sys/net/core/rmem_max"), readNumber(root, "proc/sys/net/core/wmem_max"))
	host.EtcHosts, _ = os.ReadFile(HostsPath) // a host may have none
	host.Resolved = resolve(ctx, query.Resolve)
	host.Slurm = slices.DeleteFunc(slurmFiles(), func(path string) bool { return !exists(path) })

	var errs [6]error
	host.Hostname, errs[0] = os.Hostname()
	host.Hardware, errs[1] = readHardware(root)
	host.Hardware.NextJobID = readNextJobID(root)
	host.Addresses, errs[2] = ownAddresses()
	host.Accounts, errs[3] = readAccounts(root, query.Accounts)
	host.Folders, errs[4] = readFolders(query.Folders)
	host.FreeBytes, errs[5] = freeSpace()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("gather facts: %w", err)
	}
	return host, nil
}

func parseOSRelease(text string) OS {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[key] = Printable(strings.Trim(value, `"'`))
	}
	return OS{ID: values["ID"], Like: strings.Fields(values["ID_LIKE"]), Version: values["VERSION_ID"], Pretty: values["PRETTY_NAME"]}
}

func slurmFiles() []string {
	files := []string{"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf", "/usr/local/etc/slurm.conf", "/etc/munge/munge.key"}
	for _, prefix := range []string{"/usr/", "/usr/local/"} {
		for _, program := range []string{"bin/sbatch", "sbin/slurmctld", "sbin/slurmd", "sbin/slurmdbd", "sbin/munged"} {
			files = append(files, prefix+program)
		}
	}
	return files
}

func ownAddresses() ([]netip.Addr, error) {
	all, err := net.InterfaceAddrs()
	var addresses []netip.Addr
	for _, address := range all {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().IsGlobalUnicast() {
			addresses = append(addresses, prefix.Addr())
		}
	}
	return addresses, err
}

func resolve(ctx context.Context, names []string) map[string][]netip.Addr {
	resolved := map[string][]netip.Addr{}
	for _, name := range names {
		resolved[name] = Resolve(ctx, name)
	}
	return resolved
}

// Resolve returns the addresses of a name, IPv4 first, or none if it has none or the resolver is slow.
func Resolve(ctx context.Context, name string) []netip.Addr {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	for i := range addresses {
		addresses[i] = addresses[i].Unmap()
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return addresses
}
