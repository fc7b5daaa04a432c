// Package daemon gives the four daemons what they have in common: configuration, credentials, the network
// and the gate.
package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"cluster/auth"
	"cluster/runtime/model"
	"cluster/runtime/paths"
	"cluster/runtime/reread"
	"cluster/runtime/slurmconf"
	"cluster/runtime/transport"
	"cluster/runtime/users"
	"cluster/runtime/wire"
)

// Kind is one of the daemons.
type Kind string

// The daemons, by their subcommands.
const (
	Controller Kind = "controller"
	Dbd        Kind = "dbd"
	Node       Kind = "node"
	Relay      Kind = "relay"
)

// needs returns the role that a host must have to run the daemon, if any, and whose files it reads.
func (k Kind) needs() (auth.Roles, auth.Account) {
	switch k {
	case Controller:
		return auth.Controller, auth.SlurmAccount
	case Dbd:
		return auth.Dbd, auth.SlurmAccount
	case Node:
		return auth.Compute, auth.RootAccount
	}
	return 0, auth.MungeAccount
}

// Options tells Open which daemon to prepare.
type Options struct {
	Kind Kind
	Root paths.Root
	Log  *slog.Logger
	// Host, if set, must be the name in the certificate.
	Host string
	// Socket, if set, is used instead of the port in the configuration. The Env takes it over.
	Socket *net.UDPConn
	// Ready, if set, is called instead of telling systemd.
	Ready func()
}

// Env is what a daemon's Run function gets.
type Env struct {
	Root        paths.Root
	Host        string // as the certificate and slurm.conf name it
	Log         *slog.Logger
	Config      *model.Config // as it was at the start
	Credentials *auth.Credentials
	Users       *users.Directory
	Endpoint    *transport.Endpoint
	// LevelOf is auth.Gate's, for a daemon that knows the accounts. It is set before Serve.
	LevelOf func(ctx context.Context, user model.UID) model.AdminLevel

	config     *reread.File[*model.Config]
	controller *transport.Client
	ready      func()
}

// Open reads the host's files and binds the daemon's socket.
func Open(options Options) (env *Env, err error) {
	env = &Env{Root: options.Root, Log: options.Log, Users: users.New(), ready: options.Ready}
	role, account := options.Kind.needs()
	if env.Credentials, err = auth.Load(env.Root, account); err != nil {
		return nil, fmt.Errorf("load the credentials: %w", err)
	}
	identity := env.Credentials.Identity
	if env.Host = identity.Host; options.Host != "" && options.Host != env.Host {
		return nil, fmt.Errorf("%s is the certificate of %s, not of %s", env.Root.HostCertificate(), env.Host, options.Host)
	} else if role != 0 && !identity.Roles.Has(role) {
		return nil, fmt.Errorf("%s lacks the %s role: its certificate names %s", env.Host, role, identity.Roles)
	}
	if env.config, err = reread.Open(env.Root.SlurmConf(), env.loadConfig); err != nil {
		return nil, err
	}
	env.Config = env.CurrentConfig()
	socket := options.Socket
	if socket == nil {
		if socket, err = bind(options.Kind, env.Config, env.Host); err != nil {
			return nil, err
		}
	}
	env.Endpoint = transport.NewEndpoint(socket, string(options.Kind), env.Credentials, env.Log)
	env.controller = env.Endpoint.Client(transport.Route{
		Role:  auth.Controller,
		Hosts: func() []model.Host { return env.CurrentConfig().Settings.Controllers },
		Relay: options.Kind == Relay,
	})
	return env, nil
}

// Close ends every connection and frees the socket.
func (e *Env) Close() { e.Endpoint.Close() }

func (e *Env) loadConfig(path string) (*model.Config, error) {
	config, warnings, err := slurmconf.Load(path)
	for _, warning := range warnings {
		e.Log.Warn(warning)
	}
	return config, err
}

// CurrentConfig returns slurm.conf as it is now, or as it last was without a fault.
func (e *Env) CurrentConfig() *model.Config {
	config, err := e.config.Current()
	if err != nil {
		e.Log.Error("keeping the previous configuration", "error", err)
	}
	return config
}

// Controller returns the daemon's standing connection to the controller.
func (e *Env) Controller() *transport.Client { return e.controller }

// Ready says that the daemon has started. Requests that arrive before Serve wait for it.
func (e *Env) Ready() {
	if e.ready != nil {
		e.ready()
	} else if _, err := systemd.SdNotify(true, systemd.SdNotifyReady); err != nil {
		e.Log.Warn("cannot tell systemd that the daemon is ready", "error", err)
	}
}

// Handler serves a request that the gate has admitted. See transport.Handler for ctx and stream.
type Handler func(ctx context.Context, who *auth.Principal, header *wire.Header, stream *wire.Stream) error

// Serve answers requests until ctx ends, and waits for the handlers. hasJob is auth.Gate's HasJob. The
// account that the daemon runs as counts as SlurmUser.
func (e *Env) Serve(ctx context.Context, hasJob func(user model.UID, host string) bool, handle Handler) error {
	gate := &auth.Gate{
		SlurmUser: model.UID(os.Geteuid()),
		HasJob:    hasJob,
		InGroup:   func(user model.UID, group model.GID) bool { return e.Users.InGroup(ctx, user, group) },
	}
	if e.LevelOf != nil {
		gate.LevelOf = func(user model.UID) model.AdminLevel { return e.LevelOf(ctx, user) }
	}
	return e.Endpoint.Serve(ctx, func(ctx context.Context, peer auth.Peer, header *wire.Header, stream *wire.Stream) error {
		who, err := gate.Admit(peer, header)
		if err != nil {
			return err
		}
		return handle(ctx, who, header, stream)
	})
}
