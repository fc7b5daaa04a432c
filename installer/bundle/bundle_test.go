package bundle

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writePrograms fills a folder with ELF files that have one segment of the given type.
func writePrograms(t *testing.T, folder string, machine elf.Machine, segment elf.ProgType, code string) {
	t.Helper()
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	content, _ := binary.Append(nil, binary.LittleEndian, header)
	content, _ = binary.Append(content, binary.LittleEndian, elf.Prog64{Type: uint32(segment)})
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range names() {
		if err := os.WriteFile(filepath.Join(folder, name), append(content, name+code...), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLoad(t *testing.T) {
	folder := t.TempDir()
	refused := func(arch Arch, want string) {
		t.Helper()
		if _, err := Load(folder, arch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	load := func(arch Arch) *Bundle {
		t.Helper()
		programs, err := Load(folder, arch)
		if err != nil {
			t.Fatal(err)
		}
		return programs
	}
	writePrograms(t, folder, elf.EM_X86_64, elf.PT_INTERP, "")
	refused(AMD64, "is dynamically linked")
	refused(ARM64, "linux-arm64/cluster is missing; build the programs for Linux on arm64 with `make cross`")
	writePrograms(t, folder+"/linux-arm64", elf.EM_X86_64, elf.PT_LOAD, "")
	refused(ARM64, "another system or processor")
	writePrograms(t, folder+"/linux-arm64", elf.EM_AARCH64, elf.PT_LOAD, "")
	if path := load(ARM64).Admin().Path; path != folder+"/linux-arm64/cluster" {
		t.Errorf("the program for arm64 is %s", path)
	}

	writePrograms(t, folder, elf.EM_X86_64, elf.PT_LOAD, "one")
	first := load(AMD64).Version
	writePrograms(t, folder, elf.EM_X86_64, elf.PT_LOAD, "two")
	second := load(AMD64).Version
	writePrograms(t, folder, elf.EM_X86_64, elf.PT_LOAD, "one")
	if again := load(AMD64).Version; first == second || first != again {
		t.Errorf("the versions are %s, %s and %s", first, second, again)
	}
}
