package mail

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"mime"
	"net"
	"net/http/httptest"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"cluster/runtime/model"
)

func failedJob(name, mailUser string) *model.Job {
	return &model.Job{
		ID: 7, Owner: model.Owner{User: "alice"}, Spec: &model.JobSpec{Name: name, MailUser: mailUser},
		State: model.Failed, Submitted: 100, Started: 103, Ended: 168, Exit: model.ExitStatus{Code: 3},
	}
}

func runQueue(t *testing.T) (q *Queue, stop func()) {
	q = NewQueue(slog.New(slog.DiscardHandler))
	q.retries = []time.Duration{time.Millisecond, time.Millisecond}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() { q.Run(ctx); close(done) }()
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	return q, stop
}

// A session is one message on its way into the test's server.
type session struct {
	server    *server
	encrypted bool
	to        []string
	content   []byte
}

type server struct {
	busy     atomic.Int32 // how many messages it will still put off
	received chan *session
}

func (s *session) Reset()        {}
func (s *session) Logout() error { return nil }

func (s *session) Mail(string, *smtp.MailOptions) error {
	if s.server.busy.Add(-1) >= 0 {
		return &smtp.SMTPError{Code: 451, Message: "try later"}
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(to, "nobody@") {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *session) Data(r io.Reader) (err error) {
	s.content, err = io.ReadAll(r)
	s.server.received <- s
	return err
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func startServer(t *testing.T, tlsConfig *tls.Config) (*server, *model.Settings) {
	s, listener := &server{received: make(chan *session, 10)}, listen(t)
	daemon := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		_, encrypted := c.TLSConnectionState()
		return &session{server: s, encrypted: encrypted}, nil
	}))
	daemon.TLSConfig = tlsConfig
	go func() { _ = daemon.Serve(listener) }()
	return s, &model.Settings{ClusterName: "lab", MailServer: listener.Addr().String(), MailDomain: "example.org"}
}

func (s *server) next(t *testing.T) *session {
	select {
	case got := <-s.received:
		return got
	case <-time.After(time.Minute):
		t.Fatal("no mail arrived")
		return nil
	}
}

func TestJobNameStaysTextInTheSubject(t *testing.T) {
	s, settings := startServer(t, nil)
	q, _ := runQueue(t)
	accents := strings.Repeat("é", 400)
	q.Post(settings, failedJob("x\r\nBcc: eve@example.org\n\n"+accents, ""), model.MailFail)
	got := s.next(t)
	message, err := mail.ReadMessage(bytes.NewReader(got.content))
	if err != nil {
		t.Fatal(err)
	}
	subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	if want := "Slurm Job_id=7 Name=x  Bcc: eve@example.org  " + accents + " Failed, Run time 00:01:05, FAILED, ExitCode 3"; err != nil || subject != want {
		t.Errorf("subject %q, %v; want %q", subject, err, want)
	}
	if !slices.Equal(got.to, []string{"alice@example.org"}) || message.Header.Get("Bcc") != "" {
		t.Errorf("sent to %q with %v", got.to, message.Header)
	}
}

func TestRetriesAndServesTheRecipientsThatExist(t *testing.T) {
	s, settings := startServer(t, nil)
	s.busy.Store(2)
	q, _ := runQueue(t)
	q.Post(settings, failedJob("job", "nobody,bob@example.com"), model.MailFail)
	if got := s.next(t); !slices.Equal(got.to, []string{"bob@example.com"}) {
		t.Errorf("sent to %q", got.to)
	}
}

func TestEncryptsWhenOffered(t *testing.T) {
	certificates := httptest.NewTLSServer(nil) // only for its self-signed certificate
	certificates.Close()
	s, settings := startServer(t, &tls.Config{Certificates: certificates.TLS.Certificates})
	q, _ := runQueue(t)
	q.Post(settings, failedJob("job", ""), model.MailFail)
	if !s.next(t).encrypted {
		t.Error("the mail came in the clear")
	}
}

func TestSilentServerBlocksNeitherPostNorStop(t *testing.T) {
	settings := &model.Settings{MailServer: listen(t).Addr().String()}
	q, stop := runQueue(t)
	job := failedJob("job", "")
	for range capacity + 10 {
		q.Post(settings, job, model.MailFail)
	}
	if held := len(q.slots); held != capacity {
		t.Errorf("the queue holds %d notices; want %d", held, capacity)
	}
	stop()
}

func TestMailProg(t *testing.T) {
	program := filepath.Join(t.TempDir(), "mail")
	script := "#!/bin/sh\nprintf '[%s]' \"$@\" \"$SLURM_JOB_MAIL_TYPE\" \"$SLURM_JOB_EXIT_CODE\" >>\"$0.out\"\n"
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	q, stop := runQueue(t)
	for _, to := range []string{"-Sexpandaddr", "|command", "/etc/file", "a\nb", "a@b@c", "bob,-x", "bob"} {
		q.Post(&model.Settings{MailProg: program}, failedJob("$(id) 'a'", to), model.MailFail)
	}
	stop()
	got, err := os.ReadFile(program + ".out")
	if want := "[-s][Slurm Job_id=7 Name=$(id) 'a' Failed, Run time 00:01:05, FAILED, ExitCode 3][bob][Failed][768]"; err != nil || string(got) != want {
		t.Errorf("the program got %s, %v; want %s", got, err, want)
	}
}

func TestSubjects(t *testing.T) {
	plain, whole, task := *failedJob("w", ""), *failedJob("w", ""), *failedJob("w", "")
	whole.Array, task.Array = &model.Array{ID: 5, Task: 2}, &model.Array{ID: 5, Task: 2}
	task.Spec.MailType = model.MailArrayTasks
	for want, n := range map[string]notice{
		"Slurm Job_id=7 Name=w Began, Queued time 00:00:03":                          {job: plain, event: model.MailBegin},
		"Slurm Job_id=7 Name=w Invalid dependency":                                   {job: plain, event: model.MailInvalidDepend},
		"Slurm Job_id=7 Name=w Reached 50% of time limit, Run time 00:01:05":         {job: plain, event: model.MailTime50},
		"Slurm Array Task Job_id=5_2 (7) Name=w Began, Queued time 00:00:03":         {job: task, event: model.MailBegin},
		"Slurm Array Summary Job_id=5_* (5) Name=w Began":                            {job: whole, event: model.MailBegin},
		"Slurm Array Summary Job_id=5_* (5) Name=w Ended, COMPLETED, ExitCode [0-0]": {job: whole, event: model.MailEnd},
		"Slurm Array Summary Job_id=5_* (5) Name=w Failed, Mixed, ExitCode [0-2]":    {job: whole, event: model.MailFail, array: ArrayResult{MaxCode: 2}},
	} {
		if got := n.subject(); got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}
