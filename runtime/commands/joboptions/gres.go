package joboptions

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/spelling"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// gresOption is what one option asks for. It counts only while that option is given.
type gresOption struct {
	name     string
	requests []model.GresRequest
}

func (o *Options) askGres(name, list string, per model.Per) error {
	requests, err := spelling.ParseGres(list, per)
	o.gres = slices.DeleteFunc(o.gres, func(g gresOption) bool { return g.name == name })
	o.gres = append(o.gres, gresOption{name, requests})
	return cli.WithStatus(1, err)
}

func (o *Options) askGPUs(name, list string, per model.Per) error {
	return o.askGres(name, model.GPU+":"+strings.ReplaceAll(list, ",", ","+model.GPU+":"), per)
}

func (o *Options) setGres(list string) error {
	if !oneOf(list, "help", "list") {
		return o.askGres("gres", list, model.PerNode)
	}
	var cluster wire.NodeList
	if err := o.c.Client.Call(&wire.ListNodes{}, &cluster); err != nil {
		return err
	}
	lines := []string{"Valid gres options are:\n"}
	for _, node := range cluster.Nodes {
		for _, gres := range node.Config.Gres {
			if line := gres.Name + "[[:type]:count]\n"; !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return o.show(strings.Join(lines, ""))
}

// NoGres reports whether --gres=none was given.
func (o *Options) NoGres() bool { s := o.setting("gres"); return s != nil && oneOf(s.value, "none") }

// setTRESPerTask reads a list such as cpu=4,gres/gpu:a100=1.
func (o *Options) setTRESPerTask(list string) error {
	var gres []string
	o.tresCPUs = 0
	for entry := range strings.SplitSeq(list, ",") {
		switch kind := entry[:strings.IndexAny(entry+"=", "=:/")]; kind {
		case "cpu":
			if err := readCount(&o.tresCPUs, entry[min(len("cpu="), len(entry)):]); err != nil {
				return err
			}
		case "gres":
			gres = append(gres, entry)
		case "license":
			return errors.New("--tres-per-task=license is not supported: use --licenses")
		default:
			return cli.WithStatus(1, cli.Fatal("Invalid TRES for --tres-per-task: "+kind))
		}
	}
	return o.askGres("tres-per-task", strings.Join(gres, ","), model.PerTask)
}

// bind reads bindings such as gres/gpu:none, joined by "+". No GRES is nearer to some CPUs than to others, so
// "closest" is all of them. A job's environment repeats the binding that its other options imply.
func (o *Options) bind(name, list string) error {
	var kept []string
	for binding := range strings.SplitSeq(list, "+") {
		_, method, _ := strings.Cut(binding, ":")
		kind, _, _ := strings.Cut(strings.TrimPrefix(method, "verbose,"), ":")
		switch {
		case !strings.HasPrefix(binding, "gres/") ||
			!oneOf(kind, "none", "closest", "per_task", "single", "map", "mask", "map_gpu", "mask_gpu"):
			return fmt.Errorf("Invalid %s argument: %s", name, cmp.Or(method, binding))
		case oneOf(method, "none", "closest"):
			kept = append(kept, binding)
		case !o.inEnv || !oneOf(kind, "per_task", "single"):
			return fmt.Errorf("%s=%s is not supported: --gpus-per-task and --ntasks-per-gpu give tasks their own GPUs", name, method)
		}
	}
	o.Spec.Resources.GresBind = strings.Join(kept, "+")
	return nil
}

func (o *Options) inForce(option gresOption) bool {
	return o.Given(option.name) && (!o.Inherited(option.name) || !o.NoGres())
}

// settleGres joins the requests of all options. Where two ask for the same, the later one counts.
func (o *Options) settleGres() {
	r := &o.Spec.Resources
	for _, option := range o.gres {
		if !o.inForce(option) {
			continue
		}
		for _, request := range option.requests {
			r.Gres = append(slices.DeleteFunc(r.Gres, func(earlier model.GresRequest) bool {
				return earlier.Name == request.Name && earlier.Per == request.Per &&
					(earlier.Type == request.Type || earlier.Type == "" || request.Type == "")
			}), request)
		}
	}
}

// checkGresTypes refuses to choose between a request that names a type and one for the same GRES that does not.
func (o *Options) checkGresTypes() error {
	typed := map[string]bool{}
	for _, option := range o.gres {
		for _, request := range option.requests {
			if !o.inForce(option) || request.Count == 0 {
				continue
			}
			if earlier, seen := typed[request.Name]; seen && earlier != (request.Type != "") {
				return cli.WithStatus(1, errors.New("Invalid GRES specification (with and without type identification)"))
			}
			typed[request.Name] = request.Type != ""
		}
	}
	return nil
}

// checkGres refuses the requests for a job's GPUs that leave a count open.
func (o *Options) checkGres() error {
	r := &o.Spec.Resources
	per := func(per model.Per) bool {
		return slices.ContainsFunc(r.Gres, func(g model.GresRequest) bool { return g.Per == per })
	}
	gpus := slices.ContainsFunc(r.Gres, func(g model.GresRequest) bool { return g.Name == model.GPU })
	var note string
	switch {
	case per(model.PerTask) && !per(model.PerJob) && r.Tasks == 0 && (r.MinNodes == 0 || r.MinNodes != r.MaxNodes):
		note = "Failed to validate job spec. --gpus-per-task or --tres-per-task used without either --gpus or -n/--ntasks is not allowed."
	case per(model.PerSocket) && r.SocketsPerNode == 0:
		note = "--gpus-per-socket option requires --sockets-per-node specification"
	case gpus || r.TasksPerGPU > 0 && r.Tasks > 0:
		return nil
	case r.TasksPerGPU > 0:
		note = "gres_job_state_validate: --ntasks-per-tres needs either a GRES GPU specification or a node/ntask specification"
	case r.CPUsPerGPU > 0:
		note = fmt.Sprintf("Requested cpus_per_tres=gres/gpu:%d but did not request any GPU.", r.CPUsPerGPU)
	case r.Memory.Per == model.PerGPU:
		note = fmt.Sprintf("Requested mem_per_tres=gres/gpu:%d but did not request any GPU.", int64(r.Memory.Size))
	default:
		return nil
	}
	return model.CodeInvalidGres.With(note)
}

// countByGPUs works out the counts of nodes and tasks that follow from asking for GPUs in two ways.
func (o *Options) countByGPUs() error {
	r := &o.Spec.Resources
	refuse := func(note string) error { return model.CodeInvalidGres.With("Failed to validate job spec" + note) }
	perJob, perNode, perTask := r.GPUs(model.PerJob), r.GPUs(model.PerNode), r.GPUs(model.PerTask)
	if perJob > 0 && perJob < r.MinNodes {
		return refuse(", --gpus < -N")
	}
	if perJob > 0 && perNode > 0 {
		nodes := perJob / perNode
		if perJob%perNode != 0 {
			return refuse(", --gpus is not multiple of --gres=gpu/--gpus-per-node")
		} else if r.MaxNodes > 0 && (nodes < r.MinNodes || nodes > r.MaxNodes) {
			return refuse(fmt.Sprintf(". Based on --gpu and --gres=gpu/--gpus-per-node required nodes (%d) doesn't fall "+
				"between min_nodes (%d) and max_nodes (%d) boundaries.", nodes, r.MinNodes, r.MaxNodes))
		}
		r.MinNodes, r.MaxNodes = nodes, nodes
	}
	switch {
	case perTask == 0:
	case perJob == 0:
		r.Tasks = cmp.Or(r.Tasks, r.MinNodes*cmp.Or(r.TasksPerNode, perNode/perTask, 1))
	case perJob%perTask != 0:
		return refuse(", --gpus not multiple of --gpus-per-task")
	case r.Tasks != 0 && r.Tasks != perJob/perTask:
		return refuse(". Based on --gpus and --gpus-per-task number of requested tasks differ from -n/--ntasks.")
	default:
		r.Tasks = perJob / perTask
	}
	return nil
}
