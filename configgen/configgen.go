// Package configgen turns an inventory and the facts about its hosts into the files that those hosts need.
// It reads and writes nothing, and equal inputs give equal bytes.
package configgen

import (
	"io/fs"
)

// File is a file to install, owned by root.
type File struct {
	Path    string
	Mode    fs.FileMode
	Content []byte
}

// Unit is the name of a systemd unit.
type Unit string

// The services.
const (
	RelayUnit      Unit = "cluster-relay.service"
	ControllerUnit Unit = "cluster-controller.service"
	DbdUnit        Unit = "cluster-dbd.service"
	NodeUnit       Unit = "cluster-node.service"
	// JobsUnit holds the shepherds. Restarting it would kill the running jobs.
	JobsUnit Unit = "cluster-jobs.service"
)

// Path returns where the unit's file is installed.
func (u Unit) Path() string { return "/etc/systemd/system/" + string(u) }
