package remote

import (
	"errors"
	"fmt"
)

// maxTries is how often the administrator may mistype a password.
const maxTries = 3

var errNoTerminal = errors.New("there is no terminal to ask on")

// secret is the latest answer to one kind of question. Its serial number counts the answers.
type secret struct {
	text   string
	serial int
	err    error
}

// attempts hands one host the answers to try for one kind of secret. The administrator is asked only when
// the host has rejected the latest answer, so a password that all hosts share is typed once.
type attempts struct {
	dialer   *Dialer
	kind     string
	question string
	host     string
	last     int // the serial number of the answer last handed out
	count    int
}

func (a *attempts) next() (string, error) {
	d := a.dialer
	if d.prompter == nil {
		return "", errNoTerminal
	}
	if a.count++; a.count > maxTries {
		return "", errors.New("the password was wrong three times")
	}
	d.asking.Lock()
	defer d.asking.Unlock()
	latest := d.secrets[a.kind]
	if latest.serial == a.last && latest.err == nil {
		question := a.question
		if a.last > 0 {
			question = fmt.Sprintf("%s refused that. %s", a.host, question)
		}
		latest.serial++
		latest.text, latest.err = d.prompter.Secret(question)
		d.secrets[a.kind] = latest
	}
	a.last = latest.serial
	return latest.text, latest.err
}
