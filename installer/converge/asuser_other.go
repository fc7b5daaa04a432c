//go:build !linux

package converge

import (
	"errors"

	"cluster/installer/facts"
)

// asUser needs Linux, as hosts do.
func asUser(facts.User, func() error) error { return errors.ErrUnsupported }
