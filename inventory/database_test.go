package inventory

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDatabase(t *testing.T) {
	folder := t.TempDir()
	path, secret := filepath.Join(folder, DefaultFile), filepath.Join(folder, "secret")
	inv, err := Parse(path, []byte(small+"database: {server: db.example.org, password_file: secret}\n"))
	if err != nil {
		t.Fatal(err)
	}
	if want := (Database{Server: "db.example.org:3306", Name: "cluster", User: "slurm", PasswordFile: secret}); *inv.Database != want {
		t.Errorf("got %+v", inv.Database)
	}
	for content, want := range map[string]string{
		" a#b \n": " a#b ", "\ufeffé\r\n\r\n": "é", "\xff\xfea\x00\r\x00\n\x00": "a", "\n": "", "user\npassword\n": "", "\xe9": "",
	} {
		if err := os.WriteFile(secret, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := inv.Database.Password(); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", content, got, err)
		}
	}
	for entry, want := range map[string]string{
		"{server: db, password: hunter2}": "password_file", "{user: me}": "server", "{server: 'db:x'}": "HOST:PORT",
		"{server: /run/mysqld/mysqld.sock, tls: true}": "socket",
	} {
		_, err := Parse(path, []byte(small+"database: "+entry+"\n"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", entry, err)
		}
	}
}
