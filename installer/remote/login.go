package remote

import (
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
)

// login proves to one host who we are.
type login struct {
	dialer *Dialer
	cfg    *config
	clock  *loginClock
	notes  []string // what could not be tried, and why
}

func (l *login) methods() []ssh.AuthMethod {
	// The library tries only the first method of a kind, so all keys come from one callback.
	methods := []ssh.AuthMethod{ssh.PublicKeysCallback(l.signers)}
	if !l.mayAsk() {
		return methods
	}
	passwords := &attempts{
		dialer: l.dialer, kind: "login " + l.cfg.user, host: l.cfg.label(), question: "SSH password for " + l.cfg.user,
	}
	password := func() (string, error) {
		defer l.clock.pause()()
		return passwords.next()
	}
	interactive := func(_, _ string, questions []string, _ []bool) ([]string, error) {
		return l.answer(questions, password)
	}
	return append(methods,
		ssh.RetryableAuthMethod(ssh.PasswordCallback(password), maxTries),
		ssh.RetryableAuthMethod(ssh.KeyboardInteractive(interactive), maxTries))
}

func (l *login) mayAsk() bool { return l.dialer.prompter != nil && !l.cfg.batchMode }

// answer replies to a server's own questions. Only the password is remembered: anything else may be a
// one-time code.
func (l *login) answer(questions []string, password func() (string, error)) ([]string, error) {
	answers := make([]string, len(questions))
	for i, question := range questions {
		question = strings.TrimRight(question, ": ")
		var err error
		if strings.EqualFold(question, "password") {
			answers[i], err = password()
		} else {
			answers[i], err = l.ask(fmt.Sprintf("%s asks %q", l.cfg.label(), question))
		}
		if err != nil {
			return nil, err
		}
	}
	return answers, nil
}

func (l *login) ask(question string) (string, error) {
	defer l.clock.pause()()
	l.dialer.asking.Lock()
	defer l.dialer.asking.Unlock()
	return l.dialer.prompter.Secret(question)
}

func (l *login) explain(err error) error {
	if !l.mayAsk() {
		l.notes = append(l.notes, "no password can be asked for without a terminal")
	}
	cause := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "ssh: handshake failed: "), "ssh: ")
	return fmt.Errorf("the SSH login as %s was refused (%s); check ssh.user and ssh.key in the inventory, and that "+
		"ssh itself gets in", l.cfg.user, strings.Join(append([]string{cause}, l.notes...), "; "))
}
