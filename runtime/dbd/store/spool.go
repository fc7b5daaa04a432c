package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	// pageJobs is how many jobs are read at a time.
	pageJobs = 256
	// spoolKeys is how many keys a query keeps in memory. Further ones go to a file.
	spoolKeys = 32 * pageJobs
)

// eachPage runs a query for keys, and then hands them to use a page at a time. No connection is held meanwhile,
// so a reader who stalls is in nobody's way.
func (s *Store) eachPage(ctx context.Context, q *query, use func([]int64) error) error {
	var key int64
	keys := &spool{folder: s.folder}
	defer keys.close()
	if err := s.readers.each(ctx, q, []any{&key}, func() { keys.add(key) }); err != nil {
		return err
	} else if keys.err != nil {
		return fmt.Errorf("keep a long list of jobs on disk: %w", keys.err)
	}
	page := make([]int64, pageJobs)
	for offset := int64(0); offset < keys.written; offset += pageJobs {
		if err := binary.Read(io.NewSectionReader(keys.file, 8*offset, 8*pageJobs), binary.NativeEndian, page); err != nil {
			return err
		} else if err := use(page); err != nil {
			return err
		}
	}
	for page := range slices.Chunk(keys.last, pageJobs) {
		if err := use(page); err != nil {
			return err
		}
	}
	return nil
}

// spool is a list of keys, of which all but the last are in a file without a name.
type spool struct {
	folder  string
	file    *os.File
	written int64
	last    []int64
	err     error
}

func (s *spool) add(key int64) {
	if s.last = append(s.last, key); len(s.last) < spoolKeys {
		return
	}
	if s.file == nil && s.err == nil {
		if s.file, s.err = os.CreateTemp(s.folder, "keys."); s.err == nil {
			s.err = os.Remove(s.file.Name())
		}
	}
	if s.err == nil {
		s.err = binary.Write(s.file, binary.NativeEndian, s.last)
	}
	s.written, s.last = s.written+spoolKeys, s.last[:0]
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
