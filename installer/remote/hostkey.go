package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"
)

// knownHosts is a set of known_hosts files, as they were when first read.
type knownHosts struct {
	*knownhosts.HostKeyDB
	origins map[string]string // from the name of each file that was read to the file it is a copy of
}

// readKnownHosts reads copies of the files without their malformed lines, which ssh skips and the library
// refuses. The copies keep the line numbers.
func readKnownHosts(files []string) (*knownHosts, error) {
	scratch, err := os.MkdirTemp("", "cluster-known-hosts")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	known := &knownHosts{origins: map[string]string{}}
	var copies []string
	for i, file := range files {
		text, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		lines := bytes.Split(text, []byte("\n"))
		for n, line := range lines {
			if _, _, _, _, _, err := ssh.ParseKnownHosts(line); err != nil {
				lines[n] = nil
			}
		}
		name := filepath.Join(scratch, fmt.Sprint(i))
		if err := os.WriteFile(name, bytes.Join(lines, []byte("\n")), 0o600); err != nil {
			return nil, err
		}
		copies, known.origins[name] = append(copies, name), file
	}
	known.HostKeyDB, err = knownhosts.NewDB(copies...)
	return known, err
}

// verifier checks the host key of one connection.
type verifier struct {
	dialer *Dialer
	cfg    *config
	clock  *loginClock
	known  *knownHosts
	entry  string // HOST:PORT to look up, and to record a new key under
	// fallbacks are other entries that may vouch for a key, but not speak against it.
	fallbacks []string

	accepted ssh.PublicKey // the server shows it again whenever it renews the session's keys
	refusal  error
}

func (d *Dialer) newVerifier(cfg *config) (*verifier, error) {
	files := slices.Concat(cfg.userKnownHosts, cfg.globalKnownHosts)
	known, err := d.knownHosts.get(strings.Join(files, "\n"), func() (*knownHosts, error) { return readKnownHosts(files) })
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", strings.Join(files, ", "), err)
	}
	// Like ssh, fall back on an entry without the port. A host that the inventory gives an address may
	// be known by its name.
	entries := []string{cfg.address(), net.JoinHostPort(cfg.hostname, "22")}
	if cfg.hostKeyAlias != "" {
		entries = []string{net.JoinHostPort(cfg.hostKeyAlias, "22")}
	} else if cfg.inventoryName != "" {
		entries = append(entries, net.JoinHostPort(cfg.inventoryName, cfg.port))
	}
	return &verifier{dialer: d, cfg: cfg, known: known, entry: entries[0], fallbacks: entries[1:]}, nil
}

// algorithms makes the server offer a kind of key that is on record, where the library would prefer another.
func (v *verifier) algorithms() []string {
	var preferred []string
	for _, entry := range append([]string{v.entry}, v.fallbacks...) {
		preferred = append(preferred, v.known.HostKeyAlgorithms(entry)...)
	}
	return append(preferred, ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
}

func (v *verifier) verify(_ string, _ net.Addr, key ssh.PublicKey) error {
	if v.accepted != nil && bytes.Equal(v.accepted.Marshal(), key.Marshal()) {
		return nil
	}
	if v.refusal = v.judge(key); v.refusal == nil {
		v.accepted = key
	}
	return v.refusal
}

func (v *verifier) judge(key ssh.PublicKey) error {
	lookUp := func(entry string) error { return v.known.HostKeyCallback()(entry, &net.TCPAddr{}, key) }
	err := lookUp(v.entry)
	if knownhosts.IsHostUnknown(err) {
		if slices.ContainsFunc(v.fallbacks, func(entry string) bool { return lookUp(entry) == nil }) {
			return nil
		}
		return v.trustNew(key)
	}
	if mismatch, ok := errors.AsType[*xknownhosts.KeyError](err); ok {
		file := v.known.origins[mismatch.Want[0].Filename]
		return fmt.Errorf("its host key has changed: it shows %s %s, but %s:%d has another. Someone may be "+
			"intercepting the connection; if the host was reinstalled, forget the old key with: ssh-keygen -f %s -R %s",
			key.Type(), ssh.FingerprintSHA256(key), file, mismatch.Want[0].Line, file, knownhosts.Normalize(v.entry))
	} else if err != nil {
		return fmt.Errorf("its host key is refused by known_hosts: %w", err)
	}
	return nil
}

func (v *verifier) trustNew(key ssh.PublicKey) error {
	defer v.clock.pause()()
	v.dialer.asking.Lock()
	defer v.dialer.asking.Unlock()
	if earlier := v.dialer.newKeys[v.entry]; earlier != nil { // known_hosts was read before it was recorded
		if !bytes.Equal(earlier.Marshal(), key.Marshal()) {
			return errors.New("its host key has changed since it was confirmed a moment ago; someone may be intercepting the connection")
		}
		return nil
	}
	trusted := v.dialer.acceptNew || v.cfg.acceptNewKeys
	if !trusted && v.dialer.prompter != nil && !v.cfg.refuseNewKeys && !v.cfg.batchMode {
		var err error
		if trusted, err = v.dialer.prompter.TrustHostKey(v.cfg.label(), key.Type(), ssh.FingerprintSHA256(key)); err != nil {
			return err
		}
	}
	if !trusted {
		return fmt.Errorf("its host key is not in known_hosts (%s %s); check the fingerprint, then confirm it on a "+
			"terminal or pass --accept-new-host-keys", key.Type(), ssh.FingerprintSHA256(key))
	}
	v.dialer.newKeys[v.entry] = key
	if len(v.cfg.userKnownHosts) == 0 {
		return nil
	}
	if err := v.record(v.cfg.userKnownHosts[0], key); err != nil {
		return fmt.Errorf("record its host key: %w", err)
	}
	return nil
}

func (v *verifier) record(file string, key ssh.PublicKey) error {
	name := knownhosts.Normalize(v.entry)
	if v.cfg.hashKnownHosts {
		name = xknownhosts.HashHostname(name)
	}
	line := name + " " + string(ssh.MarshalAuthorizedKey(key))
	if before, _ := os.ReadFile(file); len(before) > 0 && !bytes.HasSuffix(before, []byte("\n")) {
		line = "\n" + line
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = out.WriteString(line)
	return cmp.Or(err, out.Close())
}
