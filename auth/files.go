package auth

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"cluster/runtime/paths"
)

// Account is the name of a system user, and of its group.
type Account string

// The accounts that the daemons run as.
const (
	RootAccount  Account = "root"  // the node daemon
	SlurmAccount Account = "slurm" // the controller and dbd
	MungeAccount Account = "munge" // the relay
)

// Content tells what belongs in a File.
type Content uint8

// The contents of a host's files.
const (
	Folder Content = iota
	CACertificate
	CAKey
	HostCertificate
	HostKey // made on the host by EnsureHostKey, and never copied
	SharedKey
	RevocationList
)

// File is a file or folder of credentials.
type File struct {
	Path    string
	Content Content
	Owner   Account
	Group   Account
	Mode    fs.FileMode // only the permission bits
}

// Files lists the credentials of a host with these roles, each folder before what is in it.
func Files(root paths.Root, roles Roles) []File {
	files := []File{
		{filepath.Dir(root.CACertificate()), Folder, RootAccount, RootAccount, 0o755},
		{root.CACertificate(), CACertificate, RootAccount, RootAccount, 0o644},
		{root.HostCertificate(), HostCertificate, RootAccount, RootAccount, 0o644},
		{root.Revocations(), RevocationList, RootAccount, RootAccount, 0o644},
		{filepath.Dir(root.SharedKey()), Folder, MungeAccount, MungeAccount, 0o700},
		{root.SharedKey(), SharedKey, MungeAccount, MungeAccount, 0o400},
	}
	if !roles.Has(Controller | Dbd) {
		return append(files, File{root.HostKey(), HostKey, MungeAccount, MungeAccount, 0o400})
	}
	files = append(files,
		File{root.HostKey(), HostKey, MungeAccount, SlurmAccount, 0o440},
		File{root.SharedKeyCopy(), SharedKey, SlurmAccount, SlurmAccount, 0o400})
	if roles.Has(Controller) {
		files = append(files,
			File{filepath.Dir(root.CAKey()), Folder, SlurmAccount, SlurmAccount, 0o700},
			File{root.CAKey(), CAKey, SlurmAccount, SlurmAccount, 0o400})
	}
	return files
}

// EnsureHostKey makes the host's key unless it has one, and returns the certificate request for it. A new
// key is readable only by the caller.
func EnsureHostKey(root paths.Root) (requestPEM []byte, err error) {
	requestPEM, err = loadFile(root.HostKey(), NewRequest)
	if !errors.Is(err, fs.ErrNotExist) {
		return requestPEM, err
	}
	keyPEM, err := NewKey()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(root.HostKey()), 0o755); err != nil {
		return nil, err
	}
	if err := renameio.WriteFile(root.HostKey(), keyPEM, 0o400); err != nil {
		return nil, fmt.Errorf("write the host's key: %w", err)
	}
	return NewRequest(keyPEM)
}

// Secrets is what the hosts of a cluster have in common.
type Secrets struct {
	Authority   *Authority
	SharedKey   []byte
	Revocations Revocations
}

// NewSecrets makes the secrets of a new cluster.
func NewSecrets(cluster string, now time.Time) (*Secrets, error) {
	authority, err := NewAuthority(cluster, now)
	if err != nil {
		return nil, err
	}
	return &Secrets{Authority: authority, SharedKey: NewSharedKey(), Revocations: Revocations{}}, nil
}

// Bytes returns a content that is the same on every host that has it, and nil for any other.
func (s *Secrets) Bytes(content Content) []byte {
	switch content {
	case CACertificate:
		return s.Authority.CertificatePEM()
	case CAKey:
		return s.Authority.KeyPEM()
	case SharedKey:
		return s.SharedKey
	case RevocationList:
		return s.Revocations.Format()
	}
	return nil
}

// Provision writes new credentials for a host whose daemons all run as the caller, as those of a local
// cluster do. So the files belong to the caller, and their group gets no more than others do. They are not
// synced: a local cluster makes them again at every start.
func (s *Secrets) Provision(root paths.Root, host string, roles Roles) error {
	keyPEM, err := NewKey()
	if err != nil {
		return err
	}
	requestPEM, err := NewRequest(keyPEM)
	if err != nil {
		return err
	}
	certificatePEM, err := s.Authority.Sign(requestPEM, host, roles, time.Now())
	if err != nil {
		return err
	}
	for _, file := range Files(root, roles) {
		content := s.Bytes(file.Content)
		switch file.Content {
		case HostKey:
			content = keyPEM
		case HostCertificate:
			content = certificatePEM
		}
		if err := writeOwn(file, content); err != nil {
			return fmt.Errorf("write the credentials of %s: %w", host, err)
		}
	}
	return nil
}

func writeOwn(file File, content []byte) error {
	mode := file.Mode&0o707 | file.Mode&0o007<<3
	if file.Content == Folder {
		if err := os.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
			return err
		}
		return os.MkdirAll(file.Path, mode)
	}
	if err := os.Remove(file.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(file.Path, content, mode)
}
