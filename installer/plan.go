package installer

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"cluster/auth"
	"cluster/configgen"
	"cluster/installer/agent"
	"cluster/installer/converge"
	"cluster/installer/facts"
	"cluster/installer/preflight"
	"cluster/inventory"
)

// Plan is what it takes to bring the hosts to the inventory.
type Plan struct {
	// Findings holds the notes and warnings of the preflight, and after Apply those of the hosts.
	Findings preflight.Findings
	// Config is the generated configuration. A plan to reset has none.
	Config *configgen.Config

	intent
	inv        *inventory.Inventory
	targets    []*target
	controller *target
	record     *record
	accounts   []converge.Account
	issued     *agent.Issued
	tested     []string // the nodes that have run the test job
}

// intent is what a command wants, beyond what the inventory says.
type intent struct {
	mode    access
	joining []string
	leaving []inventory.Host
}

// Refusal reports that the preflight has found problems.
type Refusal struct{ Findings preflight.Findings }

func (r *Refusal) Error() string {
	lines := []string{"nothing was changed, because of what the preflight found:"}
	for _, finding := range r.Findings.Sorted() {
		lines = append(lines, finding.String())
	}
	return strings.Join(lines, "\n")
}

// Plan locks the hosts, and finds out what has to change on them. The named hosts, which the inventory must
// no longer list, leave the cluster.
func (s *Session) Plan(ctx context.Context, inv *inventory.Inventory, leaving ...inventory.Host) (*Plan, error) {
	return s.plan(ctx, inv, intent{leaving: leaving, mode: locked})
}

// PlanAddition is Plan for an inventory that has gained the named hosts. Only it takes back a removed host.
func (s *Session) PlanAddition(ctx context.Context, inv *inventory.Inventory, names []string) (*Plan, error) {
	p, err := s.plan(ctx, inv, intent{joining: names, mode: locked})
	if err != nil {
		return nil, err
	}
	if err := failures(those(p.targets, func(t *target) bool { return slices.Contains(names, t.Name) })); err != nil {
		return nil, fmt.Errorf("nothing was changed:\n%w", err)
	}
	return p, nil
}

// Preview is Plan without the lock, for a plan that is only looked at.
func (s *Session) Preview(ctx context.Context, inv *inventory.Inventory, leaving ...inventory.Host) (*Plan, error) {
	return s.plan(ctx, inv, intent{leaving: leaving, mode: readOnly})
}

func (s *Session) plan(ctx context.Context, inv *inventory.Inventory, wish intent) (*Plan, error) {
	p, err := s.examine(ctx, inv, wish)
	if err != nil {
		return nil, err
	}
	if p.Findings.Count(preflight.Problem) > 0 {
		return nil, &Refusal{p.Findings}
	}
	return p, s.compare(ctx, p)
}

// examine takes a plan through the preflight, and generates the configuration if it can.
func (s *Session) examine(ctx context.Context, inv *inventory.Inventory, wish intent) (*Plan, error) {
	p := &Plan{inv: inv, intent: wish, targets: targetsOf(slices.Concat(inv.Hosts, wish.leaving)), record: &record{}}
	for _, t := range p.targets[len(inv.Hosts):] {
		t.leaving = true
	}
	p.controller = those(p.targets, isController)[0]
	err := s.survey(ctx, inv, p.targets, wish.mode)
	if err == nil && p.controller.err == nil {
		p.record, err = readRecord(ctx, p.controller)
	}
	if err != nil {
		return nil, err
	}
	survey := s.preflight(ctx, p)
	if p.controller.err == nil {
		p.checkArrivals(survey)
		p.checkDepartures(ctx, survey)
		p.generate(survey)
	}
	p.checkAbsent(survey)
	p.Findings = survey.Findings
	return p, interruption(ctx)
}

func (p *Plan) staying() []*target {
	return those(p.targets, func(t *target) bool { return !t.leaving })
}

func (s *Session) preflight(ctx context.Context, p *Plan) *preflight.Survey {
	survey := &preflight.Survey{Inventory: p.inv, ReplaceExisting: s.options.ReplaceExisting}
	for _, t := range alive(p.staying()) {
		survey.Hosts = append(survey.Hosts, &t.Host)
	}
	survey.CheckHosts()
	survey.ChooseAddresses(func(name string) []netip.Addr { return facts.Resolve(ctx, name) })
	p.accounts = survey.ChooseAccounts(p.record.Accounts, func(keys []string) {
		each(p.staying(), func(t *target) {
			var more facts.Accounts
			more, t.err = agent.Lookup.Call(ctx, t.agent, keys)
			t.Facts.Accounts.Add(more)
		})
	})
	return survey
}

// generate brings the record up to date, and makes the configuration from it.
func (p *Plan) generate(survey *preflight.Survey) {
	for _, t := range p.targets {
		if known, found := p.record.Hosts[t.Name]; t.leaving && found {
			p.record.Former[t.Name] = known.Facts.Address
			delete(p.record.Hosts, t.Name)
		} else if !t.leaving && t.err == nil {
			delete(p.record.Former, t.Name)
			hardware := t.Facts.Hardware.Settle(p.record.Hosts[t.Name].Facts)
			hardware.Address = t.IP
			p.record.Hosts[t.Name] = recordedHost{Roles: t.Roles.Names(), Facts: hardware}
		}
	}
	for _, account := range p.accounts {
		p.record.Accounts[account.Name] = preflight.ID{UID: account.UID, GID: account.GID, Group: account.Group}
	}
	var err error
	if p.Config, err = configgen.Generate(p.inv, p.record.facts(), converge.CurrentPrograms); err != nil {
		survey.Findings.Add(preflight.Problem, nil, err.Error(), "")
		return
	}
	for _, warning := range p.Config.Warnings {
		survey.Findings.Add(preflight.Warning, nil, warning, "")
	}
	ports := p.ports()
	for _, host := range survey.Hosts {
		survey.CheckPorts(host, ports[host.Name])
	}
}

// compare has each host compare itself with its goal.
func (s *Session) compare(ctx context.Context, p *Plan) error {
	if err := p.issue(ctx); err != nil {
		return errors.Join(interruption(ctx), fmt.Errorf("%s: issue certificates: %w", p.controller.Name, err))
	}
	goals, err := newGoals(p, s.options)
	if err != nil {
		return err
	}
	reached := alive(p.targets)
	each(reached, func(t *target) {
		if goal := goals.of(t); goal != nil {
			t.plan, t.err = agent.Prepare.Call(ctx, t.agent, goal)
		}
	})
	for _, t := range reached {
		for _, note := range t.plan.Notes {
			p.Findings.Add(preflight.Warning, []string{t.Name}, facts.Printable(note), "")
		}
	}
	if err := interruption(ctx); err != nil {
		return err
	} else if p.controller.err != nil || p.controller.Installed == nil {
		return failures(reached)
	}
	return nil
}

func (p *Plan) issue(ctx context.Context) error {
	request := agent.IssueRequest{Cluster: p.inv.Name, Revoked: p.record.Revoked}
	for _, t := range p.targets {
		if t.leaving {
			request.Revoke = append(request.Revoke, t.Name)
		} else if t.err == nil {
			request.Hosts = append(request.Hosts, agent.Applicant{
				Name: t.Name, Roles: certifiedRoles(t.Roles), Request: t.found.Request, Certificate: t.found.Certificate,
			})
		}
	}
	issued, err := agent.Issue.Call(ctx, p.controller.agent, request)
	if err == nil {
		p.issued, p.record.Revoked = issued, issued.Revoked
	}
	return err
}

func certifiedRoles(roles inventory.Roles) auth.Roles {
	certified, _ := auth.ParseRoles(roles.Names()...) // the two have the same names
	return certified
}

// Empty reports whether there is nothing to change on the hosts that answered.
func (p *Plan) Empty() bool { return len(p.changing()) == 0 }

func (p *Plan) changing() []*target {
	return those(alive(p.targets), func(t *target) bool { return len(t.plan.Changes) > 0 })
}
