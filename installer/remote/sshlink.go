package remote

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

const (
	keepAliveInterval = 5 * time.Second
	// keepAliveTimeout is how long a host may be silent before it counts as lost. An answer can queue behind
	// a channel window's worth of upload.
	keepAliveTimeout = 25 * time.Second
	// sftpWrites of 32 KiB are under way at once. With four times as many, sshd spends most of its time
	// growing its buffers.
	sftpWrites = 16
)

// sshLink is one SSH connection, which carries everything that is done on its host.
type sshLink struct {
	client  *ssh.Client
	files   func() (*sftp.Client, error)
	closed  chan struct{}
	watcher sync.WaitGroup
	closing sync.Once
}

func newSSHLink(client *ssh.Client) *sshLink {
	link := &sshLink{client: client, closed: make(chan struct{})}
	link.files = sync.OnceValues(func() (*sftp.Client, error) {
		return sftp.NewClient(client, sftp.UseConcurrentWrites(true), sftp.MaxConcurrentRequestsPerFile(sftpWrites))
	})
	link.watcher.Go(link.keepAlive)
	return link
}

// keepAlive closes the connection to a host that has lost power or its network, so that nothing waits for it.
func (l *sshLink) keepAlive() {
	for {
		select {
		case <-l.closed:
			return
		case <-time.After(keepAliveInterval):
		}
		silence := time.AfterFunc(keepAliveTimeout, func() { l.client.Close() })
		_, _, err := l.client.SendRequest("keepalive@openssh.com", true, nil)
		silence.Stop()
		if err != nil {
			return
		}
	}
}

func (l *sshLink) Close() error {
	l.closing.Do(func() { close(l.closed) })
	err := l.client.Close()
	l.watcher.Wait()
	return err
}

func (l *sshLink) start(command string, stderr io.Writer) (io.WriteCloser, io.Reader, func() error, error) {
	session, err := l.client.NewSession()
	if err != nil {
		return nil, nil, nil, err
	}
	session.Stderr = stderr
	stdin, inErr := session.StdinPipe()
	stdout, outErr := session.StdoutPipe()
	if err := cmp.Or(inErr, outErr, session.Start(command)); err != nil {
		session.Close()
		return nil, nil, nil, err
	}
	return stdin, stdout, session.Wait, nil
}

func (l *sshLink) Upload(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	files, err := l.files()
	if err != nil { // hardened hosts turn the subsystem off
		return l.pipe(in, target)
	}
	out, err := files.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = out.ReadFrom(in)
	return cmp.Or(err, out.Close())
}

func (l *sshLink) pipe(in io.Reader, target string) error {
	session, err := l.client.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	session.Stdin = in
	if out, err := session.CombinedOutput("cat >" + quote(target)); err != nil {
		return fmt.Errorf("%w: %q", err, bytes.TrimSpace(out))
	}
	return nil
}

// quote makes text one word of a shell command.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
