package relay

import (
	"fmt"
	"sync"
	"time"

	"cluster/auth"
	"cluster/runtime/daemon"
	"cluster/runtime/model"
	"cluster/runtime/transport"
	"cluster/runtime/wire"
)

// linger is how long a connection to dbd or a node stands unused. The one to the controller stands for good.
const linger = 5 * time.Minute

// router holds the relay's connections.
type router struct {
	env *daemon.Env
	dbd *transport.Client

	mutex   sync.Mutex
	nodes   map[string]*transport.Client
	config  *model.Config
	indexed map[string]model.Host // the nodes of config
}

func newRouter(env *daemon.Env) *router {
	r := &router{env: env, nodes: map[string]*transport.Client{}}
	r.dbd = r.newClient(auth.Dbd, func() []model.Host { return daemon.Hosts(daemon.Dbd, env.CurrentConfig()) })
	return r
}

func (r *router) newClient(role auth.Roles, hosts func() []model.Host) *transport.Client {
	return r.env.Endpoint.Client(transport.Route{Hosts: hosts, Role: role, Relay: true, Linger: linger})
}

func (r *router) route(header *wire.Header) (*transport.Client, error) {
	switch header.Op.Service() {
	case wire.ServiceController:
		return r.env.Controller(), nil
	case wire.ServiceDbd:
		return r.dbd, nil
	case wire.ServiceNode:
		return r.node(header.Node)
	}
	return nil, model.CodeNotSupported.With(fmt.Sprintf("unknown operation %d", header.Op))
}

func (r *router) node(name string) (*transport.Client, error) {
	if r.locate(name) == nil {
		return nil, model.CodeInvalidNodeName.With(fmt.Sprintf("slurm.conf on %s has no node %q", r.env.Host, name))
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.nodes[name] == nil {
		r.nodes[name] = r.newClient(auth.Compute, func() []model.Host { return r.locate(name) })
	}
	return r.nodes[name], nil
}

// locate returns a node's address, or nothing.
func (r *router) locate(name string) []model.Host {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if config := r.env.CurrentConfig(); config != r.config {
		r.config, r.indexed = config, make(map[string]model.Host, len(config.Nodes))
		for _, host := range daemon.Hosts(daemon.Node, config) {
			r.indexed[host.Name] = host
		}
	}
	if host, found := r.indexed[name]; found {
		return []model.Host{host}
	}
	return nil
}
