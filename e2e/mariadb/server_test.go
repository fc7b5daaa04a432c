//go:build e2e

package mariadb

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"cluster/runtime/dbd/login"
)

// password has what a connection string would take for its own syntax.
const password = `p@ss:/w?rd#"&`

// server is a MariaDB with a folder and a port of its own.
type server struct {
	t         *testing.T
	folder    string
	options   []string
	address   string
	process   *exec.Cmd
	databases int
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, try func() error) {
	t.Helper()
	for giveUp := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := try(); err == nil {
			return
		} else if time.Now().After(giveUp) {
			t.Fatalf("still waiting for %s: %v", what, err)
		}
	}
}

func newServer(t *testing.T) *server { return newServerOn(t, "127.0.0.1") }

func newServerOn(t *testing.T, ip string) *server {
	self, err := user.Current()
	check(t, err)
	folder, err := os.MkdirTemp("", "mariadb.") // short enough for a socket
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	listener, err := net.Listen("tcp", ip+":0")
	check(t, err)
	check(t, listener.Close())
	s := &server{t: t, folder: folder, address: listener.Addr().String()}
	s.options = []string{"--no-defaults", "--user=" + self.Username, "--datadir=" + filepath.Join(folder, "data"), "--innodb-log-file-size=16M"}
	install := exec.Command("mariadb-install-db", append(s.options, "--auth-root-authentication-method=normal", "--skip-test-db")...)
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("mariadb-install-db, of the package mariadb-server-core: %v\n%s", err, output)
	}
	s.options = append(s.options, "--socket="+s.socket(), "--bind-address="+ip, "--skip-name-resolve",
		"--port="+strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	s.start()
	t.Cleanup(s.crash)
	_, err = s.root(t, "").Exec(`CREATE USER slurm IDENTIFIED BY '` + password + `'`)
	check(t, err)
	return s
}

func (s *server) socket() string { return filepath.Join(s.folder, "socket") }

func (s *server) root(t *testing.T, database string) *sql.DB {
	db, err := sql.Open("mysql", "root@unix("+s.socket()+")/"+database)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func (s *server) start() {
	s.process = exec.Command("/usr/sbin/mariadbd", s.options...)
	s.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(s.t, s.process.Start())
	await(s.t, "MariaDB", s.root(s.t, "").Ping)
}

func (s *server) crash() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

// newDatabase makes an empty database, as docs/accounting.md tells administrators to.
func (s *server) newDatabase(t *testing.T) *login.Login {
	s.databases++
	name := fmt.Sprintf("history%d", s.databases)
	for _, statement := range []string{`CREATE DATABASE ` + name, `GRANT ALL ON ` + name + `.* TO slurm`} {
		_, err := s.root(t, "").Exec(statement)
		check(t, err)
	}
	return &login.Login{Server: s.address, Database: name, User: "slurm", Password: password}
}
