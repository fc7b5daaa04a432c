package proctree

import (
	"bytes"
	"strconv"
)

// tickMicros is the unit of the times in /proc, which Linux fixes at a hundredth of a second.
const tickMicros = 10_000

// Usage is what a process has now, and what it and the children that it has waited for have consumed.
type Usage struct {
	CPUMicros, RSSBytes, VirtualBytes, MajorFaults, ReadBytes, WrittenBytes int64
}

// Usage measures the process. One that has ended meanwhile has used nothing.
func (p Process) Usage() (u Usage) {
	const faults, childFaults, user, system, childUser, childSystem, virtual = 9, 10, 11, 12, 13, 14, 20
	stat := readSmall("/proc/"+strconv.Itoa(p.PID)+"/stat", make([]byte, 1024))
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= virtual {
		return u
	}
	number := func(field int) int64 { n, _ := strconv.ParseInt(string(fields[field]), 10, 64); return n }
	u.CPUMicros = (number(user) + number(system) + number(childUser) + number(childSystem)) * tickMicros
	u.RSSBytes, u.VirtualBytes, u.MajorFaults = p.RSSBytes, number(virtual), number(faults)+number(childFaults)
	u.ReadBytes, u.WrittenBytes = Transferred(p.PID)
	return u
}

// Transferred returns the bytes that a process has read and written, or zeros if the caller may not trace it.
// Root can ask until the process has been waited for.
func Transferred(pid int) (read, written int64) {
	fields := bytes.Fields(readSmall("/proc/"+strconv.Itoa(pid)+"/io", make([]byte, 256)))
	if len(fields) >= 4 { // rchar: N wchar: N
		read, _ = strconv.ParseInt(string(fields[1]), 10, 64)
		written, _ = strconv.ParseInt(string(fields[3]), 10, 64)
	}
	return read, written
}

// Combine sets each measure to a function of it and the same measure of other.
func (u *Usage) Combine(other Usage, f func(a, b int64) int64) {
	*u = Usage{
		f(u.CPUMicros, other.CPUMicros), f(u.RSSBytes, other.RSSBytes), f(u.VirtualBytes, other.VirtualBytes),
		f(u.MajorFaults, other.MajorFaults), f(u.ReadBytes, other.ReadBytes), f(u.WrittenBytes, other.WrittenBytes),
	}
}
