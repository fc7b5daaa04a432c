//go:build e2e

// Package vagrant tests the whole product on the virtual machines of the Vagrantfile.
package vagrant

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// site is a copy of this folder, so that a cluster that someone has brought up here is left alone.
type site struct {
	*testing.T
	folder  string
	cluster string
}

func newSite(t *testing.T) site {
	cluster, err := filepath.Abs("../bin/cluster")
	if err != nil {
		t.Fatal(err)
	}
	s := site{t, t.TempDir(), cluster}
	for _, name := range []string{"Vagrantfile", "inventory"} {
		text, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(s.folder, name), text, 0o755)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func (s site) try(ctx context.Context, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, name, args...)
	command.Dir = s.folder
	out, err := command.CombinedOutput()
	s.Logf("$ %s %s\n%s", filepath.Base(name), strings.Join(args, " "), out)
	return strings.TrimSpace(string(out)), err
}

func (s site) run(name string, args ...string) string {
	s.Helper()
	out, err := s.try(s.Context(), name, args...)
	if err != nil {
		s.Fatalf("%s: %v", name, err)
	}
	return out
}

// as runs a script in a user's home on a machine.
func (s site) as(user, machine, script string) string {
	s.Helper()
	return s.run("ssh", "-F", "ssh_config", machine, fmt.Sprintf("sudo su - %s <<'END'\nset -e\n%s\nEND", user, script))
}

func (s site) expect(got, want string) {
	s.Helper()
	if got = strings.Join(strings.Fields(got), " "); got != want {
		s.Fatalf("got %q, want %q", got, want)
	}
}

func TestVagrantfile(t *testing.T) {
	s := newSite(t)
	for _, flavor := range []string{"debian", "rocky", "mixed"} {
		s.run("env", "CLUSTER_FLAVOR="+flavor, "vagrant", "validate", "--ignore-provider")
	}
	if out, err := s.try(t.Context(), "env", "CLUSTER_FLAVOR=other", "vagrant", "validate", "--ignore-provider"); err == nil || !strings.Contains(out, "CLUSTER_FLAVOR") {
		t.Error("an unknown flavor was not refused by name")
	}
}

func TestCluster(t *testing.T) {
	t.Setenv("CLUSTER_NODES", "2")
	s := newSite(t)
	t.Cleanup(func() {
		if t.Failed() {
			_, _ = s.try(context.Background(), s.cluster, "logs")
		}
		if _, err := s.try(context.Background(), "vagrant", "destroy", "--force"); err != nil {
			t.Errorf("the machines may still be there: %v", err)
		}
	})
	s.run("vagrant", "up", "--no-tty")
	s.run("sh", "-ec", "./inventory head node1 >cluster.yaml")
	s.run(s.cluster, "init", "--yes")

	// Root has no way into a private folder on the shared /home, so the output must be opened as the job's owner.
	s.as("alice", "head", "mkdir -m 700 private; cd private; sbatch --wait -o one.out --wrap 'srun hostname; findmnt -no FSTYPE /home'")
	s.expect(s.as("alice", "head", "cat private/one.out"), "node1 nfs4")
	s.expect(s.as("root", "node1", "cat /home/alice/private/one.out 2>/dev/null || echo squashed"), "squashed")

	address := strings.Fields(s.run("sh", "-ec", "./inventory node2 | grep address:"))[1]
	s.run(s.cluster, "add-node", "node2", "--address", address, "--yes")
	s.as("alice", "head", "cd private; sbatch --wait -N2 -J both -o two.out --wrap 'srun hostname | sort'")
	s.expect(s.as("alice", "head", "cat private/two.out; sacct -Xn --name both -o state"), "node1 node2 COMPLETED")

	s.checkConfinement("node2")

	s.run(s.cluster, "drain", "node1", "--reason", "test", "--wait")
	s.expect(s.as("alice", "head", "sinfo -h -n node1 -o %T; srun --quiet hostname"), "drained node2")
	s.run(s.cluster, "resume", "node1")
	s.expect(s.as("alice", "head", "srun --quiet -w node1 hostname"), "node1")

	// A node that boots before the NFS server must let its administrator in, wait for the server, and then return by itself.
	for _, step := range []string{"halt node1", "halt head", "up --no-tty node1", "up --no-tty head"} {
		s.run("vagrant", strings.Fields(step)...)
	}
	s.run("./inventory")
	s.expect(s.as("alice", "head", "srun --quiet -w node1 findmnt -no FSTYPE /home"), "nfs4")
}

// checkConfinement needs cgroup v2 with its controllers, which hosts in containers may lack.
func (s site) checkConfinement(node string) {
	s.expect(s.as("alice", "head", "sbatch --wait -w "+node+" -J greedy --mem 50M -o /dev/null "+
		"--wrap 'head -c 300M /dev/zero | tail' >/dev/null || true; sacct -Xn --name greedy -o state%20"), "OUT_OF_MEMORY")
	s.expect(s.as("alice", "head", "srun --quiet -w "+node+" -c1 sh -c 'nproc; taskset 3 nproc' </dev/null"), "1 1")
	s.as("alice", "head", "srun --quiet -w "+node+" sh -c '(setsid sleep 12345 >/dev/null 2>&1 &)' </dev/null")
	s.expect(s.as("root", node, "ps -u alice -o args= | grep sleep || echo none"), "none")
	if strings.Contains(s.run(s.cluster, "status"), "not enforced") {
		s.Error("some limit is not enforced")
	}
}
