package transport

import (
	"crypto/hmac"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/quic-go/quic-go"

	"cluster/auth"
)

// The application protocols. A relay has its own, so nothing that a user sends can pass for a daemon's request.
const (
	daemonProtocol = "cluster-daemon/1"
	relayProtocol  = "cluster-relay/1"
)

const proofTimeout = 5 * time.Second

var errSharedKey = errors.New("the two hosts have different shared keys")

// tlsConfig requires a certificate of the cluster from the peer, and hands what it says to accept.
func (e *Endpoint) tlsConfig(accept func(auth.Identity) error, protocols ...string) *tls.Config {
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{e.credentials.Certificate},
		NextProtos:             protocols,
		SessionTicketsDisabled: true,
		// VerifyConnection replaces the check for a DNS name: hosts go by their names in slurm.conf.
		InsecureSkipVerify: true,
		ClientAuth:         tls.RequireAnyClientCert,
		VerifyConnection: func(session tls.ConnectionState) error {
			peer, err := e.credentials.Identify(session.PeerCertificates[0], time.Now())
			if err != nil {
				return err
			}
			return errors.Join(e.checkNotRevoked(peer), accept(peer))
		},
	}
}

// exchangeProofs uses a connection's first stream. The dialer proves first, so the listener shows nothing
// that depends on the shared key to a peer that lacks it.
func (e *Endpoint) exchangeProofs(conn *quic.Conn, stream *quic.Stream, side auth.Side) error {
	session := conn.ConnectionState().TLS
	_ = stream.SetDeadline(time.Now().Add(proofTimeout))
	for _, prover := range []auth.Side{auth.Dialer, auth.Listener} {
		proof, err := e.credentials.Proof(&session, prover)
		if err != nil {
			return err
		}
		if prover == side {
			err = sendProof(stream, proof)
		} else {
			err = expectProof(stream, proof)
		}
		if err != nil {
			return fmt.Errorf("prove the shared key: %w", err)
		}
	}
	return nil
}

func sendProof(stream *quic.Stream, proof []byte) error {
	if _, err := stream.Write(proof); err != nil {
		return err
	}
	return stream.Close()
}

func expectProof(stream *quic.Stream, proof []byte) error {
	received, err := io.ReadAll(io.LimitReader(stream, int64(len(proof))+1))
	if err == nil && !hmac.Equal(received, proof) {
		return errSharedKey
	}
	return err
}
