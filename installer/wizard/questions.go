package wizard

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/huh"

	"cluster/inventory"
	"cluster/runtime/hostlist"
)

// ErrStopped reports that the administrator left the wizard.
var ErrStopped = errors.New("stopped; nothing was changed")

func ask(ctx context.Context, groups ...*huh.Group) error {
	err := huh.NewForm(groups...).WithTheme(theme()).WithOutput(os.Stdout).RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) || ctx.Err() != nil {
		return ErrStopped
	}
	return err
}

// access is the answers that lead to the hosts, as typed.
type access struct {
	path                         string // of the inventory
	name, hosts, user, key, port string
}

func (a *access) ask(ctx context.Context) error {
	input := func(title, description string, into *string, check func(string) error) *huh.Input {
		return huh.NewInput().Title(title).Description(description).Value(into).
			Validate(func(text string) error { return check(strings.TrimSpace(text)) })
	}
	err := ask(ctx,
		huh.NewGroup(
			input("Hosts", "Names or addresses, with ranges: head node[01-04] or 10.0.0.[10-14]", &a.hosts, errorOf(parseHosts)),
			input("Cluster name", "", &a.name, optional(inventory.ParseClusterName)).Placeholder(defaultName),
		),
		huh.NewGroup(
			input("SSH user", "root, or a user with sudo. Empty: the one that ssh would use.", &a.user, optional(inventory.ParseLoginName)),
			input("SSH key", "Empty: the agent, ssh_config, the usual keys or a password.", &a.key, optional(a.findKey)),
			input("SSH port", "", &a.port, optional(parsePort)).Placeholder("22"),
		))
	for _, answer := range []*string{&a.name, &a.hosts, &a.user, &a.key, &a.port} {
		*answer = strings.TrimSpace(*answer)
	}
	return err
}

func errorOf[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

func optional[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		if text == "" {
			return nil
		}
		return errorOf(parse)(text)
	}
}

// parseHosts reads a list of names and addresses. An address stands in as the name until the host has told its own.
func parseHosts(text string) ([]inventory.Host, error) {
	names, err := hostlist.Expand(text)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 || len(names) > inventory.MaxHosts {
		return nil, fmt.Errorf("give from 1 to %d hosts", inventory.MaxHosts)
	}
	hosts, seen := make([]inventory.Host, len(names)), map[string]bool{}
	for i, name := range names {
		hosts[i].Name = name
		if _, err = inventory.ParseAddress(name); err == nil {
			if _, notIP := netip.ParseAddr(name); notIP == nil {
				hosts[i].Address = name
			} else {
				_, err = inventory.ParseHostName(name)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if seen[strings.ToLower(name)] {
			return nil, fmt.Errorf("%s is listed twice", name)
		}
		seen[strings.ToLower(name)] = true
	}
	return hosts, nil
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("must be a number from 1 to 65535")
	}
	return uint16(port), nil
}

func (a *access) findKey(text string) (string, error) {
	path, err := inventory.ResolvePath(a.path, text)
	if err == nil {
		_, err = os.Stat(path)
	}
	return path, err
}

// ssh returns the answers as the inventory will hold them.
func (a *access) ssh() inventory.SSH {
	port, _ := parsePort(a.port)
	return inventory.SSH{User: a.user, Key: a.key, Port: port}
}

// remedy is what to do about hosts that could not be probed.
type remedy int

const (
	changeAnswers remedy = iota
	tryAgain
	leaveOut
)

func askRemedy(ctx context.Context, bad []string, othersRemain bool) (remedy, error) {
	options := []huh.Option[remedy]{huh.NewOption("Change my answers", changeAnswers), huh.NewOption("Try again", tryAgain)}
	if othersRemain {
		options = append(options, huh.NewOption("Go on without "+hostlist.Compress(bad), leaveOut))
	}
	var choice remedy
	err := ask(ctx, huh.NewGroup(huh.NewSelect[remedy]().Title("Not every host can be used").Options(options...).Value(&choice)))
	return choice, err
}

// listHeight returns the lines that a choice among the hosts takes, with its title and description.
func listHeight(hosts []Found) int { return min(len(hosts), 10) + 2 }

func optionsOf(hosts []Found) []huh.Option[string] {
	options := make([]huh.Option[string], len(hosts))
	for i, h := range hosts {
		options[i] = huh.NewOption(h.Name, h.Name)
	}
	return options
}

// askController has a form of its own, since the proposal for the other roles follows from the answer.
func askController(ctx context.Context, hosts []Found) (string, error) {
	name := proposeController(hosts)
	if len(hosts) == 1 {
		return name, nil
	}
	err := ask(ctx, huh.NewGroup(huh.NewSelect[string]().Title("Controller").Description("Keeps the queue and the history of jobs.").
		Options(optionsOf(hosts)...).Value(&name).Height(listHeight(hosts))))
	return name, err
}

// ask lets the administrator change the proposal.
func (l *layout) ask(ctx context.Context, hosts []Found) error {
	alone := len(hosts) == 1
	pick := func(title, description string, into *[]string) *huh.MultiSelect[string] {
		return huh.NewMultiSelect[string]().Title(title).Description(description).
			Options(optionsOf(hosts)...).Value(into).Height(listHeight(hosts))
	}
	return ask(ctx,
		huh.NewGroup(pick("Compute hosts", "They run the jobs.", &l.compute).Validate(atLeastOne)).WithHide(alone),
		huh.NewGroup(pick("Login hosts", "People submit jobs from these, and from hosts with no other role.", &l.login)).WithHide(alone),
		huh.NewGroup(huh.NewSelect[bool]().Title("Partitions").Value(&l.separate).Options(
			huh.NewOption("Two: batch for the hosts without GPUs, and gpu", true),
			huh.NewOption("One: batch, with every compute host", false),
		)).WithHideFunc(func() bool {
			without, with := l.byGPUs(hosts)
			return without == nil || with == nil
		}),
		huh.NewGroup(huh.NewInput().Title("People to create").Description("User names. Empty if the hosts have their accounts already.").
			Value(&l.users).Validate(checkUsers)),
		huh.NewGroup(huh.NewSelect[bool]().Title("Home folders").Description("A job expects its owner's files on every host.").
			Value(&l.shareHome).Options(
			huh.NewOption("Leave /home as it is", false),
			huh.NewOption("Share the controller's /home over NFS", true),
		)).WithHide(alone),
	)
}

func atLeastOne(names []string) error {
	if len(names) == 0 {
		return errors.New("choose at least one")
	}
	return nil
}

func checkUsers(text string) error {
	seen := map[string]bool{}
	for _, name := range splitWords(text) {
		if _, err := inventory.ParseUserName(name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if seen[name] {
			return fmt.Errorf("%s is listed twice", name)
		}
		seen[name] = true
	}
	return nil
}
