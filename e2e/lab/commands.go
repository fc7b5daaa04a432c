package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Admin is a user on every host, with sudo and a home that all hosts share.
const Admin = "admin"

// Result is how a command went.
type Result struct {
	Stdout, Stderr string
	Status         int

	t       *testing.T
	command string
}

func (r Result) String() string {
	return fmt.Sprintf("%s\nexit status %d\n%s%s", r.command, r.Status, r.Stdout, r.Stderr)
}

// OK demands success and each of the texts in the output, and returns the trimmed standard output.
func (r Result) OK(texts ...string) string {
	r.t.Helper()
	if r.Status != 0 {
		r.t.Fatalf("it failed: %s", r)
	}
	r.says(texts)
	return strings.TrimSpace(r.Stdout)
}

// Is demands success and exactly this output, apart from how it is spaced.
func (r Result) Is(want string) {
	r.t.Helper()
	if got := strings.Join(strings.Fields(r.OK()), " "); got != want {
		r.t.Fatalf("want %q: %s", want, r)
	}
}

// Fails demands failure and each of the texts in the output.
func (r Result) Fails(texts ...string) {
	r.t.Helper()
	if r.Status == 0 {
		r.t.Fatalf("it should have failed: %s", r)
	}
	r.says(texts)
}

func (r Result) says(texts []string) {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.t.Fatalf("%q is missing: %s", text, r)
		}
	}
}

// Do runs a command on the lab's own machine.
func (l *Lab) Do(command *exec.Cmd) Result {
	l.T.Helper()
	return l.Begin(command)()
}

// Begin starts a command, and returns the function that waits for it.
func (l *Lab) Begin(command *exec.Cmd) (wait func() Result) {
	l.T.Helper()
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Start(); err != nil {
		l.T.Fatal(err)
	}
	return func() Result {
		if err := command.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
			l.T.Fatal(err)
		}
		return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode(), l.T, command.String()}
	}
}

// As runs a shell script on a host, logged in as a user who has the lab's SSH key.
func (l *Lab) As(user, host, script string) Result {
	l.T.Helper()
	// The default key exchange would take most of a test's time.
	return l.Do(exec.Command("ssh", "-F", os.Getenv("LAB_SSH_CONFIG"), "-o", "KexAlgorithms=curve25519-sha256",
		"-o", "ServerAliveInterval=10", user+"@"+host, script))
}

// Root runs a shell script on a host as root.
func (l *Lab) Root(host, script string) Result {
	l.T.Helper()
	return l.As("root", host, script)
}

// Command returns a command of bin/cluster that has not started.
func (l *Lab) Command(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(Repository(l.T), "bin/cluster"), args...)
	command.Dir = l.Dir
	return command
}

// Cluster runs bin/cluster without a terminal.
func (l *Lab) Cluster(args ...string) Result {
	l.T.Helper()
	return l.Do(l.Command(args...))
}

// WriteFile writes a file in Dir, and returns its path.
func (l *Lab) WriteFile(name, text string) string {
	l.T.Helper()
	path := filepath.Join(l.Dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		l.T.Fatal(err)
	}
	return path
}

// ReadFile returns the content of a file, which lies in Dir unless its path is absolute.
func (l *Lab) ReadFile(name string) string {
	l.T.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(l.Dir, name)
	}
	text, err := os.ReadFile(name)
	if err != nil {
		l.T.Fatal(err)
	}
	return string(text)
}

// Inventory returns an inventory that logs in as user, with h1 as the controller and the hosts of a list
// such as h[2-4] as compute nodes. More sections may be appended.
func (l *Lab) Inventory(user, compute string) string {
	return fmt.Sprintf(`name: lab
ssh:
  user: %s
  key: %s
  known_hosts: %s
hosts:
  - name: h1
    roles: [controller, dbd, login]
  - name: %s
    roles: [compute]
`, user, os.Getenv("LAB_SSH_KEY"), os.Getenv("LAB_KNOWN_HOSTS"), compute)
}

// Install writes cluster.yaml with h1 as the controller, all other hosts as compute nodes and any further
// sections, and runs cluster init.
func (l *Lab) Install(sections string) {
	l.T.Helper()
	l.WriteFile("cluster.yaml", l.Inventory("root", fmt.Sprintf("h[2-%d]", len(l.Hosts)))+sections)
	l.Cluster("init", "--yes").OK()
}
