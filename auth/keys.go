package auth

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
)

// The types of the PEM blocks.
const (
	keyBlock         = "PRIVATE KEY"
	certificateBlock = "CERTIFICATE"
	requestBlock     = "CERTIFICATE REQUEST"
)

// MUNGE's bounds on the size of a key, and the size that its own tool makes.
const (
	minSharedKeyBytes = 32
	maxSharedKeyBytes = 1024
	sharedKeyBytes    = 128
)

// NewSharedKey makes the key that all hosts of a cluster hold. It is a valid MUNGE key.
func NewSharedKey() []byte {
	key := make([]byte, sharedKeyBytes)
	rand.Read(key)
	return key
}

// CheckSharedKey tells whether key can serve as the shared key.
func CheckSharedKey(key []byte) error {
	if len(key) < minSharedKeyBytes || len(key) > maxSharedKeyBytes {
		return fmt.Errorf("a shared key has %d to %d bytes, not %d", minSharedKeyBytes, maxSharedKeyBytes, len(key))
	}
	return nil
}

// NewKey makes a private key, in PEM.
func NewKey() ([]byte, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, fmt.Errorf("make a key: %w", err)
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, fmt.Errorf("encode a key: %w", err)
	}
	return encodePEM(keyBlock, der), nil
}

// NewRequest returns the certificate request for a key, in PEM. It names nothing, because the authority
// decides the host and roles, and it is the same every time.
func NewRequest(keyPEM []byte) ([]byte, error) {
	key, err := parseKey(keyPEM)
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key)
	if err != nil {
		return nil, fmt.Errorf("make a certificate request: %w", err)
	}
	return encodePEM(requestBlock, der), nil
}

func encodePEM(blockType string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der})
}

func parsePEM[T any](text []byte, blockType string, parse func([]byte) (T, error)) (parsed T, err error) {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != blockType {
		return parsed, fmt.Errorf("not a PEM block of type %s", blockType)
	}
	return parse(block.Bytes)
}

func parseKey(keyPEM []byte) (ed25519.PrivateKey, error) {
	parsed, err := parsePEM(keyPEM, keyBlock, x509.ParsePKCS8PrivateKey)
	if err != nil {
		return nil, err
	}
	key, ok := parsed.(ed25519.PrivateKey)
	if !ok {
		return nil, errors.New("not an Ed25519 key")
	}
	return key, nil
}

func parseCertificate(certificatePEM []byte) (*x509.Certificate, error) {
	certificate, err := parsePEM(certificatePEM, certificateBlock, x509.ParseCertificate)
	if err != nil {
		return nil, err
	}
	if certificate.PublicKeyAlgorithm != x509.Ed25519 {
		return nil, errors.New("not a certificate for an Ed25519 key")
	}
	return certificate, nil
}

// parseRequest returns the public key whose possession the request proves.
func parseRequest(requestPEM []byte) (ed25519.PublicKey, error) {
	request, err := parsePEM(requestPEM, requestBlock, x509.ParseCertificateRequest)
	if err == nil {
		err = request.CheckSignature()
	}
	if err != nil {
		return nil, fmt.Errorf("read the certificate request: %w", err)
	}
	key, ok := request.PublicKey.(ed25519.PublicKey)
	if !ok {
		return nil, errors.New("the certificate request is not for an Ed25519 key")
	}
	return key, nil
}
