package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"cluster/runtime/commands/getopt"
	"cluster/runtime/model"
)

func TestExit(t *testing.T) {
	refusal := model.CodeInvalidPartition.With("invalid partition specified: x")
	for _, test := range []struct {
		err    error
		status int
		stderr string
	}{
		{nil, 0, ""},
		{WithStatus(9, Status(3)), 3, ""},
		{errors.New("one\n100%"), 1, "tool: error: one\ntool: error: 100%\n"},
		{WithStatus(255, WithStatus(2, Fatal("no"))), 2, "tool: fatal: no\n"},
		{getopt.SyntaxError("invalid option -- 'z'"), 1, "tool: invalid option -- 'z'\nTry \"tool --help\" for more information\n"},
		{Refusal("slurm_load_jobs error", model.CodeInvalidJobID.Err()), 1, "slurm_load_jobs error: Invalid job id specified\n"},
		{
			fmt.Errorf("failed: %w", refusal), 1,
			"tool: error: invalid partition specified: x\ntool: error: failed: Invalid partition name specified\n",
		},
	} {
		var stderr strings.Builder
		c := Command{Name: "tool", Stderr: &stderr}
		if status := c.Exit(test.err); status != test.status || stderr.String() != test.stderr {
			t.Errorf("%v: got %d and %q, want %d and %q", test.err, status, stderr.String(), test.status, test.stderr)
		}
	}
}
