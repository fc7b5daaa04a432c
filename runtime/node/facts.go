package node

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
	"cluster/runtime/version"
)

func bootID(options *Options) (string, error) {
	if options.local() {
		return options.LocalBootID, nil
	}
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", fmt.Errorf("read the boot ID: %w", err)
	}
	return strings.TrimSpace(string(id)), nil
}

// facts describes the node. Neither uname nor sysinfo can fail with a valid address.
func (n *node) facts() model.NodeFacts {
	var kernel unix.Utsname
	var system unix.Sysinfo_t
	_, _ = unix.Uname(&kernel), unix.Sysinfo(&system)
	text := unix.ByteSliceToString
	facts := model.NodeFacts{
		BootID:        n.bootID,
		Arch:          text(kernel.Machine[:]),
		OS:            text(kernel.Sysname[:]) + " " + text(kernel.Release[:]) + " " + text(kernel.Version[:]),
		Version:       version.Release,
		CPUs:          runtime.NumCPU(),
		Memory:        model.MiB(system.Totalram * uint64(system.Unit) >> 20),
		Booted:        model.TimeOf(time.Now().Add(-time.Duration(system.Uptime) * time.Second)),
		DaemonStarted: model.TimeOf(n.started),
	}
	if n.options.local() {
		config := &n.currentSetup().Node
		facts.CPUs, facts.Memory = config.CPUs, config.RealMemory
	} else if n.confines() {
		facts.Unenforced = n.confiner().unenforced
	}
	return facts
}

func sampleLoad() *model.NodeLoad {
	var system unix.Sysinfo_t
	_ = unix.Sysinfo(&system)
	return &model.NodeLoad{
		Hundredths: int(system.Loads[0] * 100 >> unix.SI_LOAD_SHIFT),
		FreeMemory: model.MiB(system.Freeram * uint64(system.Unit) >> 20),
	}
}
