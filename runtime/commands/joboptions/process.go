package joboptions

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
)

// settleProcess records what the job takes from the process that asks for it.
func (o *Options) settleProcess() (err error) {
	spec := &o.Spec
	if o.SubmitDir, err = syscall.Getwd(); err != nil { // os.Getwd would trust $PWD
		return fmt.Errorf("getcwd failed: %w", err)
	}
	spec.WorkDir = Absolute(o.SubmitDir, spec.WorkDir)
	if spec.SubmitHost, err = os.Hostname(); err != nil {
		return err
	}
	spec.SubmitLine = o.c.Line()
	spec.SessionID, _ = unix.Getsid(0)

	umask := syscall.Umask(0)
	syscall.Umask(umask)
	spec.Process.Umask = uint32(umask)
	if chosen, err := strconv.ParseUint(o.c.Getenv("SLURM_UMASK"), 8, 9); err == nil {
		spec.Process.Umask = uint32(chosen)
	}
	if o.Batch.Umask != nil {
		spec.Process.Umask = *o.Batch.Umask
	}
	return o.readLimits()
}

// Absolute puts folder before a relative path. Like Slurm it leaves ".." alone, which may cross a link.
func Absolute(folder, path string) string {
	switch {
	case path == "":
		return folder
	case path[0] == '/':
		return path
	}
	return strings.TrimSuffix(folder, "/") + "/" + path
}

func (o *Options) readLimits() error {
	names := []string{"CPU", "FSIZE", "DATA", "STACK", "CORE", "RSS", "NPROC", "NOFILE", "MEMLOCK", "AS"}
	resources := []int{
		unix.RLIMIT_CPU, unix.RLIMIT_FSIZE, unix.RLIMIT_DATA, unix.RLIMIT_STACK, unix.RLIMIT_CORE, unix.RLIMIT_RSS,
		unix.RLIMIT_NPROC, unix.RLIMIT_NOFILE, unix.RLIMIT_MEMLOCK, unix.RLIMIT_AS,
	}
	chosen := strings.Split(strings.ReplaceAll(o.propagate, "RLIMIT_", ""), ",")
	for _, name := range chosen {
		if !oneOf(name, names...) && !oneOf(name, "", "ALL", "NONE") {
			return fmt.Errorf("Bad rlimit name: %s\n--propagate=%s is not valid.", name, o.propagate)
		}
	}
	// Go raises its own limit on open files as it starts, and shows the caller's only by putting it back
	// before an exec, even one that fails.
	_ = syscall.Exec("", nil, nil)
	o.Spec.Process.Chosen = o.propagate != ""
	for i, resource := range resources {
		var limit unix.Rlimit
		if (oneOf(o.propagate, "", "ALL") || oneOf(names[i], chosen...)) && unix.Getrlimit(resource, &limit) == nil {
			o.Spec.Process.Limits = append(o.Spec.Process.Limits, model.ResourceLimit{Resource: resource, Soft: limit.Cur})
		}
	}
	return nil
}
