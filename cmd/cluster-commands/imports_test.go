package main

import (
	"os/exec"
	"strings"
	"testing"
)

// Every run of every command pays for the initialisation of all that the program links.
func TestLinksNothingHeavy(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	heavy := []string{
		"net", "crypto", "regexp", "os/user", "log/slog", "text/template", "database/sql", "compress",
		"github.com/quic-go", "github.com/hashicorp", "github.com/spf13", "github.com/charmbracelet", "modernc.org",
	}
	for linked := range strings.FieldsSeq(string(listed)) {
		for _, tree := range heavy {
			if strings.HasPrefix(linked+"/", tree+"/") {
				t.Errorf("the commands link %s", linked)
			}
		}
	}
}
