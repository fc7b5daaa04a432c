//go:build !linux

package local

import (
	"context"
	"errors"
)

// Run refuses, since the daemons need Linux.
func Run(context.Context, Options) (status int, err error) {
	return StatusNotStarted, errors.New("a local cluster needs Linux: run it in a Linux virtual machine or container")
}
