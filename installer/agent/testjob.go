package agent

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"cluster/installer/converge"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

const (
	// nobody is the unprivileged user that every distribution has, under one number.
	nobody       = 65534
	testJobName  = "cluster-test"
	testPatience = time.Minute
	maxTestJobs  = 16
)

// testNodes waits for the nodes to register, and runs a job on each as a user would.
func testNodes(ctx context.Context, names []string) (map[string]Outcome, error) {
	var list *wire.NodeList
	var failure error
	_ = retry(ctx, daemonPatience, func() error {
		if list, failure = listNodes(ctx, None{}); failure != nil {
			return failure
		}
		if slices.ContainsFunc(list.Nodes, func(n *model.Node) bool { return silent(n) && slices.Contains(names, n.Config.Name) }) {
			return errors.New("a node has not registered") // its Outcome will say so
		}
		return nil
	})
	if failure != nil {
		return nil, failure
	}
	results := make([]Outcome, len(list.Nodes))
	var jobs errgroup.Group
	jobs.SetLimit(maxTestJobs)
	for i, node := range list.Nodes {
		if slices.Contains(names, node.Config.Name) {
			jobs.Go(func() error { results[i] = testNode(ctx, node, openPartition(list, i)); return nil })
		}
	}
	err := jobs.Wait()
	outcomes := map[string]Outcome{}
	for _, name := range names {
		outcomes[name] = Outcome{Failure: "the controller does not know this node"}
		if i := slices.IndexFunc(list.Nodes, func(n *model.Node) bool { return n.Config.Name == name }); i >= 0 {
			outcomes[name] = results[i]
		}
	}
	return outcomes, err
}

func silent(node *model.Node) bool { return node.Unknown() || node.NotResponding }

// openPartition returns a partition of the node that takes a small job from anyone, or "".
func openPartition(list *wire.NodeList, node int) string {
	for _, info := range list.Partitions {
		p := info.Partition
		if slices.Contains(info.Nodes, node) && p.State == model.PartitionUp && !p.RootOnly && p.MinNodes <= 1 && p.AllocNodes == "" &&
			len(p.AllowGroups)+len(p.AllowAccounts)+len(p.AllowQOS)+len(p.DenyQOS) == 0 {
			return p.Name
		}
	}
	return ""
}

func testNode(ctx context.Context, node *model.Node, partition string) Outcome {
	switch {
	case silent(node):
		return Outcome{Failure: "its node daemon has not registered with the controller"}
	case !node.Usable() && node.Automatic:
		return Outcome{Failure: "the controller has taken it out of service: " + node.Reason}
	case !node.Usable():
		return Outcome{Skipped: "it is out of service: " + node.Reason}
	case partition == "":
		return Outcome{Skipped: "none of its partitions is open to everyone"}
	case node.Used.Jobs > 0:
		return Outcome{Skipped: "it already runs jobs from the queue"}
	}
	ctx, cancel := context.WithTimeout(ctx, testPatience)
	defer cancel()
	srun := exec.CommandContext(ctx, converge.CommandFolder+"/srun", "--quiet", "--immediate=20", "--job-name="+testJobName,
		"--partition="+partition, "--nodelist="+node.Config.Name, "--time=1", "id", "-u")
	srun.Dir, srun.Env = "/", []string{"PATH=/usr/bin:/bin"}
	srun.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := srun.CombinedOutput()
	if err == nil && slices.Contains(strings.Fields(string(out)), strconv.Itoa(nobody)) {
		return Outcome{}
	} else if strings.Contains(string(out), model.CodeNodesBusy.String()) {
		return Outcome{Skipped: "it already runs jobs from the queue"}
	}
	return Outcome{Failure: fmt.Sprintf("a test job failed (%v): %s", err, strings.Join(strings.Fields(string(out)), " "))}
}
