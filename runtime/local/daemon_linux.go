package local

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"cluster/runtime/paths"
)

// A daemon is one clusterd, through all of its restarts.
type daemon struct {
	name string
	args []string
	// socket stays bound between the daemon's runs, so that no other program can take its port.
	socket int

	pid       int // zero while it is not running
	started   time.Time
	pause     time.Duration // before its next start; it grows while the daemon keeps dying young
	restartAt time.Time
}

func (d *daemon) isNode() bool { return d.args[0] == "node" }

// addDaemon binds a free port for a daemon, which does not start yet.
func (c *cluster) addDaemon(name string, root paths.Root, args ...string) (port int, err error) {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, fmt.Errorf("make a socket: %w", err)
	}
	c.daemons = append(c.daemons, &daemon{name: name, socket: socket, args: append(args, "--root", string(root), "--listen-fd", "3")})
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return 0, fmt.Errorf("bind a port of %s (is the loopback interface up?): %w", loopback, err)
	}
	address, err := syscall.Getsockname(socket)
	if err != nil {
		return 0, err
	}
	return address.(*syscall.SockaddrInet4).Port, nil
}

func (c *cluster) closeSockets() {
	for _, d := range c.daemons {
		syscall.Close(d.socket)
	}
}

// launch starts a daemon in a session of its own, out of reach of the terminal's signals.
func (c *cluster) launch(d *daemon) error {
	d.started = time.Now()
	log, err := c.openLog(d)
	if err != nil {
		return err
	}
	defer log.Close()
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	program := filepath.Join(c.programs, paths.DaemonProgram)
	d.pid, err = syscall.ForkExec(program, append([]string{program}, d.args...), &syscall.ProcAttr{
		Dir:   "/",
		Env:   slices.DeleteFunc(c.environment(), func(entry string) bool { return strings.HasPrefix(entry, "NOTIFY_SOCKET=") }),
		Files: []uintptr{null.Fd(), log.Fd(), log.Fd(), uintptr(d.socket)},
		Sys:   &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM},
	})
	if err != nil {
		return fmt.Errorf("start %s: %w", program, err)
	}
	// By renaming, a reader never sees half of the file. It need not outlive the machine, so it is not synced.
	pidFile := c.dir.PidFile(d.name)
	if err := os.WriteFile(pidFile+".new", []byte(strconv.Itoa(d.pid)+"\n"), 0o644); err != nil {
		return err
	}
	return os.Rename(pidFile+".new", pidFile)
}

func (c *cluster) openLog(d *daemon) (*os.File, error) {
	return os.OpenFile(c.dir.LogFile(d.name), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}

// note adds a line to a daemon's log.
func (c *cluster) note(d *daemon, text string) {
	if log, err := c.openLog(d); err == nil {
		fmt.Fprintln(log, "cluster local:", text)
		log.Close()
	}
}

// logTail returns the last lines of a daemon's log, which may be gone by the time anyone can look.
func (c *cluster) logTail(d *daemon) string {
	data, _ := os.ReadFile(c.dir.LogFile(d.name))
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	return strings.Join(lines[max(len(lines)-10, 0):], "\n")
}

// ended records that a daemon is not running, and when it is to start again.
func (d *daemon) ended() {
	const young = time.Second
	if d.pause = min(2*d.pause+5*time.Millisecond, young); time.Since(d.started) > young {
		d.pause = 0
	}
	d.pid, d.restartAt = 0, time.Now().Add(d.pause)
}
