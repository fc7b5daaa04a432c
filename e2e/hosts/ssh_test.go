//go:build e2e

package hosts

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"cluster/e2e/lab"
)

func forgetHostKey(l *lab.Lab, host string) {
	l.T.Helper()
	l.Do(exec.Command("ssh-keygen", "-f", os.Getenv("LAB_KNOWN_HOSTS"), "-R", host)).OK()
}

// useSSHConfig writes an inventory that leaves all of SSH to an ssh_config.
func useSSHConfig(l *lab.Lab, config string) {
	l.T.Helper()
	path := l.WriteFile("ssh_config", config+"\nHost *\nUserKnownHostsFile "+filepath.Join(l.Dir, "known_hosts")+"\n")
	l.WriteFile("cluster.yaml", fmt.Sprintf("name: lab\nssh:\n  config: %s\nhosts:\n"+
		"  - {name: h1, roles: [controller]}\n  - {name: 'h[2-3]', roles: [compute]}\n", path))
}

// exchange is a question that a command must ask, and the answer to type.
type exchange struct{ question, answer string }

// converse runs a command on a terminal. It must ask these questions and, since it would hang, no other.
func converse(l *lab.Lab, command *exec.Cmd, exchanges ...exchange) (transcript string, status int) {
	l.T.Helper()
	terminal, err := pty.Start(command)
	if err != nil {
		l.T.Fatal(err)
	}
	defer terminal.Close()
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
	chunk := make([]byte, 4096)
	for answered := 0; ; {
		n, err := terminal.Read(chunk)
		if transcript += string(chunk[:n]); err != nil {
			break
		}
		if len(exchanges) > 0 && strings.Contains(transcript[answered:], exchanges[0].question) {
			_, _ = io.WriteString(terminal, exchanges[0].answer)
			answered, exchanges = len(transcript), exchanges[1:]
		}
	}
	_ = command.Wait()
	if len(exchanges) > 0 {
		l.T.Fatalf("it did not ask %q:\n%s", exchanges[0].question, transcript)
	}
	return transcript, command.ProcessState.ExitCode()
}

// reachesAll demands that a dry run, which logs in to every host and runs the agent there, succeeds.
func reachesAll(l *lab.Lab, exchanges ...exchange) string {
	l.T.Helper()
	transcript, status := converse(l, l.Command("apply", "--dry-run"), exchanges...)
	if status != 0 || !strings.Contains(transcript, "On h[1-3]:") {
		l.T.Fatalf("exit status %d:\n%s", status, transcript)
	}
	return transcript
}

func TestSSH(t *testing.T) {
	lab.Run(t, lab.Options{Hosts: 3}, func(l *lab.Lab) {
		key := os.Getenv("LAB_SSH_KEY")
		asRoot := "Host *\nUser root\nIdentityFile " + key
		known := l.WriteFile("known_hosts", "a line that is no entry\n"+l.ReadFile(os.Getenv("LAB_KNOWN_HOSTS")))
		locked := l.WriteFile("locked", l.ReadFile(key))
		l.Do(exec.Command("ssh-keygen", "-p", "-a", "1", "-P", "", "-N", "open sesame", "-f", locked)).OK()

		l.Step("an unknown key is shown, confirmed and recorded hashed", func(l *lab.Lab) { confirmHostKey(l, asRoot, known) })
		l.Step("an encrypted key is unlocked once", func(l *lab.Lab) {
			useSSHConfig(l, "User root\nIdentityFile "+locked)
			l.Cluster("apply", "--dry-run").Fails("h[1-3]", "ssh-add")
			reachesAll(l, exchange{"Passphrase for " + locked, "wrong\r"}, exchange{"refused that", "open sesame\r"})
		})
		l.Step("an agent holds the key", func(l *lab.Lab) {
			startKeyAgent(l, key)
			useSSHConfig(l, "User root")
			reachesAll(l)
			useSSHConfig(l, "User root\nIdentitiesOnly yes\nIdentityFile "+locked)
			reachesAll(l)
		})
		l.Step("passwords for SSH and sudo are asked once", usePasswords)
		l.Step("jump hosts, another port and no SFTP", func(l *lab.Lab) {
			l.Root("h3", `sed -i '/^Subsystem/d' /etc/ssh/sshd_config && echo 'Port 2222' >>/etc/ssh/sshd_config && systemctl restart ssh
				nft add table inet t '{ chain in { type filter hook input priority 0; ip saddr != `+l.Address("h2")+` tcp dport 2222 reject; }; }'`).OK()
			useSSHConfig(l, "Host h3\nPort 2222\n"+asRoot)
			l.Cluster("apply", "--dry-run").Fails("h3: unreachable")
			useSSHConfig(l, "Host h3\nPort 2222\nProxyJump h1,root@h2:22\nHost h2\nProxyJump h1\n"+asRoot)
			reachesAll(l)
			useSSHConfig(l, "Host h3\nPort 2222\nProxyCommand ssh -F "+os.Getenv("LAB_SSH_CONFIG")+" -W %h:%p h2\n"+asRoot)
			l.Cluster("init", "--yes").OK("test job has run on h[2-3]")
		})
	})
}

func confirmHostKey(l *lab.Lab, config, known string) {
	fingerprint := strings.Fields(l.Root("h2", "ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub").OK())[1]
	var others string
	for line := range strings.Lines(l.ReadFile(known)) {
		if !strings.HasPrefix(line, "h2,") {
			others += line
		}
	}
	l.WriteFile("known_hosts", others)
	useSSHConfig(l, config+"\nHashKnownHosts yes")
	for _, answer := range []string{"n\r", "\x03"} {
		transcript, status := converse(l, l.Command("apply", "--yes"), exchange{"Trust it?", answer})
		if status == 0 || !strings.Contains(transcript, fingerprint) || l.ReadFile(known) != others {
			l.T.Fatalf("after %q: exit status %d:\n%s", answer, status, transcript)
		}
	}
	reachesAll(l, exchange{"Trust it?", "yes\r"})
	if added := strings.TrimPrefix(l.ReadFile(known), others); !strings.HasPrefix(added, "|1|") {
		l.T.Errorf("known_hosts has gained %q", added)
	}
	l.Do(exec.Command("ssh", "-F", filepath.Join(l.Dir, "ssh_config"), "-o", "BatchMode=yes", "h2", "hostname")).Is("h2")
	reachesAll(l)
}

func startKeyAgent(l *lab.Lab, key string) {
	socket := filepath.Join(os.Getenv("LAB_DIR"), "agent")
	agent := exec.Command("ssh-agent", "-D", "-a", socket)
	wait := l.Begin(agent)
	l.T.Cleanup(func() {
		_ = agent.Process.Signal(os.Interrupt)
		wait()
	})
	l.Await("the key agent", func() bool {
		conn, err := net.Dial("unix", socket)
		return err == nil && conn.Close() == nil
	})
	l.T.Setenv("SSH_AUTH_SOCK", socket)
	l.Do(exec.Command("ssh-add", key)).OK()
}

func usePasswords(l *lab.Lab) {
	const password = `it's "$ecret"`
	for _, host := range l.Hosts {
		l.Root(host, "useradd -s /bin/sh -d / typist && echo 'typist ALL=(ALL) ALL' >/etc/sudoers.d/typist && chpasswd <<'END'\ntypist:"+password+"\nEND").OK()
	}
	l.Root("h3", `printf 'PasswordAuthentication no\nKbdInteractiveAuthentication yes\n' >/etc/ssh/sshd_config.d/pam.conf && systemctl restart ssh`).OK()
	useSSHConfig(l, "User typist\nPubkeyAuthentication no")
	l.Cluster("apply", "--dry-run").Fails("login as typist was refused", "without a terminal")
	transcript := reachesAll(l, exchange{"SSH password for typist", password + "\r"},
		exchange{"sudo password for typist", "wrong\r"}, exchange{"refused that", password + "\r"})
	if strings.Contains(transcript, password) {
		l.T.Errorf("the password was shown:\n%s", transcript)
	}
}

// copyPrograms puts bin/ where every host sees it, and returns that folder.
func copyPrograms(l *lab.Lab) string {
	l.T.Helper()
	programs, _ := filepath.Glob(filepath.Join(lab.Repository(l.T), "bin/cluster*"))
	l.Do(exec.Command("install", append([]string{"-Dt", filepath.Join(os.Getenv("LAB_HOME"), "programs")}, programs...)...)).OK()
	return "/home/programs"
}

func TestOnlyHostWithoutSSH(t *testing.T) {
	lab.Run(t, lab.Options{Hosts: 1, Suites: "trixie"}, func(l *lab.Lab) {
		cluster := copyPrograms(l) + "/cluster"
		l.As(lab.Admin, "h1", `set -e
			printf 'name: solo\nhosts:\n  - name: h1\n    roles: [controller, login, compute]\n' >cluster.yaml
			sudo systemctl stop ssh.service
			sudo rm /usr/bin/ssh
			`+cluster+` init --yes
			echo "job: $(srun id -un)"
			cluster apply
			sudo cluster reset --yes
			test ! -e /usr/local/lib/cluster`).OK("test job has run on h1", "job: admin", "Nothing to change.")
	})
}
