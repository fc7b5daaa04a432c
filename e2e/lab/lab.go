// Package lab runs tests on throw-away hosts with real systemd and sshd. It needs root on a Debian machine,
// and the programs in bin/.
package lab

import (
	"bytes"
	"cmp"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Options describe the hosts h1, h2 and so on.
type Options struct {
	Hosts    int      // 4 unless set
	Suites   string   // dealt out in turn; "bookworm,trixie" (Debian 12 and 13) unless set
	Packages []string // further Debian packages
	Cgroup   string   // v1 or v2; the machine's own unless set
}

// Lab is a running set of hosts. Its methods fail the test that it was made for.
type Lab struct {
	T     *testing.T
	Hosts []string
	// Dir is a scratch folder, in which Cluster runs and finds cluster.yaml.
	Dir string
}

// Run boots hosts and calls test on their network. To get there it runs the test program again, inside
// with-hosts, so it must be all that a top-level test does.
func Run(t *testing.T, options Options, test func(l *Lab)) {
	t.Helper()
	if hosts := os.Getenv("LAB_HOSTS"); hosts != "" {
		test(&Lab{T: t, Hosts: strings.Fields(hosts), Dir: t.TempDir()})
		return
	}
	pattern := "^" + regexp.QuoteMeta(t.Name()) + "$"
	if _, subtests, found := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); found {
		pattern += "/" + subtests
	}
	args := append(options.arguments(), "--", os.Args[0], "-test.v", "-test.timeout=10m", "-test.run="+pattern)
	out, err := exec.Command(filepath.Join(Repository(t), "e2e/lab/with-hosts"), args...).CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name()+" ")) {
		t.Fatalf("in the lab (%v):\n%s", err, out)
	}
	t.Logf("in the lab:\n%s", out)
}

func (o Options) arguments() []string {
	args := []string{"-n", strconv.Itoa(cmp.Or(o.Hosts, 4)), "--suite", cmp.Or(o.Suites, "bookworm,trixie")}
	if len(o.Packages) > 0 {
		args = append(args, "--include", strings.Join(o.Packages, ","))
	}
	if o.Cgroup != "" {
		args = append(args, "--cgroup", o.Cgroup)
	}
	return args
}

// Repository returns the top folder of the project.
func Repository(t *testing.T) string {
	folder, err := os.Getwd()
	for ; err == nil && folder != "/"; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	t.Fatalf("the test does not run inside the project (%v)", err)
	return ""
}

// Step runs a subtest on the same hosts. A step that fails ends the test, since later ones build on it.
func (l *Lab) Step(name string, step func(l *Lab)) {
	l.T.Helper()
	if !l.T.Run(name, func(t *testing.T) { step(&Lab{T: t, Hosts: l.Hosts, Dir: l.Dir}) }) {
		l.T.FailNow()
	}
}

// Await waits up to two minutes for a condition.
func (l *Lab) Await(what string, holds func() bool) {
	l.T.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.T.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Control runs labctl: kill, boot, wait, cut or heal.
func (l *Lab) Control(verb string, hosts ...string) {
	l.T.Helper()
	l.Do(exec.Command(os.Getenv("LAB_CTL"), append([]string{verb}, hosts...)...)).OK()
}

// Reboot shuts the hosts down cleanly, and waits until they are up again.
func (l *Lab) Reboot(hosts ...string) {
	l.T.Helper()
	const bootID = "cat /proc/sys/kernel/random/boot_id"
	before := map[string]string{}
	for _, host := range hosts {
		before[host] = l.Root(host, bootID).OK()
		l.Root(host, "systemctl reboot") // the connection may end before the answer
	}
	for _, host := range hosts {
		l.Await(host+" to reboot", func() bool {
			now := l.Root(host, bootID)
			return now.Status == 0 && strings.TrimSpace(now.Stdout) != before[host]
		})
	}
	l.Control("wait", hosts...)
}

// Address returns a host's IP address.
func (l *Lab) Address(host string) string {
	number, _ := strconv.Atoi(strings.TrimPrefix(host, "h"))
	return strings.Fields(os.Getenv("LAB_ADDRS"))[number-1]
}
