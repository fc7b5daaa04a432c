package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"cluster/auth"
	"cluster/installer/converge"
	"cluster/installer/facts"
	"cluster/runtime/paths"
)

const (
	lockPath = "/run/cluster-installer.lock"
	// lockPatience lets the agent of an interrupted run finish its last step.
	lockPatience = 3 * time.Second
)

// takeLock uses a lock that the kernel drops with the process, so that none is ever left to break by hand.
func (s *server) takeLock(ctx context.Context, holder string) (None, error) {
	if s.lock != nil {
		return None{}, nil
	}
	file, err := os.OpenFile(lockPath, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return None{}, err
	}
	err = retry(ctx, lockPatience, func() error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) })
	if err != nil {
		defer file.Close()
		other, _ := io.ReadAll(file)
		return None{}, fmt.Errorf("locked by %s; wait for that command to end (a lock whose holder has vanished goes within a minute)", other)
	}
	s.lock = file
	if err = file.Truncate(0); err == nil {
		_, err = fmt.Fprintf(file, "%s since %s", holder, time.Now().Format(time.DateTime+" MST"))
	}
	return None{}, err
}

// retry repeats try until it succeeds or patience runs out, and returns its last error.
func retry(ctx context.Context, patience time.Duration, try func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; ; pause = min(pause*3/2, 200*time.Millisecond) {
		err := try()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

func (s *server) inspect(ctx context.Context, query facts.Query) (*Inspection, error) {
	host, err := facts.Gather(ctx, query)
	if err != nil {
		return nil, err
	}
	s.host.Accounts = host.Accounts
	found := &Inspection{Facts: host}
	manifest, err := converge.ReadManifest(s.host.Root)
	if err != nil {
		return nil, err
	} else if manifest != nil {
		found.Installed = &manifest.Membership
	}
	// A missing or damaged key or certificate is replaced.
	found.Certificate, _ = os.ReadFile(paths.Installed.HostCertificate())
	key, _ := os.ReadFile(paths.Installed.HostKey())
	if found.Request, err = auth.NewRequest(key); err != nil {
		if key, err = auth.NewKey(); err == nil {
			found.Request, err = auth.NewRequest(key)
		}
	}
	s.host.Held[HeldHostKey] = key
	return found, err
}

func (s *server) prepare(_ context.Context, goal *converge.Goal) (plan converge.Plan, err error) {
	if s.run, err = converge.Prepare(s.host, goal); err != nil {
		return plan, err
	}
	return s.run.Plan(), nil
}

func (s *server) configure(ctx context.Context, _ None) (None, error) {
	if s.lock == nil {
		return None{}, errors.New("the host is not locked")
	}
	// A power cut leaves uploads behind.
	folders, _ := filepath.Glob(uploadPrefix + "*")
	for _, folder := range folders {
		if _, err := os.Stat("/proc/" + strings.TrimPrefix(folder, uploadPrefix)); errors.Is(err, fs.ErrNotExist) {
			_ = os.RemoveAll(folder)
		}
	}
	return None{}, s.run.Configure(ctx)
}

// openUploads makes the folder that the login user uploads to. The bootstrap script removes it.
func (s *server) openUploads(context.Context, None) (None, error) {
	if err := os.MkdirAll(s.host.Uploads, 0o700); err != nil {
		return None{}, err
	}
	uid, _ := strconv.Atoi(os.Getenv("SUDO_UID")) // root, without sudo
	return None{}, os.Chown(s.host.Uploads, uid, -1)
}
