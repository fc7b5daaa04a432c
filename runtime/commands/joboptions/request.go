package joboptions

import (
	"errors"
	"fmt"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Refused words the controller's refusal of a job. Slurm's commands check GRES before they ask, so that
// refusal comes without the prefix.
func Refused(prefix string, err error) error {
	if model.CodeOf(err) == model.CodeInvalidGres {
		return err
	}
	return fmt.Errorf("%s: %w", prefix, err)
}

// CheckEmpty refuses the empty values that a JobSpec cannot tell from no value, as Slurm's controller does.
func (o *Options) CheckEmpty() error {
	switch {
	case o.Given("partition") && o.Spec.Partition == "":
		return model.CodeInvalidPartition.With("invalid partition specified: (null)")
	case o.Given("nodes") && o.Spec.Resources.MaxNodes == 0:
		return model.CodeInvalidNodeCount.Err()
	}
	return nil
}

// Forecast answers --test-only.
func (o *Options) Forecast(request *wire.Submit) error {
	c := o.c
	request.TestOnly = true
	var reply wire.Submitted
	err := c.Client.Call(request, &reply)
	if errors.Is(err, client.ErrUncertain) { // nothing was going to be submitted
		err = model.CodeUnavailable.Err()
	}
	switch code := model.CodeOf(err); {
	case code == model.CodeInvalidGres:
		return err
	case code == model.CodeNodeConfigUnavailable: // Slurm gives no cause here
		return cli.Refusal("allocation failure", code.Err())
	case err != nil:
		return cli.Refusal("allocation failure", err)
	case reply.Forecast == nil:
		return model.CodeProtocol.Err()
	case o.Quiet:
		return nil
	}
	clock, err := describe.NewClock(c.Getenv)
	if err != nil {
		c.Report(err)
	}
	f := reply.Forecast
	c.Infof("Job %s to start at %s using %d processors on nodes %s in partition %s",
		reply.ID, clock.Append(nil, f.Start, "Unknown"), f.CPUs, f.NodeList, f.Partition)
	return nil
}
