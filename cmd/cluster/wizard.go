package main

import (
	"context"
	"fmt"

	"cluster/installer"
	"cluster/installer/wizard"
	"cluster/inventory"
)

// showLive sends progress and questions through a live view, which is also where to print.
func showLive(options *installer.Options) *wizard.Terminal {
	view := wizard.Open()
	options.Prompter = promptsAside{view, options.Prompter}
	options.Progress = func(event installer.Event) {
		if event.Phase >= installer.Upload {
			view.Pin()
		}
		view.Show(event.Host, event.Phase.String(), event.Done, event.Err)
	}
	return view
}

// promptsAside keeps the view from drawing over a question.
type promptsAside struct {
	view   *wizard.Terminal
	prompt installer.Prompter
}

func (p promptsAside) TrustHostKey(host, keyType, fingerprint string) (trusted bool, err error) {
	p.view.Aside(func() { trusted, err = p.prompt.TrustHostKey(host, keyType, fingerprint) })
	return trusted, err
}

func (p promptsAside) Secret(question string) (secret string, err error) {
	p.view.Aside(func() { secret, err = p.prompt.Secret(question) })
	return secret, err
}

// interview writes the inventory from the administrator's answers, if there is someone to ask.
func (j *job) interview(ctx context.Context) error {
	view, ok := j.out.(*wizard.Terminal)
	if !ok {
		return fmt.Errorf("there is no %s; write one, or run `cluster init` on a terminal to be asked", j.flags.file)
	}
	return view.Run(ctx, j.flags.file, func(ctx context.Context, inv *inventory.Inventory) []wizard.Found {
		found := make([]wizard.Found, len(inv.Hosts))
		for i, probed := range j.Probe(ctx, inv) {
			found[i] = wizard.Found{Host: inv.Hosts[i], Err: probed.Err}
			if facts := probed.Facts; probed.Err == nil {
				found[i].Hostname, found[i].Hardware = facts.Hostname, facts.Hardware
				found[i].System = fmt.Sprintf("%s, %s", facts.OS.Pretty, facts.Arch)
			}
		}
		return found
	})
}
