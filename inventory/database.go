package inventory

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Database is a MariaDB that keeps the job history.
type Database struct {
	Server       string // HOST:PORT, or the path of a socket on the dbd host
	Name         string
	User         string
	PasswordFile string // on the administrator's machine; empty if the account needs no password
	TLS          bool
}

const (
	mariaDBPort     = "3306"
	maxPasswordSize = 4096
)

func (r *reader) readDatabase(n *node) {
	database := &Database{Name: "cluster", User: "slurm"}
	identifier := func(text string) (string, error) { return plain(text, "-.", maxNameLength) }
	r.section(n, "database", []field{
		value(r, "server", &database.Server, parseDatabaseServer),
		value(r, "name", &database.Name, identifier),
		value(r, "user", &database.User, identifier),
		value(r, "password_file", &database.PasswordFile, r.localPath),
		value(r, "tls", &database.TLS, parseBool),
		{"password", func(n *node) {
			r.fail(n, "a password does not belong in the inventory; put it in a file, and name that in password_file")
		}},
	})
	r.require(n, "database", "server")
	if database.TLS && path.IsAbs(database.Server) {
		r.fail(n, "tls is for a server on the network, not for a socket")
	}
	r.inv.Database = database
}

func parseDatabaseServer(text string) (string, error) {
	if path.IsAbs(text) {
		return parseLocalPath(text)
	}
	return parseServer(text, mariaDBPort)
}

// parseServer reads HOST or HOST:PORT.
func parseServer(text, defaultPort string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = text, defaultPort
	}
	if _, err := between[uint16](1, 65535)(port); err != nil {
		return "", errors.New("must be HOST or HOST:PORT")
	}
	host, err = ParseAddress(host)
	return net.JoinHostPort(host, port), err
}

func databaseLines(d *Database) []string {
	lines := pairs("server", d.Server, "name", d.Name, "user", d.User, "password_file", d.PasswordFile)
	if d.TLS {
		lines = append(lines, "tls: true")
	}
	return lines
}

// Password reads the one line of PasswordFile, if there is such a file.
func (d *Database) Password() (string, error) {
	if d.PasswordFile == "" {
		return "", nil
	}
	file, err := os.Open(d.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("read the database's password_file: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxPasswordSize+1))
	if err != nil {
		return "", fmt.Errorf("read the database's password_file: %w", err)
	}
	password := strings.Trim(string(text), "\r\n")
	if password == "" || len(text) > maxPasswordSize || strings.ContainsAny(password, "\r\n\uFFFD") {
		return "", fmt.Errorf("%s must hold the database's password, as one line of UTF-8 text", d.PasswordFile)
	}
	return password, nil
}
