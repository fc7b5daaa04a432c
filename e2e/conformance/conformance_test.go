//go:build e2e

// Package conformance compares the commands with recordings of real Slurm. See README.md.
package conformance

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var (
	onSlurm = flag.Bool("slurm", false, "run on real Slurm")
	record  = flag.Bool("record", false, "with -slurm, rewrite the recordings")
	all     = flag.Bool("all", false, "also run the files that are not known to pass")
	keep    = flag.Bool("keep", false, "keep the scratch folders")
	atOnce  = flag.Int("j", 4, "how many files to run at once")
	bin     = flag.String("bin", "../../bin", "the `folder` of the programs")
)

// required reports whether a file must pass. The others describe features that are still missing.
func required(name string) bool {
	prefixes := []string{
		"account-sacct", "account-steps", "array-", "batch-", "control-", "depend-", "view-",
		"account-usage", "policy-preempt", "policy-schedule",
		"resource-gpus", "resource-nodes", "resource-time", "resource-hooks", "step-",
		"policy-limits", "policy-priority", "policy-sacctmgr",
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// differences returns the checks that differ from Slurm on purpose, as "FILE: CHECK". The reasons are in
// docs/compatibility.md.
func differences() []string {
	return nil
}

type tally struct{ passed, failed, different atomic.Int32 }

func TestConformance(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Fatal("the cases need root, for their namespaces and users")
	}
	if *record && !*onSlurm {
		t.Fatal("-record needs -slurm")
	}
	scripts, err := filepath.Glob("cases/*.sh")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	launcher := findLauncher(t)
	var total tally
	var files sync.WaitGroup
	turns := make(chan struct{}, *atOnce) // the cases mostly wait, so t.Parallel's one for each core is too few
	for _, script := range scripts {
		name := strings.TrimSuffix(filepath.Base(script), ".sh")
		if required(name) || *all || *onSlurm {
			turns <- struct{}{}
			files.Go(func() {
				t.Run(name, func(t *testing.T) { runFile(t, name, launcher, &total) })
				<-turns
			})
		}
	}
	files.Wait()
	t.Logf("%d passed, %d failed, %d differ on purpose", total.passed.Load(), total.failed.Load(), total.different.Load())
}

// findLauncher returns the command that runs another inside a cluster.
func findLauncher(t *testing.T) []string {
	if *onSlurm {
		withSlurm, err := filepath.Abs("../reference/with-slurm")
		must(t, err)
		mustRun(t, withSlurm, "--prepare")
		return []string{withSlurm}
	}
	programs, err := filepath.Glob(filepath.Join(*bin, "cluster*"))
	if err != nil || len(programs) == 0 {
		t.Fatalf("no programs in %s; run `make build`", *bin)
	}
	public := publicFolder(t, "suite-bin.") // alice and bob may be unable to reach the originals
	mustRun(t, "install", append([]string{"-m", "755", "-t", public}, programs...)...)
	return []string{filepath.Join(public, "cluster"), "local"}
}

func runFile(t *testing.T, name string, launcher []string, total *tally) {
	s := newScratch(t, read(t, filepath.Join("cases", name+".sh")))
	complete := s.run(t, launcher)
	got, recording := s.collect(t), filepath.Join("cases", name+".out")
	if *record && complete {
		must(t, os.WriteFile(recording, []byte(got.String()), 0o644))
	}
	want := parseRecording(read(t, recording))
	for _, check := range checkNames(want, got) {
		problem := compare(check, want, got)
		switch excused := !*onSlurm && slices.Contains(differences(), name+": "+check); {
		case excused && problem == "":
			t.Errorf("%s\nnow matches Slurm; take it off the list of differences", check)
		case excused:
			total.different.Add(1)
		case problem == "":
			total.passed.Add(1)
		default:
			total.failed.Add(1)
			t.Errorf("FAIL %s: %s\n%s", name, check, problem)
		}
	}
	if !complete {
		t.Error("the file did not run to its end")
	}
	if t.Failed() {
		t.Log("the cluster's output:\n" + s.log(t))
	}
}

// compare returns what is wrong with a check, or "" if it passed.
func compare(check string, want, got results) string {
	wanted, recorded := want.find(check)
	actual, ran := got.find(check)
	switch {
	case !ran:
		return "not run"
	case !recorded:
		return "not recorded"
	case actual != wanted:
		return udiff.Unified("slurm", "actual", wanted, actual)
	case strings.Contains(actual, timedOut):
		return "timed out"
	}
	return ""
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustRun(t *testing.T, program string, args ...string) {
	t.Helper()
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		must(t, fmt.Errorf("%s: %w\n%s", program, err, output))
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}
