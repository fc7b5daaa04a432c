// Package tool runs the programs that come with a host's system, such as systemctl and useradd.
package tool

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// timeout is generous, because a package manager may have to download.
const timeout = 15 * time.Minute

// Exists reports whether the program is installed.
func Exists(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// Run returns the program's output, even if it fails. An interrupted installer lets it finish, since
// useradd or dpkg would leave a mess half way.
func Run(name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	command := exec.CommandContext(ctx, name, args...)
	command.Env = append(os.Environ(), "LC_ALL=C", "DEBIAN_FRONTEND=noninteractive")
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", name, strings.Join(args, " "), err, strings.Join(strings.Fields(stderr.String()), " "))
	}
	return string(out), err
}

// Do is Run for a program whose output does not matter.
func Do(name string, args ...string) error {
	_, err := Run(name, args...)
	return err
}

// UnitStates returns the state of each systemd unit: active, inactive, failed and so on.
func UnitStates(units []string) (map[string]string, error) {
	states := map[string]string{}
	if len(units) == 0 {
		return states, nil
	}
	out, err := Run("systemctl", append([]string{"is-active", "--"}, units...)...) // fails if none is active
	words := strings.Fields(out)
	if len(words) != len(units) {
		return nil, fmt.Errorf("ask systemd about its units: %q: %w", out, err)
	}
	for i, unit := range units {
		states[unit] = words[i]
	}
	return states, nil
}
