package remote

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// keyAgent is a running ssh-agent.
type keyAgent struct {
	conn    net.Conn
	signers []ssh.Signer
}

func openAgent(socket string) (*keyAgent, error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil, err
	}
	signers, err := agent.NewClient(conn).Signers()
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &keyAgent{conn, signers}, nil
}

// signers lists the keys to offer. Those named in the configuration come first, since a server allows
// few tries; one that the agent holds needs no passphrase.
func (l *login) signers() ([]ssh.Signer, error) {
	var held, signers []ssh.Signer
	if socket := l.cfg.agentSocket; socket != "" {
		if running, err := l.dialer.agents.get(socket, func() (*keyAgent, error) { return openAgent(socket) }); err == nil {
			held = running.signers
		} else {
			l.notes = append(l.notes, fmt.Sprintf("the key agent does not answer: %v", err))
		}
	}
	var locked []ssh.Signer
	for _, file := range l.cfg.identityFiles {
		signer, err := l.identity(file, held)
		if key, isLocked := signer.(*lockedKey); isLocked {
			locked = append(locked, l.withCertificates(file, &pausingKey{key, l.clock})...)
		} else if err == nil {
			signers = append(signers, l.withCertificates(file, signer)...)
		} else if !errors.Is(err, fs.ErrNotExist) {
			l.notes = append(l.notes, fmt.Sprintf("%s: %v", file, err))
		}
	}
	if !l.cfg.identitiesOnly {
		signers = append(signers, held...)
	}
	var distinct []ssh.Signer
	for _, signer := range append(signers, locked...) {
		if findKey(distinct, signer.PublicKey()) == nil {
			distinct = append(distinct, signer)
		}
	}
	return distinct, nil
}

func (l *login) identity(file string, held []ssh.Signer) (ssh.Signer, error) {
	for _, name := range []string{file + ".pub", file} {
		if public, err := readPublicKey(name); err == nil && findKey(held, public) != nil {
			return findKey(held, public), nil
		}
	}
	defer l.clock.pause()()
	signer, err := l.dialer.keyFiles.get(file, func() (ssh.Signer, error) { return l.dialer.readKey(file) })
	if err != nil {
		return nil, err
	} else if fromAgent := findKey(held, signer.PublicKey()); fromAgent != nil {
		return fromAgent, nil
	} else if _, isLocked := signer.(*lockedKey); isLocked && !l.mayAsk() {
		return nil, errors.New("it needs a passphrase; load it with ssh-add")
	}
	return signer, nil
}

func (l *login) withCertificates(file string, signer ssh.Signer) []ssh.Signer {
	var signers []ssh.Signer
	for _, name := range append([]string{file + "-cert.pub"}, l.cfg.certificateFiles...) {
		public, _ := readPublicKey(name)
		if certificate, ok := public.(*ssh.Certificate); ok {
			if certified, err := ssh.NewCertSigner(certificate, signer); err == nil {
				signers = append(signers, certified)
			}
		}
	}
	return append(signers, signer)
}

func findKey(signers []ssh.Signer, key ssh.PublicKey) ssh.Signer {
	i := slices.IndexFunc(signers, func(s ssh.Signer) bool { return bytes.Equal(s.PublicKey().Marshal(), key.Marshal()) })
	if i < 0 {
		return nil
	}
	return signers[i]
}

func readPublicKey(file string) (ssh.PublicKey, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey(text)
	return key, err
}

func (d *Dialer) readKey(file string) (ssh.Signer, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(text)
	encrypted, ok := errors.AsType[*ssh.PassphraseMissingError](err)
	if !ok {
		return signer, err
	}
	key := &lockedKey{public: encrypted.PublicKey}
	key.unlock = sync.OnceValues(func() (ssh.Signer, error) { return d.decrypt(file, text) })
	if key.public == nil { // the older formats hide the public half too
		if key.public, err = readPublicKey(file + ".pub"); err != nil {
			return key.unlock()
		}
	}
	return key, nil
}

func (d *Dialer) decrypt(file string, text []byte) (ssh.Signer, error) {
	passphrases := &attempts{dialer: d, kind: "key " + file, host: "The key", question: "Passphrase for " + file}
	for {
		passphrase, err := passphrases.next()
		if err != nil {
			return nil, fmt.Errorf("unlock %s: %w", file, err)
		}
		signer, err := ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
		if !errors.Is(err, x509.IncorrectPasswordError) && passphrase != "" {
			return signer, err
		}
	}
}

// lockedKey is an encrypted key, whose passphrase is asked for only once a host has agreed to the key.
type lockedKey struct {
	public ssh.PublicKey
	unlock func() (ssh.Signer, error)
}

func (k *lockedKey) PublicKey() ssh.PublicKey { return k.public }

func (k *lockedKey) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	signer, err := k.unlock()
	if err != nil {
		return nil, err
	}
	return signer.Sign(random, data)
}

// pausingKey is a lockedKey in use by one login.
type pausingKey struct {
	*lockedKey
	clock *loginClock
}

func (k *pausingKey) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	defer k.clock.pause()()
	signer, err := k.unlock()
	if err != nil {
		return nil, err
	}
	if choosy, ok := signer.(ssh.AlgorithmSigner); ok {
		return choosy.SignWithAlgorithm(random, data, algorithm)
	}
	return signer.Sign(random, data)
}
