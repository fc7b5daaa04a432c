// Package proctree finds processes in /proc. Each search reads every process of the host, so it serves for
// signals and for cleaning up, and a job that ends by itself needs none.
package proctree

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Process is a process that has not ended.
type Process struct {
	PID, Parent, Group, Session int
	RSSBytes                    int64
}

// All returns the host's processes. One that starts or ends meanwhile may be left out.
func All() (all []Process) {
	folder, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1)
	buffer := make([]byte, 1024)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			if process, alive := parseStat(pid, readSmall("/proc/"+name+"/stat", buffer)); alive {
				all = append(all, process)
			}
		}
	}
	return all
}

// Descendants returns the processes below root, each after its parent.
func Descendants(root int) []Process {
	children := map[int][]Process{}
	for _, process := range All() {
		children[process.Parent] = append(children[process.Parent], process)
	}
	found := children[root]
	delete(children, root)
	for i := 0; i < len(found); i++ {
		pid := found[i].PID
		found = append(found, children[pid]...)
		delete(children, pid) // a reused ID could close a loop
	}
	return found
}

// ProportionalBytes returns the memory that a process uses, with each shared page split among its users.
func (p Process) ProportionalBytes() int64 {
	text := readSmall("/proc/"+strconv.Itoa(p.PID)+"/smaps_rollup", make([]byte, 1024))
	_, rest, _ := bytes.Cut(text, []byte("\nPss:"))
	number, _, _ := bytes.Cut(rest, []byte("kB"))
	kibibytes, err := strconv.ParseInt(string(bytes.TrimSpace(number)), 10, 64)
	if err != nil {
		return p.RSSBytes // the file is closed to a caller that may not trace the process
	}
	return kibibytes << 10
}

// readSmall spares the system calls that os.ReadFile makes besides the read.
func readSmall(path string, buffer []byte) []byte {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	n, _ := unix.Read(fd, buffer)
	return buffer[:max(n, 0)]
}

// parseStat reads /proc/PID/stat. The command's name, in brackets, may hold any character.
func parseStat(pid int, stat []byte) (process Process, alive bool) {
	const state, parent, group, session, threads, rss = 0, 1, 2, 3, 17, 21
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= rss {
		return Process{}, false
	}
	number := func(field int) int { n, _ := strconv.Atoi(string(fields[field])); return n }
	return Process{
		PID: pid, Parent: number(parent), Group: number(group), Session: number(session),
		RSSBytes: int64(number(rss)) * int64(os.Getpagesize()),
	}, fields[state][0] != 'Z' || number(threads) > 1 // a process whose first thread has left shows as a zombie
}
