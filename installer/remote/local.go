package remote

import (
	"cmp"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
)

// isThisMachine reports whether ssh would come back to the machine that it runs on. Another port may be
// forwarded to anywhere, as Vagrant's are.
func isThisMachine(ctx context.Context, cfg *config) bool {
	if cfg.port != "22" || cfg.proxyJump != "" || cfg.proxyCommand != "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, cfg.connectTimeout)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupIP(ctx, "ip", cfg.hostname)
	if err != nil {
		name, _ := os.Hostname()
		return name == cfg.hostname
	}
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(own, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		// Debian gives a machine's own name 127.0.1.1, which no interface has.
		return ok && (network.IP.Equal(addresses[0]) || network.IP.IsLoopback() && addresses[0].Equal(net.IPv4(127, 0, 1, 1)))
	})
}

// localLink reaches this machine without SSH.
type localLink struct{}

func (localLink) Close() error { return nil }

func (localLink) start(command string, stderr io.Writer) (io.WriteCloser, io.Reader, func() error, error) {
	shell := exec.Command("/bin/sh", "-c", command)
	shell.Stderr = stderr
	stdin, inErr := shell.StdinPipe()
	stdout, outErr := shell.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return nil, nil, nil, err
	}
	return stdin, stdout, shell.Wait, shell.Start()
}

func (localLink) Upload(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(target)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return cmp.Or(err, out.Close())
}
