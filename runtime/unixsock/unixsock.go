// Package unixsock reaches unix sockets whose paths are too long for a socket address.
package unixsock

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// Reach calls use, which binds or connects, with a name for path that fits in a socket address. The name
// is valid only during the call.
func Reach(path string, use func(name string) error) error {
	if len(path) < len(syscall.RawSockaddrUnix{}.Path) {
		return use(path)
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return use("/proc/self/fd/" + strconv.Itoa(int(folder.Fd())) + "/" + filepath.Base(path))
}
