// Package bundle finds and checks the programs that the installer puts on hosts.
package bundle

import (
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"cluster/runtime/paths"
	"cluster/runtime/version"
)

// Arch is a processor architecture, by Go's name for it.
type Arch string

// The architectures that hosts may have.
const (
	AMD64 Arch = "amd64"
	ARM64 Arch = "arm64"
)

// ArchOf returns the architecture that uname -m calls machine.
func ArchOf(machine string) (Arch, error) {
	switch machine {
	case "x86_64":
		return AMD64, nil
	case "aarch64":
		return ARM64, nil
	}
	return "", fmt.Errorf("its processor is %q, but only x86_64 and aarch64 are supported", machine)
}

// Folder is where the programs for this architecture lie, relative to a cluster program of another.
func (a Arch) Folder() string { return "linux-" + string(a) }

func (a Arch) machine() elf.Machine {
	if a == ARM64 {
		return elf.EM_AARCH64
	}
	return elf.EM_X86_64
}

// Program is one executable file on this machine.
type Program struct {
	Name   string
	Path   string
	SHA256 string
}

// Bundle is the programs of one build for one architecture.
type Bundle struct {
	Arch     Arch
	Programs []Program
	// Version is the release, a plus sign, and a digest of the programs. Two builds share it only if they
	// have the same bytes.
	Version string
}

// Admin returns the cluster program.
func (b *Bundle) Admin() Program { return b.Programs[0] }

func names() []string {
	return []string{paths.AdminProgram, paths.DaemonProgram, paths.CommandsProgram, paths.ShepherdProgram}
}

// OwnFolder returns the folder of the running program, after following links.
func OwnFolder() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", fmt.Errorf("find the cluster program's own folder: %w", err)
	}
	return filepath.Dir(self), nil
}

// Load reads the programs for arch: those in folder if they suit it, or else those in its linux-ARCH.
func Load(folder string, arch Arch) (*Bundle, error) {
	remedy := "make build"
	if err := checkHeader(filepath.Join(folder, paths.AdminProgram), arch); errors.Is(err, errForeign) {
		folder, remedy = filepath.Join(folder, arch.Folder()), "make cross"
	}
	bundle := &Bundle{Arch: arch}
	for _, name := range names() {
		path := filepath.Join(folder, name)
		if err := checkHeader(path, arch); err != nil {
			return nil, fmt.Errorf("%s %w; build the programs for Linux on %s with `%s`", path, err, arch, remedy)
		}
		bundle.Programs = append(bundle.Programs, Program{Name: name, Path: path})
	}
	var hashing errgroup.Group
	for i := range bundle.Programs {
		hashing.Go(func() (err error) {
			bundle.Programs[i].SHA256, err = HashFile(bundle.Programs[i].Path)
			return err
		})
	}
	if err := hashing.Wait(); err != nil {
		return nil, err
	}
	digest := sha256.New()
	for _, program := range bundle.Programs {
		fmt.Fprintln(digest, program.Name, program.SHA256)
	}
	bundle.Version = fmt.Sprintf("%s+%.6x", version.Release, digest.Sum(nil))
	return bundle, nil
}

var errForeign = errors.New("is built for another system or processor")

func checkHeader(path string, arch Arch) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("is missing")
	} else if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	defer file.Close()
	program, err := elf.NewFile(file)
	if err != nil || program.Machine != arch.machine() {
		return errForeign
	}
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return errors.New("is dynamically linked, and would depend on each host's libraries")
	}
	return nil
}

// HashFile returns the SHA-256 of a file, in hexadecimal.
func HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return hex.EncodeToString(digest.Sum(nil)), cmp.Or(err, file.Close())
}
