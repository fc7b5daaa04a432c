package remote

import (
	"crypto/ed25519"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"
)

func TestReadConfig(t *testing.T) {
	cfg := &config{agentSocket: "/from/environment"}
	cfg.read("user none\nhostname 192.0.2.1\nport 2222\nproxycommand none\nproxyjump a,b\nidentityfile ~/.ssh/%r at %h\nidentityfile two\n" +
		"identityagent none\nuserknownhostsfile /one /two\nstricthostkeychecking accept-new\nconnecttimeout 3\nhashknownhosts yes\n")
	cfg.home = "/home/me"
	if cfg.address() != "192.0.2.1:2222" || cfg.proxyCommand != "" || cfg.proxyJump != "a,b" || cfg.agentSocket != "" ||
		!cfg.acceptNewKeys || !cfg.hashKnownHosts || cfg.connectTimeout != 3*time.Second || len(cfg.identityFiles) != 2 ||
		!slices.Equal(cfg.userKnownHosts, []string{"/one", "/two"}) || cfg.expandPath(cfg.identityFiles[0]) != "/home/me/.ssh/none at 192.0.2.1" {
		t.Errorf("got %+v", cfg)
	}
}

func newKey(t *testing.T) ssh.PublicKey {
	public, _, _ := ed25519.GenerateKey(nil)
	key, err := ssh.NewPublicKey(public)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestHostKeys(t *testing.T) {
	key, other := newKey(t), newKey(t)
	line := func(name string, key ssh.PublicKey) string { return knownhosts.Line([]string{name}, key) + "\n" }
	const entry = "[192.0.2.1]:2222"
	for _, test := range []struct {
		known     string
		acceptNew bool
		refusal   string
	}{
		{known: line(entry, key)},
		{known: "no entry\r\n" + strings.ReplaceAll(line(entry, key), "\n", "\r\n")},
		{known: xknownhosts.HashHostname(entry) + " " + string(ssh.MarshalAuthorizedKey(key))},
		{known: line("192.0.2.1", key)},
		{known: line("[head]:2222", key)},
		{known: "", acceptNew: true},
		{known: line("192.0.2.1", other), refusal: "not in known_hosts"},
		{known: "no entry\n" + line(entry, other) + line("[head]:2222", key), acceptNew: true, refusal: "known_hosts:2 has another"},
		{known: line(entry, key) + "@revoked " + line("*", key), acceptNew: true, refusal: "refused by known_hosts"},
	} {
		file := filepath.Join(t.TempDir(), "known_hosts")
		if err := os.WriteFile(file, []byte(test.known), 0o600); err != nil {
			t.Fatal(err)
		}
		verify := func(acceptNew bool) error {
			cfg := &config{inventoryName: "head", hostname: "192.0.2.1", port: "2222", userKnownHosts: []string{file}}
			v, err := NewDialer(nil, acceptNew).newVerifier(cfg)
			if err != nil {
				t.Fatal(err)
			}
			v.clock = &loginClock{timer: time.NewTimer(time.Hour)}
			return v.verify("", nil, key)
		}
		err := verify(test.acceptNew)
		if err == nil {
			err = verify(false) // an accepted key has been recorded
		}
		if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("with %q: got %v, want %q", test.known, err, test.refusal)
		}
	}
}

func TestNewKeyIsRecordedOnce(t *testing.T) {
	dialer, key, file := NewDialer(nil, true), newKey(t), filepath.Join(t.TempDir(), "known_hosts")
	for i, shown := range []ssh.PublicKey{key, key, newKey(t)} {
		v, _ := dialer.newVerifier(&config{hostname: "h1", port: "22", userKnownHosts: []string{file}})
		v.clock = &loginClock{timer: time.NewTimer(time.Hour)}
		if err := v.verify("", nil, shown); (err == nil) != (i < 2) {
			t.Errorf("connection %d: %v", i, err)
		}
	}
	if text, _ := os.ReadFile(file); string(text) != knownhosts.Line([]string{"h1"}, key)+"\n" {
		t.Errorf("known_hosts has %q", text)
	}
}

// typist gives its answers in turn.
type typist struct{ answers []string }

func (*typist) TrustHostKey(_, _, _ string) (bool, error) { return false, nil }

func (t *typist) Secret(string) (answer string, _ error) {
	answer, t.answers = t.answers[0], t.answers[1:]
	return answer, nil
}

func TestPasswordIsAskedOnceForAllHosts(t *testing.T) {
	person := &typist{[]string{"wrong", "right", "never asked for"}}
	dialer := NewDialer(person, false)
	var hosts sync.WaitGroup
	for range 32 {
		hosts.Go(func() {
			passwords := &attempts{dialer: dialer, kind: "sudo"}
			for {
				if password, err := passwords.next(); err != nil {
					t.Error(err)
					return
				} else if password == "right" {
					return
				}
			}
		})
	}
	hosts.Wait()
	if len(person.answers) != 1 {
		t.Errorf("%d questions were asked", 3-len(person.answers))
	}
}

func FuzzQuote(f *testing.F) {
	f.Add(`it's "$(exit)" \ ` + "`exit`\n*")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\x00", "")
		if out, err := exec.Command("/bin/sh", "-c", "printf %s "+quote(text)).Output(); err != nil || string(out) != text {
			t.Errorf("%q comes out as %q (%v)", text, out, err)
		}
	})
}
