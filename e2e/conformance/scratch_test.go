//go:build e2e

package conformance

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	// firstJobID starts the IDs of isolated files. No other number in their output looks like it.
	firstJobID = 77001
	// stallLimit is how long a file may go without starting or finishing a check.
	stallLimit = 3 * time.Minute
	// uniqueLength is the length of the random end of a scratch folder's name, which the recordings depend on.
	uniqueLength = 8

	// prelude runs in the new namespaces, before the cluster starts.
	prelude = `umask 022
for file in passwd group hosts; do mount -n --bind "$SUITE/etc/$file" "/etc/$file"; done
hostname head
ip link set lo up
"$@"`
)

type user struct {
	name string
	id   int
}

func users() []user { return []user{{"alice", 2001}, {"bob", 2002}} }

// A scratch is the folder in which one case file runs.
type scratch struct {
	dir      string
	isolated bool // each check gets an empty folder and queue
}

// publicFolder makes a folder that all may read. It is always under /tmp, since the recordings hold the path.
func publicFolder(t *testing.T, prefix string) string {
	dir := "/tmp/" + prefix + strings.ToLower(rand.Text()[:uniqueLength])
	makeFolder(t, dir, 0o755)
	if *keep {
		t.Log("keeping", dir)
	} else {
		t.Cleanup(func() { os.RemoveAll(dir) })
	}
	return dir
}

func makeFolder(t *testing.T, dir string, mode fs.FileMode) {
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.Chmod(dir, mode))
}

func (s scratch) path(name string) string { return filepath.Join(s.dir, name) }

func (s scratch) write(t *testing.T, name, text string, mode fs.FileMode) {
	must(t, os.WriteFile(s.path(name), []byte(text), 0o600))
	must(t, os.Chmod(s.path(name), mode))
}

func newScratch(t *testing.T, source string) scratch {
	s := scratch{publicFolder(t, "suite."), slices.Contains(strings.Split(source, "\n"), "# mode: isolated")}
	for name, mode := range map[string]fs.FileMode{
		"etc": 0o755, "conf": 0o755, "checks": 0o755, "home": 0o755, "work": 0o777, "tmp": 0o777 | fs.ModeSticky,
	} {
		makeFolder(t, s.path(name), mode)
	}
	for _, u := range users() {
		makeFolder(t, s.path("home/"+u.name), 0o755)
		must(t, os.Chown(s.path("home/"+u.name), u.id, u.id))
	}
	for name, text := range map[string]string{
		"case.sh":         source,
		"lib.sh":          read(t, "lib.sh"),
		"conf/slurm.conf": s.slurmConf(read(t, "slurm.conf"), source),
		"conf/gres.conf":  read(t, "gres.conf"),
		"etc/hosts":       "127.0.0.1 localhost head\n",
		"etc/group":       withAccounts(read(t, "/etc/group"), "%[1]s:x:%[2]d:\n"),
		"etc/passwd":      withAccounts(read(t, "/etc/passwd"), "%[1]s:*:%[2]d:%[2]d::"+s.dir+"/home/%[1]s:/bin/bash\n"),
	} {
		s.write(t, name, text, 0o644)
	}
	// The keys for prologs and epilogs point to these, and a case supplies the scripts in work/.
	for _, hook := range []string{"prolog", "epilog", "task-prolog", "task-epilog"} {
		s.write(t, hook, fmt.Sprintf("#!/bin/sh\n[ ! -e %[1]s ] || exec /bin/sh %[1]s\n", s.path("work/"+hook+".sh")), 0o755)
	}
	return s
}

// slurmConf adds the "# conf:" lines of a case to base, each in place of any line with the same key.
func (s scratch) slurmConf(base, source string) string {
	key := regexp.MustCompile(`(?i)^((NodeName|PartitionName)=\S*|[^=]*)`).FindString
	if s.isolated {
		source += "\n# conf: FirstJobId=" + strconv.Itoa(firstJobID) + "\n"
	}
	lines := slices.Collect(strings.Lines(base))
	for line := range strings.Lines(strings.ReplaceAll(source, "@SUITE@", s.dir)) {
		change, isChange := strings.CutPrefix(line, "# conf: ")
		if !isChange {
			continue
		}
		if i := slices.IndexFunc(lines, func(old string) bool { return strings.EqualFold(key(old), key(change)) }); i >= 0 {
			lines[i] = change
		} else {
			lines = append(lines, change)
		}
	}
	return strings.Join(lines, "")
}

// withAccounts returns /etc/passwd or /etc/group with our users in place of any that clash with them.
func withAccounts(database, format string) string {
	lines := slices.Collect(strings.Lines(database))
	for _, u := range users() {
		lines = slices.DeleteFunc(lines, func(line string) bool {
			fields := strings.Split(line, ":")
			return fields[0] == u.name || len(fields) > 2 && fields[2] == strconv.Itoa(u.id)
		})
		lines = append(lines, fmt.Sprintf(format, u.name, u.id))
	}
	return strings.Join(lines, "")
}

// run runs the case on a fresh cluster, in namespaces that end with it, and reports whether all of it ran.
func (s scratch) run(t *testing.T, launcher []string) bool {
	log, err := os.Create(s.path("log"))
	must(t, err)
	defer log.Close()
	command := exec.Command("setpriv", slices.Concat(
		[]string{"--pdeathsig", "KILL", "setsid", "unshare", "--mount", "--uts", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"},
		[]string{"bash", "-ec", prelude, "prelude"},
		launcher,
		[]string{"--conf", s.path("conf/slurm.conf"), "--", "bash", "-c", `. "$SUITE/lib.sh"; . "$SUITE/case.sh"; touch "$SUITE/checks/done"`},
	)...)
	command.Dir, command.Env, command.Stdout, command.Stderr = s.path("work"), s.environment(), log, log
	must(t, command.Start())
	ended := make(chan struct{})
	go func() { _ = command.Wait(); close(ended) }() // the file "done" tells how it went
	for {
		select {
		case <-ended:
			_, err := os.Stat(s.path("checks/done"))
			return err == nil && !strings.Contains(s.log(t), "setup failed")
		case <-time.After(5 * time.Second):
			if info, err := os.Stat(s.path("checks")); err != nil || time.Since(info.ModTime()) > stallLimit {
				_ = command.Process.Kill()
			}
		}
	}
}

func (s scratch) environment() []string {
	env := []string{"HOME=/root", "LANG=C.UTF-8", "TZ=UTC", "TMPDIR=" + s.path("tmp"), "SUITE=" + s.dir}
	path := "/usr/sbin:/usr/bin:/sbin:/bin"
	if python, err := exec.LookPath("python3"); err == nil {
		path += ":" + filepath.Dir(python)
	}
	if s.isolated {
		env = append(env, "SUITE_ISOLATED=yes")
	}
	if cache := os.Getenv("SLURM_REFERENCE_CACHE"); cache != "" {
		env = append(env, "SLURM_REFERENCE_CACHE="+cache)
	}
	return append(env, "PATH="+path)
}

func (s scratch) log(t *testing.T) string { return read(t, s.path("log")) }
