package installer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"cluster/installer/agent"
	"cluster/installer/bundle"
	"cluster/installer/converge"
	"cluster/installer/preflight"
	"cluster/inventory"
)

// Apply carries out a plan, on every host that it can. Its error lists the hosts that are left behind, those
// that the plan could not reach included; running again finishes them.
func (s *Session) Apply(ctx context.Context, p *Plan) error {
	if p.mode != locked {
		return errors.New("a preview cannot be applied")
	}
	changing := p.changing()
	each(changing, func(t *target) {
		if !t.leaving {
			s.configure(ctx, p, t)
		}
	})
	// The others find their controller and their file server at the first try.
	serves := func(t *target) bool { return !t.leaving && p.serves(t) }
	each(those(changing, serves), func(t *target) { s.start(ctx, t) })
	each(those(changing, func(t *target) bool { return !t.leaving && !serves(t) }), func(t *target) { s.start(ctx, t) })

	// A host is wiped only once the controller has let go of it, and a file server after its clients.
	if p.Config == nil || p.controller.err == nil {
		for _, last := range []bool{false, true} {
			each(those(changing, func(t *target) bool { return t.leaving && p.serves(t) == last }), func(t *target) {
				s.configure(ctx, p, t)
				s.start(ctx, t)
			})
		}
	}
	if p.Config != nil && p.controller.err == nil {
		s.verify(ctx, p)
	}
	return p.outcome(ctx)
}

func (p *Plan) serves(t *target) bool {
	exports := slices.ContainsFunc(p.inv.Shared, func(share inventory.Share) bool { return share.Server == t.Name })
	return exports || t.Has(inventory.Controller|inventory.Dbd)
}

func (s *Session) configure(ctx context.Context, p *Plan, t *target) {
	if len(t.plan.Uploads) > 0 {
		s.step(t, Upload, func() error { return upload(ctx, t, p.bundles()) })
	}
	s.step(t, Configure, func() error {
		_, err := agent.Configure.Call(ctx, t.agent, agent.None{})
		return err
	})
}

func upload(ctx context.Context, t *target, bundles []*bundle.Bundle) error {
	for _, programs := range bundles {
		for _, program := range programs.Programs {
			if !slices.Contains(t.plan.Uploads, program.SHA256) {
				continue
			}
			if err := t.agent.Upload(ctx, program); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Session) start(ctx context.Context, t *target) {
	s.step(t, Start, func() (err error) {
		if t.notes, err = agent.Start.Call(ctx, t.agent, agent.None{}); err != nil {
			return err
		} else if t.leaving || !slices.Contains(t.plan.Actions, converge.Reconfigure) {
			return nil
		}
		if _, err := agent.Reconfigure.Call(ctx, t.agent, agent.None{}); err != nil {
			return fmt.Errorf("the controller has not taken the new slurm.conf: %w", err)
		}
		_, err = agent.Settle.Call(ctx, t.agent, converge.Reconfigure)
		return err
	})
}

func (p *Plan) outcome(ctx context.Context) error {
	if err := interruption(ctx); err != nil {
		return err
	}
	p.Findings = nil
	for _, t := range p.targets {
		for _, note := range t.notes {
			p.Findings.Add(preflight.Warning, []string{t.Name}, note, "")
		}
	}
	mustSucceed := p.targets
	if p.Config != nil && p.controller.err == nil { // a dead host is the commonest reason to remove one
		mustSucceed = p.staying()
		for _, t := range those(p.targets, func(t *target) bool { return t.leaving && t.err != nil }) {
			p.Findings.Add(preflight.Warning, []string{t.Name}, "it is cut off, but its files are still on it: "+t.err.Error(),
				"if it comes back, run `cluster remove-node` for it again")
		}
	}
	if err := failures(mustSucceed); err != nil {
		return fmt.Errorf("%w:\n%w", ErrUnfinished, err)
	}
	return nil
}

// ErrUnfinished marks the error of an Apply that has left hosts behind.
var ErrUnfinished = errors.New("the work is not finished on these hosts; mend the cause, and run the command again")

// ControllerDone reports whether Apply has brought the controller to the plan.
func (p *Plan) ControllerDone() bool { return p.controller.err == nil }
