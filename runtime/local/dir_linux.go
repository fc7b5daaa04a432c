package local

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"cluster/runtime/model"
	"cluster/runtime/paths"
	"cluster/runtime/slurmconf"
)

func (d Dir) bin() string                 { return d.join("run", "bin") }
func (d Dir) slurmConf() string           { return d.join("hosts", "slurm.conf") }
func (d Dir) node(name string) paths.Root { return paths.Root(d.join("hosts", nodeDaemon(name))) }

func nodeDaemon(name string) string { return "node-" + name }

// claim makes the cluster's folder, and locks it against another run until release.
func (c *cluster) claim(dir string) (release func(), err error) {
	remove := func() {}
	if dir == "" {
		if dir, err = os.MkdirTemp("", "cluster."); err != nil {
			return nil, err
		}
		remove = func() { os.RemoveAll(dir) }
		err = os.Chmod(dir, folderMode())
	}
	var lock *os.File
	if err == nil {
		lock, err = c.lock(dir)
	}
	if err != nil {
		remove()
		return nil, err
	}
	return func() { remove(); lock.Close() }, nil
}

// folderMode lets everybody reach root's cluster, and nobody else that of a user, whose jobs all run as that user.
func folderMode() fs.FileMode {
	if os.Geteuid() == 0 {
		return 0o755
	}
	return 0o700
}

func (c *cluster) lock(dir string) (*os.File, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if strings.Contains(dir, ":") {
		return nil, fmt.Errorf("%s cannot go on PATH because of its colon; choose another --dir", dir)
	}
	c.dir = Dir(dir)
	for _, name := range []string{"hosts", "run", "log"} {
		if err := makeOwnFolder(c.dir.join(name)); err != nil {
			return nil, err
		}
	}
	lock, err := os.OpenFile(c.dir.join("run", "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		err = c.awaitLastRun()
	} else if errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("a cluster is already running in %s", dir)
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	return lock, nil
}

// makeOwnFolder makes a folder, or accepts one of the caller's own: whoever else could write there would
// choose the programs that the caller runs.
func makeOwnFolder(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(path, folderMode()); !errors.Is(err, fs.ErrExist) {
		return err
	}
	var stat syscall.Stat_t
	if err := syscall.Lstat(path, &stat); err != nil || int(stat.Uid) != os.Geteuid() || stat.Mode&syscall.S_IFMT != syscall.S_IFDIR {
		return fmt.Errorf("%s is not a folder of your own; choose another --dir", path)
	}
	return os.Chmod(path, folderMode())
}

// awaitLastRun waits for the daemons of a run that was killed, which are on their way out.
func (c *cluster) awaitLastRun() error {
	entries, err := os.ReadDir(c.dir.join("run"))
	deadline := time.Now().Add(stopTimeout)
	for _, entry := range entries {
		name, isPidFile := strings.CutSuffix(entry.Name(), ".pid")
		if !isPidFile {
			continue
		}
		pid, _ := os.ReadFile(c.dir.PidFile(name))
		for c.isOurDaemon(strings.TrimSpace(string(pid))) {
			if time.Now().After(deadline) {
				return fmt.Errorf("the %s of an earlier run is still there; end process %s", name, strings.TrimSpace(string(pid)))
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	return err
}

func (c *cluster) isOurDaemon(pid string) bool {
	commandLine, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	return strings.Contains(string(commandLine), "\x00--root\x00"+c.dir.join("hosts")+"/")
}

// recordFormat is the version of the folder's layout.
const recordFormat = 1

// record is what a folder remembers of its first run.
type record struct {
	Format int    `json:"format"`
	Head   string `json:"head"` // the controller's log names it, so it outlives a change of the machine's name
}

// headName returns the name of the cluster's head host.
func (d Dir) headName() (string, error) {
	path := d.join("hosts", "local.json")
	var r record
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r = record{Format: recordFormat, Head: machineName()}
		if data, err = json.Marshal(r); err == nil {
			err = renameio.WriteFile(path, data, 0o644)
		}
	case err == nil:
		if err = json.Unmarshal(data, &r); err == nil && r.Format > recordFormat {
			err = errors.New("written by a later release of cluster")
		}
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return r.Head, nil
}

func machineName() string {
	name, _ := os.Hostname()
	name, _, _ = strings.Cut(name, ".")
	if _, err := slurmconf.CheckSetting(model.Setting{Key: "SlurmctldHost", Value: name}); err != nil || name == "" {
		return "localhost"
	}
	return name
}

// linkCommands puts the Slurm commands in the folder that goes on PATH. Root's cluster gets a copy of their
// program, since other users may be unable to reach the original.
func (c *cluster) linkCommands() error {
	program := filepath.Join(c.programs, paths.CommandsProgram)
	if err := os.MkdirAll(c.dir.bin(), 0o755); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		data, err := os.ReadFile(program)
		if err != nil {
			return err
		}
		program = filepath.Join(c.dir.bin(), paths.CommandsProgram)
		os.Remove(program)
		if err := os.WriteFile(program, data, 0o755); err != nil {
			return err
		}
	}
	for _, name := range paths.Commands() {
		if err := relink(program, filepath.Join(c.dir.bin(), name)); err != nil {
			return err
		}
	}
	return nil
}

func relink(target, link string) error {
	os.Remove(link)
	return os.Symlink(target, link)
}
