package format

import "io"

// Lines is a Layout or a pointer to a Report.
type Lines[R any] interface {
	AppendHeader(b []byte) []byte
	AppendRow(b []byte, row R) []byte
}

// flushSize is the capacity of a pipe. A short table goes out in one write, and a long one reuses a buffer
// that stays in the processor's cache.
const flushSize = 64 << 10

// Printer writes a table through a buffer. After a failed write it drops the rest.
type Printer[R any] struct {
	out    io.Writer
	lines  Lines[R]
	buffer []byte
	err    error
}

// NewPrinter returns a printer that lays rows out as lines does.
func NewPrinter[R any](out io.Writer, lines Lines[R]) *Printer[R] {
	return &Printer[R]{out: out, lines: lines, buffer: make([]byte, 0, 1024)}
}

// Text prints text as it is.
func (p *Printer[R]) Text(text string) { p.buffer = append(p.buffer, text...) }

// Header prints the titles.
func (p *Printer[R]) Header() { p.buffer = p.lines.AppendHeader(p.buffer) }

// Row prints a row.
func (p *Printer[R]) Row(row R) {
	p.buffer = p.lines.AppendRow(p.buffer, row)
	if len(p.buffer) >= flushSize {
		_ = p.Flush() // the last Flush reports the error
	}
}

// Flush writes what is buffered, and returns the first error of any write.
func (p *Printer[R]) Flush() error {
	if p.err == nil && len(p.buffer) > 0 {
		_, p.err = p.out.Write(p.buffer)
	}
	p.buffer = p.buffer[:0]
	return p.err
}
