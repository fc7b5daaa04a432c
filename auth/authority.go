package auth

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"os"
	"time"

	"cluster/runtime/paths"
)

const (
	year              = 365 * 24 * time.Hour
	authorityLifetime = 30 * year
	hostLifetime      = 10 * year
	// backdating lets a host whose clock is behind accept a new certificate.
	backdating = 30 * 24 * time.Hour
)

// Verifier checks what the cluster's authority has signed. It holds no secret.
type Verifier struct {
	certificate *x509.Certificate
	pool        *x509.CertPool
}

// ParseVerifier reads the authority's certificate.
func ParseVerifier(certificatePEM []byte) (*Verifier, error) {
	certificate, err := parseCertificate(certificatePEM)
	if err != nil {
		return nil, err
	}
	v := &Verifier{certificate: certificate, pool: x509.NewCertPool()}
	v.pool.AddCert(certificate)
	return v, nil
}

// CertificatePEM returns the authority's certificate.
func (v *Verifier) CertificatePEM() []byte { return encodePEM(certificateBlock, v.certificate.Raw) }

// Identify returns what a host's certificate says, if the authority signed it and it is valid at now.
func (v *Verifier) Identify(certificate *x509.Certificate, now time.Time) (Identity, error) {
	if _, err := certificate.Verify(x509.VerifyOptions{Roots: v.pool, CurrentTime: now}); err != nil {
		return Identity{}, fmt.Errorf("the certificate of %q is not valid in this cluster: %w", certificate.Subject.CommonName, err)
	}
	return IdentityOf(certificate), nil
}

// IdentifyPEM is Identify for a certificate that must also be for the key behind a request. With it an
// installer learns whether a host needs a new certificate.
func (v *Verifier) IdentifyPEM(certificatePEM, requestPEM []byte, now time.Time) (Identity, error) {
	certificate, err := parseCertificate(certificatePEM)
	if err != nil {
		return Identity{}, err
	}
	key, err := parseRequest(requestPEM)
	if err != nil {
		return Identity{}, err
	}
	if !key.Equal(certificate.PublicKey) {
		return Identity{}, errors.New("the certificate is for another key")
	}
	return v.Identify(certificate, now)
}

// Authority signs hosts' certificates and step grants.
type Authority struct {
	*Verifier
	key    ed25519.PrivateKey
	keyPEM []byte
}

// NewAuthority makes the authority of a new cluster.
func NewAuthority(cluster string, now time.Time) (*Authority, error) {
	keyPEM, err := NewKey()
	if err != nil {
		return nil, err
	}
	key, err := parseKey(keyPEM)
	if err != nil {
		return nil, err
	}
	template := newTemplate(pkix.Name{Organization: []string{cluster}, CommonName: "cluster authority"}, now, authorityLifetime)
	template.KeyUsage |= x509.KeyUsageCertSign
	template.IsCA, template.MaxPathLenZero = true, true
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("make the authority's certificate: %w", err)
	}
	return ParseAuthority(encodePEM(certificateBlock, der), keyPEM)
}

// ParseAuthority reads what CertificatePEM and KeyPEM returned.
func ParseAuthority(certificatePEM, keyPEM []byte) (*Authority, error) {
	verifier, err := ParseVerifier(certificatePEM)
	if err != nil {
		return nil, fmt.Errorf("read the authority's certificate: %w", err)
	}
	key, err := parseKey(keyPEM)
	if err != nil {
		return nil, fmt.Errorf("read the authority's key: %w", err)
	}
	if !key.Public().(ed25519.PublicKey).Equal(verifier.certificate.PublicKey) {
		return nil, errors.New("the authority's key and certificate do not belong together")
	}
	return &Authority{Verifier: verifier, key: key, keyPEM: keyPEM}, nil
}

// LoadAuthority reads the authority from a controller's files.
func LoadAuthority(root paths.Root) (*Authority, error) {
	certificatePEM, err := os.ReadFile(root.CACertificate())
	if err != nil {
		return nil, err
	}
	keyPEM, err := os.ReadFile(root.CAKey())
	if err != nil {
		return nil, err
	}
	return ParseAuthority(certificatePEM, keyPEM)
}

// KeyPEM returns the authority's private key.
func (a *Authority) KeyPEM() []byte { return a.keyPEM }

// Sign returns a certificate, in PEM, that gives the key behind a request a host's name and roles.
func (a *Authority) Sign(requestPEM []byte, host string, roles Roles, now time.Time) ([]byte, error) {
	if host == "" || roles == 0 {
		return nil, errors.New("a certificate needs a host name and a role")
	}
	key, err := parseRequest(requestPEM)
	if err != nil {
		return nil, err
	}
	subject := pkix.Name{Organization: a.certificate.Subject.Organization, OrganizationalUnit: roles.Names(), CommonName: host}
	template := newTemplate(subject, now, hostLifetime)
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, key, a.key)
	if err != nil {
		return nil, fmt.Errorf("sign the certificate of %s: %w", host, err)
	}
	return encodePEM(certificateBlock, der), nil
}

func newTemplate(subject pkix.Name, now time.Time, lifetime time.Duration) *x509.Certificate {
	var serial [8 + serialRandomBits/8]byte
	binary.BigEndian.PutUint64(serial[:], uint64(now.UnixNano()))
	rand.Read(serial[8:])
	return &x509.Certificate{
		SerialNumber:          new(big.Int).SetBytes(serial[:]),
		Subject:               subject,
		NotBefore:             now.Add(-backdating),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
	}
}
