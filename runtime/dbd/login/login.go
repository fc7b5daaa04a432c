// Package login is the file that tells dbd how to reach MariaDB. It holds the password, so that slurm.conf
// and command lines need not.
package login

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

// Login names a database and an account in it.
type Login struct {
	Version  int    `json:"version"`
	Server   string `json:"server"` // HOST:PORT, or the absolute path of a socket
	Database string `json:"database"`
	User     string `json:"user"`
	Password string `json:"password,omitempty"`
	TLS      bool   `json:"tls,omitempty"` // demand TLS, with a certificate that the host trusts
}

// String describes the login without its password.
func (l Login) String() string {
	return fmt.Sprintf("the database %s at %s as %s", l.Database, l.Server, l.User)
}

// Format returns the content of the file.
func (l Login) Format() []byte {
	l.Version = Version
	text, _ := json.MarshalIndent(l, "", "  ") //nolint:errchkjson,gosec // plain fields, for a file that is to hold the password
	return append(text, '\n')
}

// Read returns the login in a file, or nil if there is no such file.
func Read(path string) (*Login, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var l Login
	switch {
	case json.Unmarshal(text, &l) != nil: // its message may quote part of the password
		return nil, fmt.Errorf("%s is not a JSON object of version, server, database, user and password", path)
	case l.Version > Version:
		return nil, fmt.Errorf("%s has format version %d, and this release reads up to %d", path, l.Version, Version)
	case l.Server == "" || l.Database == "" || l.User == "":
		return nil, fmt.Errorf("%s must name a server, a database and a user", path)
	}
	return &l, nil
}
