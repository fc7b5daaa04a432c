// Package reread keeps the parsed form of a file current.
package reread

import (
	"os"
	"sync"
)

// File is a file that is loaded again whenever it has changed. Its methods may be called from several
// goroutines.
type File[T any] struct {
	path string
	load func(path string) (T, error)

	mutex sync.Mutex
	seen  os.FileInfo // nil while the file is missing
	value T
}

// Open loads the file for the first time.
func Open[T any](path string, load func(path string) (T, error)) (*File[T], error) {
	f := &File[T]{path: path, load: load}
	f.seen, _ = os.Stat(path) // load reports a missing file
	var err error
	if f.value, err = load(path); err != nil {
		return nil, err
	}
	return f, nil
}

// Current returns the newest content that could be loaded, at the cost of one stat. A change that does not
// load is reported once, beside the content from before it.
func (f *File[T]) Current() (T, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	now, _ := os.Stat(f.path)
	if unchanged(f.seen, now) {
		return f.value, nil
	}
	f.seen = now
	value, err := f.load(f.path)
	if err == nil {
		f.value = value
	}
	return f.value, err
}

func unchanged(before, now os.FileInfo) bool {
	if before == nil || now == nil {
		return before == nil && now == nil
	}
	return os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) &&
		before.Size() == now.Size() && before.Mode() == now.Mode()
}
