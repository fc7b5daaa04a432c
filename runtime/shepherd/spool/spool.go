// Package spool keeps a node's record of its steps, so that the node daemon can restart under them.
//
//	steps/JOB-RESTARTS.STEP   a Record, and once the step is over its result
//	shepherdPID/socket        where that shepherd waits for a new daemon
//	shepherdPID/slurm_script  the batch script that it runs
//	hold.sock                 where cluster-jobs.service takes requests for shepherds
//
// Nothing is synced: after a crash of the host, the controller fails whatever the node no longer knows.
package spool

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

//go:generate go tool msgp -file . -o codec_gen.go -io=false -tests=false
//msgp:ignore Folder Entry Writer

// Version is the format of the records that this build writes.
const Version = 1

// Record is written before any process of a step starts.
type Record struct {
	Version  int        `msg:"1,omitempty"`
	Job      *model.Job `msg:"2,omitempty"`
	BootID   string     `msg:"3,omitempty"`
	Shepherd int        `msg:"4,omitempty"` // its process ID, which is also the session of its tasks; zero if the step never had one
	Session  uint64     `msg:"5,omitempty"` // as in wire.AttachStep
}

// Entry is a step found in the spool.
type Entry struct {
	Attempt model.Attempt
	Step    model.StepID
	Record  Record            // zero if the file was cut short
	Result  *model.StepResult // nil unless the step is over
}

// Folder is the path of a spool.
type Folder string

const shepherdPrefix = "shepherd"

// Make makes the spool if there is none. Users must be able to pass through it to their scripts.
func (f Folder) Make() error {
	if err := os.MkdirAll(string(f), 0o755); err != nil {
		return err
	}
	if err := os.Chmod(string(f), 0o755); err != nil {
		return err
	}
	return os.MkdirAll(f.steps(), 0o700)
}

// HolderSocket is where the holder listens.
func (f Folder) HolderSocket() string { return filepath.Join(string(f), "hold.sock") }

// Home is a shepherd's own folder.
func (f Folder) Home(pid int) string {
	return filepath.Join(string(f), shepherdPrefix+strconv.Itoa(pid))
}

// Socket is where a shepherd listens.
func (f Folder) Socket(pid int) string { return f.Home(pid) + "/socket" }

// Script is where a shepherd puts a batch script. Scripts tell by this name that they run as a job.
func (f Folder) Script(pid int) string { return f.Home(pid) + "/slurm_script" }

// Shepherds returns the process IDs of the shepherds that have a folder, alive or not.
func (f Folder) Shepherds() (pids []int, err error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if number, found := strings.CutPrefix(entry.Name(), shepherdPrefix); found {
			if pid, err := strconv.Atoi(number); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids, err
}

// Contents returns the paths that make up the spool, which need not exist. Whatever else is in the folder is
// someone else's: Slurm uses the same one.
func (f Folder) Contents() []string {
	contents := []string{f.steps(), f.HolderSocket()}
	pids, _ := f.Shepherds() // there may be no folder
	for _, pid := range pids {
		contents = append(contents, f.Home(pid))
	}
	return contents
}

func (f Folder) steps() string { return string(f) + "/steps" }

func (f Folder) path(attempt model.Attempt, step model.StepID) string {
	return f.steps() + "/" + attempt.String() + "." + strconv.FormatUint(uint64(step), 10)
}

// Writer is the open file of a step that is not over.
type Writer struct{ file *os.File }

// Begin writes a step's record.
func (f Folder) Begin(step model.StepID, record Record) (*Writer, error) {
	record.Version = Version
	path := f.path(record.Job.Attempt(), step)
	// os.OpenFile would offer the file to the poller, in four more system calls.
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, &os.PathError{Op: "create", Path: path, Err: err}
	}
	w := &Writer{file: os.NewFile(uintptr(fd), path)}
	if err := wire.NewStream(w.file).Send(&record); err != nil {
		_ = w.file.Close()
		return nil, err
	}
	return w, nil
}

// Finish adds the step's result, and closes the file.
func (w *Writer) Finish(result *model.StepResult) error {
	defer w.file.Close()
	return wire.NewStream(w.file).Send(result)
}

// Remove drops a step.
func (f Folder) Remove(attempt model.Attempt, step model.StepID) {
	_ = unix.Unlink(f.path(attempt, step))
}

// List returns all steps.
func (f Folder) List() (entries []Entry, err error) {
	files, err := os.ReadDir(f.steps())
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		var attempt model.Attempt
		var step model.StepID
		if _, err := fmt.Sscanf(file.Name(), "%d-%d.%d", &attempt.Job, &attempt.Restarts, &step); err != nil {
			continue
		}
		entry, err := f.Read(attempt, step)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// Read returns one step.
func (f Folder) Read(attempt model.Attempt, step model.StepID) (Entry, error) {
	entry := Entry{Attempt: attempt, Step: step}
	file, err := os.Open(f.path(attempt, step))
	if err != nil {
		return entry, err
	}
	defer file.Close()
	stream := wire.NewStream(file)
	var record Record
	if stream.Receive(&record) == nil {
		entry.Record = record
		if result := new(model.StepResult); stream.Receive(result) == nil {
			entry.Result = result
		}
	}
	if record.Version > Version {
		return entry, fmt.Errorf("%s has format %d, and this release reads up to %d", file.Name(), record.Version, Version)
	}
	return entry, nil
}
