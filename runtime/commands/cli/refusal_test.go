package cli

import (
	"fmt"
	"testing"

	"cluster/runtime/client"
	"cluster/runtime/model"
)

func TestAControllerThatHangsIsReportedInSlurmsWords(t *testing.T) {
	const want = "slurm_load_jobs error: Unable to contact slurm controller (connect failure)"
	uncertain := fmt.Errorf("%w: %w", client.ErrUncertain, model.CodeUnavailable.Err())
	if got := Refusal("slurm_load_jobs error", uncertain).Error(); got != want {
		t.Errorf("got %q", got)
	}
}
