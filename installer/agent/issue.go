package agent

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"time"

	"cluster/auth"
	"cluster/runtime/paths"
)

func readRecord(context.Context, None) ([]byte, error) {
	text, err := os.ReadFile(RecordPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// issue signs certificates where the authority's key is. New secrets exist only in memory until Configure
// writes them, so a plan that is not applied leaves no trace.
func (s *server) issue(_ context.Context, request IssueRequest) (*Issued, error) {
	now := time.Now()
	secrets, err := loadSecrets(request.Cluster, now)
	if err != nil {
		return nil, err
	}
	s.host.Held[HeldCAKey] = secrets.Authority.KeyPEM()
	issued := &Issued{
		CACertificate: secrets.Authority.CertificatePEM(), SharedKey: secrets.SharedKey,
		Revoked: auth.Revocations{}, Certificates: map[string][]byte{},
	}
	maps.Copy(issued.Revoked, request.Revoked)
	for _, host := range request.Revoke {
		issued.Revoked.Add(host, now)
	}
	for _, host := range request.Hosts {
		identity, err := secrets.Authority.IdentifyPEM(host.Certificate, host.Request, now)
		if err == nil && identity.Host == host.Name && identity.Roles == host.Roles && !issued.Revoked.Covers(identity) {
			issued.Certificates[host.Name] = host.Certificate
		} else if issued.Certificates[host.Name], err = secrets.Authority.Sign(host.Request, host.Name, host.Roles, now); err != nil {
			return nil, err
		}
	}
	return issued, nil
}

// loadSecrets makes anew what the controller lacks or what is damaged. It reads the copy of the shared key,
// since the file in MUNGE's place may be another installation's.
func loadSecrets(cluster string, now time.Time) (*auth.Secrets, error) {
	secrets, err := auth.NewSecrets(cluster, now)
	if err != nil {
		return nil, err
	}
	if authority, err := auth.LoadAuthority(paths.Installed); err == nil {
		secrets.Authority = authority
	}
	if key, _ := os.ReadFile(paths.Installed.SharedKeyCopy()); auth.CheckSharedKey(key) == nil {
		secrets.SharedKey = key
	}
	return secrets, nil
}
