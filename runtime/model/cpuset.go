package model

import (
	"iter"
	"math/bits"
	"slices"
	"strconv"
)

// CPUSet is a bitmap of a node's CPUs, numbered socket by socket and core by core, with the threads of a
// core adjacent. The node daemon maps these numbers to the kernel's. Only Add changes its receiver.
type CPUSet []uint64

// Add puts cpu in a set that is still being built.
func (s *CPUSet) Add(cpu int) {
	for len(*s) <= cpu/64 {
		*s = append(*s, 0)
	}
	(*s)[cpu/64] |= 1 << (cpu % 64)
}

// Has reports whether cpu is in the set.
func (s CPUSet) Has(cpu int) bool { return cpu/64 < len(s) && s[cpu/64]&(1<<(cpu%64)) != 0 }

// Count returns the number of CPUs in the set.
func (s CPUSet) Count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// Overlaps reports whether the sets share a CPU.
func (s CPUSet) Overlaps(other CPUSet) bool {
	for i := range min(len(s), len(other)) {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// Union returns the CPUs in either set.
func (s CPUSet) Union(other CPUSet) CPUSet {
	union := make(CPUSet, max(len(s), len(other)))
	copy(union, s)
	for i, word := range other {
		union[i] |= word
	}
	return union
}

// Minus returns the CPUs of s that are not in other.
func (s CPUSet) Minus(other CPUSet) CPUSet {
	rest := slices.Clone(s)
	for i := range min(len(s), len(other)) {
		rest[i] &^= other[i]
	}
	return rest
}

// All yields the CPUs in rising order.
func (s CPUSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// String lists the CPUs as ranges: 0-3,8.
func (s CPUSet) String() string { return string(AppendRanges(nil, s.All())) }

// AppendRanges appends rising numbers with their runs shortened: 0-3,8.
func AppendRanges[N ~int | ~uint32](b []byte, numbers iter.Seq[N]) []byte {
	var first, last N
	started := false
	closeRun := func() {
		if last > first {
			b = strconv.AppendInt(append(b, '-'), int64(last), 10)
		}
	}
	for n := range numbers {
		if started && n == last+1 {
			last = n
			continue
		}
		if started {
			closeRun()
			b = append(b, ',')
		}
		b = strconv.AppendInt(b, int64(n), 10)
		first, last, started = n, n, true
	}
	closeRun()
	return b
}
