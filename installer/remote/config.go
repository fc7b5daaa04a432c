package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"cluster/inventory"
)

const defaultConnectTimeout = 10 * time.Second

// withoutClient is what ssh -G prints by default, for a machine that has no ssh.
const withoutClient = `port 22
identityfile ~/.ssh/id_ed25519
identityfile ~/.ssh/id_ecdsa
identityfile ~/.ssh/id_rsa
userknownhostsfile ~/.ssh/known_hosts
globalknownhostsfile /etc/ssh/ssh_known_hosts
`

// config is how ssh would reach one destination.
type config struct {
	inventoryName string // empty for a jump host
	alias         string // the destination as it was given
	file          string // the ssh_config that replaces the user's, if any
	localUser     string
	home          string

	hostname, port, user string
	hostKeyAlias         string
	proxyJump            string
	proxyCommand         string
	identityFiles        []string
	certificateFiles     []string
	identitiesOnly       bool
	agentSocket          string
	userKnownHosts       []string
	globalKnownHosts     []string
	hashKnownHosts       bool
	acceptNewKeys        bool // StrictHostKeyChecking is no or accept-new
	refuseNewKeys        bool // StrictHostKeyChecking is yes
	batchMode            bool
	connectTimeout       time.Duration
}

// resolveConfig asks ssh itself, which alone knows all of ssh_config, and lays the inventory's settings on top.
func resolveConfig(ctx context.Context, destination string, settings inventory.SSH) (*config, error) {
	me, err := user.Current()
	if err != nil {
		return nil, fmt.Errorf("find out who runs cluster: %w", err)
	}
	cfg := &config{
		alias: destination, file: settings.Config, localUser: me.Username, home: me.HomeDir,
		hostname: destination, user: me.Username,
		agentSocket: os.Getenv("SSH_AUTH_SOCK"), connectTimeout: defaultConnectTimeout,
	}
	text, err := askSSH(ctx, destination, settings)
	if err != nil {
		return nil, err
	}
	cfg.read(text)
	cfg.user = cmp.Or(settings.User, cfg.user)
	if settings.Port != 0 {
		cfg.port = strconv.Itoa(int(settings.Port))
	}
	for _, paths := range [][]string{cfg.identityFiles, cfg.certificateFiles, cfg.userKnownHosts, cfg.globalKnownHosts} {
		for i := range paths {
			paths[i] = cfg.expandPath(paths[i])
		}
	}
	cfg.agentSocket = cfg.expandPath(cfg.agentSocket)
	return cfg, cfg.override(settings)
}

func askSSH(ctx context.Context, destination string, settings inventory.SSH) (string, error) {
	args := []string{"-G", "-T"}
	if settings.Config != "" {
		args = append(args, "-F", settings.Config)
	}
	if settings.User != "" {
		args = append(args, "-l", settings.User)
	}
	if settings.Port != 0 {
		args = append(args, "-p", strconv.Itoa(int(settings.Port)))
	}
	out, err := exec.CommandContext(ctx, "ssh", append(args, "--", destination)...).Output()
	if errors.Is(err, exec.ErrNotFound) && settings.Config == "" {
		return withoutClient, nil
	} else if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("ssh cannot read its configuration: %s", bytes.TrimSpace(exit.Stderr))
	} else if err != nil {
		return "", fmt.Errorf("read the SSH configuration: %w", err)
	}
	return string(out), nil
}

func (c *config) override(settings inventory.SSH) error {
	if settings.KnownHosts != "" {
		c.userKnownHosts = []string{settings.KnownHosts}
	}
	if settings.Key != "" {
		if _, err := os.Stat(settings.Key); err != nil {
			return fmt.Errorf("the inventory's SSH key: %w", err)
		}
		c.identityFiles = append([]string{settings.Key}, c.identityFiles...)
	}
	return nil
}

// read takes in the output of ssh -G.
func (c *config) read(text string) {
	texts := map[string]*string{
		"hostname": &c.hostname, "port": &c.port, "user": &c.user, "hostkeyalias": &c.hostKeyAlias,
		"proxyjump": &c.proxyJump, "proxycommand": &c.proxyCommand,
	}
	flags := map[string]*bool{
		"identitiesonly": &c.identitiesOnly, "hashknownhosts": &c.hashKnownHosts, "batchmode": &c.batchMode,
	}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case value == "none" && key != "identityagent" && key != "user" && key != "hostname":
		case texts[key] != nil:
			*texts[key] = value
		case flags[key] != nil:
			*flags[key] = value == "yes"
		default:
			c.readOther(key, value)
		}
	}
}

func (c *config) readOther(key, value string) {
	switch key {
	case "identityfile":
		c.identityFiles = append(c.identityFiles, value)
	case "certificatefile":
		c.certificateFiles = append(c.certificateFiles, value)
	case "userknownhostsfile":
		c.userKnownHosts = strings.Fields(value)
	case "globalknownhostsfile":
		c.globalKnownHosts = strings.Fields(value)
	case "stricthostkeychecking":
		c.acceptNewKeys = value == "false" || value == "accept-new"
		c.refuseNewKeys = value == "true"
	case "connecttimeout":
		if seconds, err := strconv.Atoi(value); err == nil && seconds > 0 {
			c.connectTimeout = time.Duration(seconds) * time.Second
		}
	case "identityagent":
		if value == "none" {
			c.agentSocket = ""
		} else if value != "SSH_AUTH_SOCK" {
			c.agentSocket = os.ExpandEnv(value)
		}
	}
}

// expand replaces the tokens of ssh_config(5).
func (c *config) expand(text string) string {
	return strings.NewReplacer("%%", "%", "%h", c.hostname, "%n", c.alias, "%p", c.port, "%r", c.user,
		"%u", c.localUser, "%d", c.home).Replace(text)
}

func (c *config) expandPath(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(c.home, c.expand(rest))
	}
	return c.expand(path)
}

func (c *config) address() string { return net.JoinHostPort(c.hostname, c.port) }

// label names the destination in questions.
func (c *config) label() string { return cmp.Or(c.inventoryName, c.alias) }
