package joboptions

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/spelling"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

func (o *Options) setNodes(text string) (err error) {
	r := &o.Spec.Resources
	if r.NodeCounts = nil; !strings.ContainsAny(text, ",:") {
		r.MinNodes, r.MaxNodes, err = spelling.ParseNodeCount(text)
		return err
	}
	counts, err := model.ParseTaskSet(text)
	if err != nil || counts[0].First == 0 {
		return fmt.Errorf(`"%s" is not a valid node count`, text)
	} else if counts.Count() > model.MaxNodeCounts {
		return fmt.Errorf("--nodes may list at most %d counts", model.MaxNodeCounts)
	}
	for count := range counts.All() {
		r.NodeCounts = append(r.NodeCounts, int(count))
	}
	r.MinNodes, r.MaxNodes = r.NodeCounts[0], r.NodeCounts[len(r.NodeCounts)-1]
	return nil
}

func (o *Options) setExclusive(text string) error {
	switch strings.ToLower(text) {
	case "", "exclusive":
		o.Spec.Resources.Exclusive = model.ExclusiveNode
	case "user":
		o.Spec.Resources.Exclusive = model.ExclusiveUser
	case "mcs":
		return errors.New("--exclusive=mcs is not supported: " + noMCS)
	case "topo":
		return errors.New("--exclusive=topo is not supported: " + noTopology)
	default:
		return errInvalid
	}
	return nil
}

// setNodeShape reads SOCKETS[:CORES[:THREADS]], where each is a least count, a range or "*".
func (o *Options) setNodeShape(text string) error {
	r := &o.Spec.Resources
	targets := [...]*int{&r.SocketsPerNode, &r.CoresPerSocket, &r.ThreadsPerCore}
	for i, part := range strings.SplitN(text, ":", len(targets)) {
		least, _, _ := strings.Cut(part, "-")
		if part != "*" && part != "" && readCount(targets[i], least) != nil {
			return badNumber(part).about([...]string{"first", "second", "third"}[i] + " arg of -B")
		}
	}
	return nil
}

// setDistribution reads NODES[:SOCKETS[:CORES]][,Pack|NoPack]. The later levels only matter to CPU binding.
func (o *Options) setDistribution(text string) error {
	var dist model.Distribution
	for part := range strings.SplitSeq(strings.ToLower(text), ",") {
		method, later, leveled := strings.Cut(part, ":")
		method, size, sized := strings.Cut(method, "=")
		if leveled && !allOf(strings.Replace(later, ":", ",", 1), "*", "block", "cyclic", "fcyclic") ||
			sized && method != "plane" {
			return errInvalid
		}
		switch method {
		case "pack", "nopack":
			dist.Pack = method == "pack"
		case "*", "block":
			dist.Method = model.DistributeBlock
		case "cyclic":
			dist.Method = model.DistributeCyclic
		case "arbitrary", "hostfile":
			dist.Method = model.DistributeArbitrary
		case "plane":
			if dist.Method = model.DistributePlane; !sized {
				size = o.c.Getenv("SLURM_DIST_PLANESIZE")
			}
			if readCount(&dist.Plane, size) != nil {
				o.c.Errorf("Invalid plane size or size not specified")
				return errInvalid
			}
		default:
			return errInvalid
		}
	}
	o.Spec.Resources.Distribution = dist
	return nil
}

func (o *Options) setNodeFile(path string) (err error) {
	if o.Spec.Resources.NodeList, err = readHostFile(path); err != nil {
		return fmt.Errorf("%w\nInvalid --nodefile node file", err)
	}
	return nil
}

// readHostFile reads host lists, one or more to a line, with comments after "#".
func readHostFile(path string) (string, error) {
	text, err := ReadFile(path, model.MaxSpecBytes)
	if err != nil {
		return "", fmt.Errorf("slurm_allocate_resources error opening file %s, %s", path, cli.Strerror(err))
	}
	var lists []string
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		line, _, _ = strings.Cut(line, "#")
		lists = append(lists, strings.Fields(line)...)
	}
	if len(lists) == 0 {
		return "", fmt.Errorf("Hostlist is empty: %s", path)
	}
	return strings.Join(lists, ","), nil
}

// ReadFile reads a file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(file, limit)
}

// ErrTooLarge reports input past its limit.
var ErrTooLarge = errors.New("it is over the size limit")

// ReadAll reads at most limit bytes, and stops at once if there are more.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20)
	}
	return data, err
}

// expandHosts expands a host list in which NAME*COUNT repeats a name.
func expandHosts(list string) ([]string, error) {
	entries, err := hostlist.Expand(list)
	if err != nil || !strings.Contains(list, "*") {
		return entries, err
	}
	var hosts []string
	for _, entry := range entries {
		name, times, _ := strings.Cut(entry, "*")
		count, err := strconv.Atoi(times)
		if err != nil || count < 1 {
			name, count = entry, 1
		}
		if count > hostlist.MaxNames-len(hosts) {
			return nil, hostlist.ErrTooLarge
		}
		hosts = append(hosts, slices.Repeat([]string{name}, count)...)
	}
	return hosts, nil
}

// readHostFiles reads the files that stand for host lists.
func (o *Options) readHostFiles() (err error) {
	r := &o.Spec.Resources
	if file := o.c.Getenv("SLURM_HOSTFILE"); file != "" && r.NodeList == "" {
		if r.NodeList, err = readHostFile(file); err != nil {
			return err
		}
	}
	for _, list := range []*string{&r.NodeList, &r.Exclude} {
		if strings.Contains(*list, "/") {
			if *list, err = readHostFile(*list); err != nil {
				return err
			}
		}
	}
	return nil
}

// settleHosts lets the nodes that are named set the counts.
func (o *Options) settleHosts() error {
	r := &o.Spec.Resources
	arbitrary := r.Distribution.Method == model.DistributeArbitrary
	switch {
	case arbitrary && r.NodeList == "":
		return errors.New("With Arbitrary distribution you need to specify a nodelist or hostfile with the -w option")
	case arbitrary && o.Typed("nodes"):
		return errors.New("--nodes is incompatible with --distribution=arbitrary")
	case r.NodeList == "":
		return nil
	}
	hosts, err := expandHosts(r.NodeList)
	if errors.Is(err, hostlist.ErrTooLarge) {
		return cli.Fatal("Invalid node list specified: " + err.Error())
	} else if err != nil {
		return cli.Fatal("Invalid node list specified")
	}
	if arbitrary {
		if !o.Typed("ntasks") {
			r.Tasks = len(hosts)
		} else if r.Tasks > len(hosts) {
			return fmt.Errorf("You asked for %d tasks, but only specified %d nodes", r.Tasks, len(hosts))
		}
		hosts = hosts[:r.Tasks]
		r.Distribution.Hosts = slices.Clone(hosts)
	}
	hostlist.Sort(hosts)
	hosts = slices.Compact(hosts)
	r.NodeList = hostlist.Compress(hosts)
	switch {
	case arbitrary || !o.Given("nodes") && o.Step.Job.ID != 0:
		r.MinNodes, r.MaxNodes = len(hosts), len(hosts)
	case !o.Given("nodes"): // a job gets further nodes if its tasks need them
		r.MinNodes = len(hosts)
	}
	return nil
}
