package controller_test

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The state machine and what it calls must give equal results for equal inputs.
func TestPurePackagesImportNoClockRandomnessOrSystem(t *testing.T) {
	forbidden := []string{"time", "math/rand", "crypto/rand", "net", "os", "syscall", "sync", "log", "golang.org/x/sys"}
	for _, dir := range []string{"accounts", "admission", "policy", "constraint", "placement", "reservation", "scheduler", "site", "state", "../steplayout"} {
		entries, err := os.ReadDir(dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range entries {
			if name := entry.Name(); !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, entry.Name()), nil, parser.ImportsOnly)
			if err != nil {
				t.Fatal(err)
			}
			for _, spec := range file.Imports {
				path, _ := strconv.Unquote(spec.Path.Value)
				if slices.ContainsFunc(forbidden, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") }) {
					t.Errorf("%s/%s imports %s", dir, entry.Name(), path)
				}
			}
		}
	}
}
