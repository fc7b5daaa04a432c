package localtest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"cluster/runtime/paths"
)

var built = sync.OnceValues(build)

// Program returns the path of the cluster program, which has the others beside it. They are built on first use.
func Program(t testing.TB) string {
	t.Helper()
	folder, err := built()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(folder, paths.AdminProgram)
}

// build builds into one folder for all packages' tests, so that only the first has to link.
func build() (folder string, err error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
	folder = filepath.Join(root, "bin", ".test")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Open(folder)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	compiler := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", folder+"/", "./cmd/...")
	compiler.Dir, compiler.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := compiler.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the programs: %w\n%s", err, output)
	}
	return folder, noteSources(root)
}

// noteSources reads the folders of the programs' source. go test then runs the test again when a file in one
// changes; otherwise it would repeat a cached result, knowing only of the packages that the test imports.
func noteSources(root string) error {
	for _, top := range []string{"auth", "cmd", "runtime"} {
		if err := filepath.WalkDir(filepath.Join(root, top), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	_, err := os.Stat(filepath.Join(root, "go.mod"))
	return err
}
