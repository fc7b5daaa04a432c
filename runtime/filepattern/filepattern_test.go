package filepattern

import (
	"strings"
	"testing"

	"cluster/runtime/model"
)

func values(step model.StepID, array *model.Array) Values {
	job := &model.Job{ID: 12, Array: array, Owner: model.Owner{User: "alice"}, Spec: &model.JobSpec{Name: "a%j"}}
	return Values{Job: job, Step: step, Node: "n3", NodeIndex: 1, Rank: 7}
}

func TestExpand(t *testing.T) {
	batch, step := values(model.BatchStep, nil), values(2, nil)
	task := values(model.BatchStep, &model.Array{ID: 9, Task: 13})
	for _, test := range []struct {
		pattern string
		values  Values
		want    string
	}{
		{"%x-%j-%u-%N", batch, "a%j-12-alice-n3"},
		{"%A_%a.%b", batch, "12_4294967294.4"},
		{"%A_%03a.%3b", task, "9_013.003"},
		{"%J %7s", batch, "12 batch"},
		{"%5J %3s %2t %n", step, "00012.2 002 07 1"},
		{"%12j %99999999999999999999j", batch, "0000000012 0000000012"},
		{"%5N %5u", batch, "n3 alice"},
		{"100%% %%j", batch, "100% %j"},
		{"%z %3z %5%-%5", batch, "%z 3z 5%-5"},
		{"end%", batch, "end%"},
		{`\%j-%j`, batch, "%j-%j"},
		{`\\%j`, batch, `\%j`},
	} {
		if got := Expand(test.pattern, test.values); got != test.want {
			t.Errorf("Expand(%q) = %q, want %q", test.pattern, got, test.want)
		}
	}
}

func TestPerTask(t *testing.T) {
	for pattern, want := range map[string]bool{"%t": true, "a%3n": true, "%N": true, "%j.%s": false, "%%t": false, `\%t`: false} {
		if PerTask(pattern) != want {
			t.Errorf("PerTask(%q) = %v", pattern, !want)
		}
	}
}

func TestBatchDefaults(t *testing.T) {
	task := values(model.BatchStep, &model.Array{ID: 9, Task: 13})
	if got := Path(BatchIO(task.Job).Stderr, "/work", task); got != "/work/slurm-9_13.out" {
		t.Errorf("standard error is %q", got)
	}
	if got := Path(BatchIO(task.Job).Stdin, "/work", task); got != "/dev/null" {
		t.Errorf("standard input is %q", got)
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("%5J-%")
	f.Fuzz(func(t *testing.T, text string) {
		Expand(text, values(0, nil))
		escaped := strings.ReplaceAll(text, "%", "%%")
		if got := Expand(escaped, values(0, nil)); got != text && !strings.Contains(text, `\`) {
			t.Errorf("Expand(%q) = %q", escaped, got)
		}
	})
}
