package main

import (
	"os/exec"
	"strings"
	"testing"
)

// There is a shepherd for each running step, and each has a private copy of all that the program initialises.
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
				t.Errorf("the shepherd links %s", linked)
			}
		}
	}
}
