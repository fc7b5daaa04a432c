package shepherd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"cluster/runtime/filepattern"
	"cluster/runtime/jobenv"
	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/spawn"
)

// fallbackFolder stands in for a working or temporary folder that cannot be used.
const fallbackFolder = "/tmp"

// launch is a step that is ready to fork.
type launch struct {
	err      error // why it is not
	owner    *spawn.Identity
	argv     []string
	taskArgv [][]string // as in wire.Launch
	folder   string
	process  model.Process
	env      *jobenv.Vars
	host     *jobenv.Host
	step     *jobenv.Step // nil for the batch step
	notes    []string     // for the user, once there is a place to write them
	streams
}

// prepare does everything that may have to wait for a user's files. It runs beside the shepherd's loop, so
// that the step can be cancelled meanwhile.
func prepare(a *link.Assignment, script string) *launch {
	l := &launch{
		env:  jobenv.New(),
		host: &jobenv.Host{Cluster: a.Host.Cluster, Node: a.Host.Node, Gres: a.Host.Gres, Conf: a.Host.Conf, Socket: a.Host.Socket},
	}
	if l.owner, l.err = identityOf(a.User); l.err != nil {
		return l
	}
	if a.Step == nil {
		l.err = l.prepareBatch(a, script)
	} else {
		l.err = l.prepareStep(a)
	}
	l.env.Unset(jobenv.TaskPID)
	return l
}

func identityOf(user *link.User) (*spawn.Identity, error) {
	switch self := model.UID(os.Getuid()); self {
	case 0:
		return &spawn.Identity{UID: user.UID, GID: user.GID, Groups: user.Groups}, nil
	case user.UID:
		return nil, nil
	default:
		return nil, fmt.Errorf("the cluster runs as user %s, and only root can run the jobs of others", self)
	}
}

func (l *launch) prepareBatch(a *link.Assignment, script string) error {
	spec := a.Job.Spec
	l.argv, l.folder, l.process = append([]string{script}, spec.Args...), spec.WorkDir, spec.Process
	if err := writeScript(script, a.Payload.Script, l.owner); err != nil {
		return fmt.Errorf("store the script on %s: %w", a.Host.Node, err)
	}
	if spec.LoginEnv {
		if err := l.logIn(a); err != nil {
			return fmt.Errorf("get the login environment of %s: %w", a.User.Name, err)
		}
	}
	l.env.Merge(a.Payload.Env)
	if path, set := l.env.Get("PATH"); a.Host.CommandFolder != "" && (spec.LoginEnv || !set) {
		l.env.Set("PATH", a.Host.CommandFolder+":"+cmp.Or(path, defaultPath))
	}
	l.env.SetBatch(l.host, a.Job)
	return l.asOwner(func() error {
		files := filepattern.BatchIO(a.Job)
		values := filepattern.Values{Job: a.Job, Step: model.BatchStep, Node: a.Host.Node}
		return l.open(&streamSpec{files: files, folder: l.folder, appends: files.Append.Or(a.Host.JobFileAppend), values: values}, []int{0})
	})
}

func (l *launch) prepareStep(a *link.Assignment) error {
	asked, index := a.Launch, model.ShareOn(a.Step.Shares, a.Host.Node)
	if len(asked.Argv) == 0 || index < 0 || len(a.Step.Shares[index].Ranks) == 0 {
		return errors.New("the step has no command or no task for " + a.Host.Node)
	}
	l.argv, l.folder, l.process = asked.Argv, asked.WorkDir, asked.Process
	l.step = &jobenv.Step{
		Job: a.Job, Step: a.Step, NodeIndex: index, Asked: &asked.Spec.Resources,
		OwnJob: asked.OwnJob, PreserveEnv: asked.PreserveEnv, Umask: asked.Process.Umask, LaunchAddress: a.LaunchAddress,
	}
	l.env.Merge(asked.Env)
	l.env.SetStep(l.host, l.step)
	labelWidth := 0
	if asked.Label {
		labelWidth = len(strconv.Itoa(a.Step.Tasks - 1))
	}
	return l.asOwner(func() error {
		l.findPrograms(a)
		return l.open(&streamSpec{
			files: asked.IO, folder: l.folder, appends: asked.IO.Append.Or(a.Host.JobFileAppend), inputRank: asked.InputRank,
			labelWidth: labelWidth, terminal: asked.Terminal, unbuffered: asked.Unbuffered,
			values: filepattern.Values{Job: a.Job, Step: a.Step.ID, Node: a.Host.Node, NodeIndex: index},
		}, a.Step.Shares[index].Ranks)
	})
}

// asOwner opens the tasks' files, and then checks their folders, which making those files may have made.
func (l *launch) asOwner(open func() error) error {
	unix.Umask(int(l.process.Umask))
	defer unix.Umask(privateUmask)
	return l.owner.Do(func() error {
		if err := open(); err != nil {
			return err
		}
		if err := checkFolder(l.folder); err != nil {
			l.notes = append(l.notes, "couldn't chdir to `"+l.folder+"': "+describe(err)+": going to "+fallbackFolder+" instead")
			l.folder = fallbackFolder
		}
		l.makeTemporaryFolder()
		return nil
	})
}

func checkFolder(path string) error {
	var stat unix.Stat_t
	return unix.Stat(path+"/.", &stat) // looking up a name in a folder takes the right that entering it does
}

func (l *launch) makeTemporaryFolder() {
	folder, _ := l.env.Get("TMPDIR")
	if folder == fallbackFolder || folder == "" {
		return
	}
	err := unix.Mkdir(l.resolve(folder), 0o700)
	if errors.Is(err, unix.EEXIST) {
		err = checkFolder(l.resolve(folder))
	}
	if err != nil {
		l.notes = append(l.notes, "Unable to create TMPDIR ["+folder+"]: "+describe(err), "Setting TMPDIR to "+fallbackFolder)
		l.env.Set("TMPDIR", fallbackFolder)
	}
}

// resolve makes a path absolute, as seen from the working folder.
func (l *launch) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return l.folder + "/" + path
}

// findProgram searches PATH. A name that is not found there is left to be tried in the working folder.
func (l *launch) findProgram(name string) string {
	if strings.Contains(name, "/") {
		if strings.HasPrefix(name, ".") {
			return l.resolve(name)
		}
		return name
	}
	path, _ := l.env.Get("PATH")
	for _, folder := range filepath.SplitList(path) {
		program := l.resolve(cmp.Or(folder, ".") + "/" + name)
		var stat unix.Stat_t
		if unix.Stat(program, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG &&
			unix.Faccessat(unix.AT_FDCWD, program, unix.X_OK, unix.AT_EACCESS) == nil {
			return program
		}
	}
	return name
}

// writeScript stores a script that only its owner can read.
func writeScript(path string, text []byte, owner *spawn.Identity) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o700)
	if errors.Is(err, unix.EEXIST) && unix.Unlink(path) == nil { // left by an earlier process with this ID
		return writeScript(path, text, owner)
	} else if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	if _, err := file.Write(text); err != nil || owner == nil {
		return err
	}
	return file.Chown(int(owner.UID), int(owner.GID))
}
