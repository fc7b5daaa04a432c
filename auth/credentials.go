package auth

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"time"

	"cluster/runtime/paths"
	"cluster/runtime/reread"
)

// Credentials is what a daemon needs to prove who it is and to check others.
type Credentials struct {
	*Verifier
	Identity    Identity
	Certificate tls.Certificate
	Revocations *reread.File[Revocations]

	key       ed25519.PrivateKey
	sharedKey []byte
}

// Load reads a host's credentials from the files that account may read.
func Load(root paths.Root, account Account) (c *Credentials, err error) {
	c = new(Credentials)
	if c.Verifier, err = loadFile(root.CACertificate(), ParseVerifier); err != nil {
		return nil, err
	}
	if err := c.loadHost(root); err != nil {
		return nil, err
	}
	sharedKey := root.SharedKey()
	if account == SlurmAccount {
		sharedKey = root.SharedKeyCopy()
	}
	if c.sharedKey, err = loadFile(sharedKey, func(key []byte) ([]byte, error) { return key, CheckSharedKey(key) }); err != nil {
		return nil, err
	}
	if c.Revocations, err = reread.Open(root.Revocations(), LoadRevocations); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Credentials) loadHost(root paths.Root) error {
	leaf, err := loadFile(root.HostCertificate(), parseCertificate)
	if err != nil {
		return err
	}
	if c.key, err = loadFile(root.HostKey(), parseKey); err != nil {
		return err
	}
	if !c.key.Public().(ed25519.PublicKey).Equal(leaf.PublicKey) {
		return fmt.Errorf("%s is not the certificate of %s", root.HostCertificate(), root.HostKey())
	}
	if c.Identity, err = c.Identify(leaf, time.Now()); err != nil {
		return fmt.Errorf("%s: %w", root.HostCertificate(), err)
	}
	c.Certificate = tls.Certificate{Certificate: [][]byte{leaf.Raw}, PrivateKey: c.key, Leaf: leaf}
	return nil
}

// Side is an end of a connection.
type Side string

// The two ends give different proofs, so that neither can echo the other's.
const (
	Dialer   Side = "dialer"
	Listener Side = "listener"
)

// Proof returns what one side sends to show that it holds the shared key. It is worthless on any other TLS
// session.
func (c *Credentials) Proof(session *tls.ConnectionState, side Side) ([]byte, error) {
	binding, err := session.ExportKeyingMaterial("EXPERIMENTAL cluster shared key", []byte(side), sha256.Size)
	if err != nil {
		return nil, fmt.Errorf("bind the shared key to the TLS session: %w", err)
	}
	return mac(c.sharedKey, binding), nil
}

// Derive returns a secret for one purpose, which only this host knows and which outlives a restart.
func (c *Credentials) Derive(purpose string) [sha256.Size]byte {
	return [sha256.Size]byte(mac(c.key.Seed(), []byte(purpose)))
}

func mac(key, message []byte) []byte {
	hash := hmac.New(sha256.New, key)
	hash.Write(message)
	return hash.Sum(nil)
}
