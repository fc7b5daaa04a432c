package auth

import (
	"crypto/ed25519"
	"fmt"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// grantContext selects Ed25519ctx, so that a grant's signature passes for nothing else that the key signs.
const grantContext = "cluster step grant 1"

// Grant entitles the owner of a step's job to launch the step.
func (a *Authority) Grant(step *model.Step) (*wire.Grant, error) {
	encoded, err := step.MarshalMsg(nil)
	if err != nil {
		return nil, fmt.Errorf("encode step %s.%s: %w", step.Attempt.Job, step.ID, err)
	}
	signature, err := a.key.Sign(nil, encoded, &ed25519.Options{Context: grantContext})
	if err != nil {
		return nil, fmt.Errorf("sign step %s.%s: %w", step.Attempt.Job, step.ID, err)
	}
	return &wire.Grant{Step: encoded, Signature: signature}, nil
}

// VerifyGrant returns the step that the authority granted. It is for the node to check that the caller may
// act on the step's job, and to launch a step only once.
func (v *Verifier) VerifyGrant(grant *wire.Grant) (*model.Step, error) {
	key := v.certificate.PublicKey.(ed25519.PublicKey)
	if grant == nil || ed25519.VerifyWithOptions(key, grant.Step, grant.Signature, &ed25519.Options{Context: grantContext}) != nil {
		return nil, model.CodeAccessDenied.With("the step was not granted by this cluster's controller")
	}
	step := new(model.Step)
	if _, err := step.UnmarshalMsg(grant.Step); err != nil {
		return nil, fmt.Errorf("decode a granted step: %w", err)
	}
	return step, nil
}
