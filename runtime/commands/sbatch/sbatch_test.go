package sbatch

import (
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// command returns a run of sbatch that has no cluster, with a script of these lines on its input.
func command(args, env, lines string) (*cli.Command, *strings.Builder) {
	stderr := new(strings.Builder)
	return &cli.Command{
		Name: "sbatch", Args: strings.Fields(args), Env: strings.Fields(env), Stdin: strings.NewReader("#!/bin/sh\n" + lines),
		Stdout: io.Discard, Stderr: stderr, Client: &client.Client{},
	}, stderr
}

func request(t *testing.T, args, env, lines string) *wire.Submit {
	t.Helper()
	c, _ := command(args, env, lines)
	_, submit, err := prepare(c)
	if err != nil {
		t.Fatalf("%s %s %q: %v", env, args, lines, err)
	}
	return submit
}

func TestWhereTheNameComesFrom(t *testing.T) {
	for _, test := range []struct{ args, env, lines, want string }{
		{"", "", "", "sbatch"},
		{"--wrap true", "", "", "wrap"},
		{"", "SBATCH_JOB_NAME=env", "#SBATCH -J script", "env"},
		{"-J typed", "SBATCH_JOB_NAME=env", "#SBATCH -J script", "typed"},
		{"", "", "\n  \n# note\n#SBATCH -J a'b c'\\ \\#d # e", "ab c #d"},
		{"", "", "#SBATCH -J\n#SBATCH next", "next"},
		{"", "", " #SBATCH -J indented\necho\n#SBATCH -J late", "sbatch"},
		{"", "", "#SBATCH -J slurm\necho\n#PBS -N pbs", "pbs"},
		{"--ignore-pbs", "", "#SBATCH -J slurm\n#PBS -N pbs", "slurm"},
		{"", "", "#PBS -N pbs\n#BSUB -J lsf", "lsf"},
	} {
		if got := request(t, test.args, test.env, test.lines).Spec.Name; got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestResources(t *testing.T) {
	for _, test := range []struct {
		args, env, lines string
		want             model.Resources
	}{
		{"-N2-8 -n3", "", "", model.Resources{MinNodes: 2, MaxNodes: 3, Tasks: 3}},
		{"-w n2,n1,n2", "", "", model.Resources{MinNodes: 2, NodeList: "n[1-2]"}},
		{"-N2-8:3", "", "", model.Resources{MinNodes: 2, MaxNodes: 8, NodeCounts: []int{2, 5, 8}}},
		{
			"-G8 --gpus-per-node=4 --gpus-per-task=2", "", "",
			model.Resources{MinNodes: 2, MaxNodes: 2, Tasks: 4, Gres: []model.GresRequest{
				{Name: "gpu", Count: 8, Per: model.PerJob}, {Name: "gpu", Count: 4, Per: model.PerNode},
				{Name: "gpu", Count: 2, Per: model.PerTask},
			}},
		},
		{"-C a,b --prefer c,d", "", "", model.Resources{Constraint: "a&b", Prefer: "c&d"}},
		{"-N2 -B 1:2", "", "", model.Resources{MinNodes: 2, MaxNodes: 2, Tasks: 4, SocketsPerNode: 1, CoresPerSocket: 2}},
		{"", "SBATCH_MEM_PER_CPU=5", "#SBATCH --mem=1G", model.Resources{Memory: model.Memory{Size: 1024, Per: model.PerNode}}},
		{"", "SBATCH_OVERCOMMIT= SBATCH_SPREAD_JOB=0", "", model.Resources{Overcommit: true}},
		{
			"--gres=gpu:1 --gres=gpu:2 --tres-per-task=cpu=4", "", "",
			model.Resources{CPUsPerTask: 4, Gres: []model.GresRequest{{Name: "gpu", Count: 2, Per: model.PerNode}}},
		},
		{"", "", "#PBS -l nodes=2:ppn=4,mem=2gb", model.Resources{MinNodes: 2, MaxNodes: 2, Tasks: 8, Memory: model.Memory{Size: 2048, Per: model.PerNode}}},
	} {
		if got := request(t, test.args, test.env, test.lines).Spec.Resources; fmt.Sprint(got) != fmt.Sprint(test.want) {
			t.Errorf("%s %s %q: got %+v", test.env, test.args, test.lines, got)
		}
	}
}

func TestExport(t *testing.T) {
	for export, want := range map[string]string{
		"ALL": "A=1 B=2", "NONE": "", "NIL": "", "B,C=3,D": "B=2 C=3", `all,A="x,y"`: `B=2 A="x,y"`,
	} {
		submit := request(t, "--export="+export, "A=1 B=2 SLURM_KEPT=1", "")
		env := strings.Split(strings.TrimSuffix(string(submit.Payload.Env), "\x00"), "\x00")
		if !slices.Contains(env, "SLURM_KEPT=1") || submit.Spec.LoginEnv != (export != "ALL" && export != "NIL") {
			t.Errorf("%s: got %q and LoginEnv %v", export, env, submit.Spec.LoginEnv)
		}
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "SLURM_") })
		if got := strings.Join(env, " "); got != want {
			t.Errorf("%s: got %s, want %s", export, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct {
		args, env, lines string
		status           int
		want             string
	}{
		{"-t soon", "SLURM_EXIT_ERROR=7", "", 255, "error: Invalid --time specification"},
		{"missing.sh", "SLURM_EXIT_ERROR=7", "", 7, "error: Unable to open file missing.sh"},
		{"-n 99999999999", "", "", 1, "Numeric argument (99999999999) too large for --ntasks."},
		{"--mem=1", "", "#SBATCH --mem-per-cpu=1", 1, "fatal: --mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive."},
		{"--gres=gpu:a100:1 --gpus-per-node=1", "", "", 1, "with and without type identification"},
		{"--x11", "", "", 255, "unrecognized option '--x11'"},
		{"--switches=1", "", "", 255, "--switches is not supported"},
		{"", "SBATCH_CONTAINER=x", "", 255, "SBATCH_CONTAINER is set, and --container is not supported"},
		{"-N1 : -N2", "", "", 255, "heterogeneous jobs are not supported"},
		{"", "", "#SBATCH hetjob", 255, "heterogeneous jobs are not supported"},
		{"", "", "#SBATCH -t5 -J 'open", 1, "fatal: sbatch: line 2: Unmatched `'` in [ 'open]"},
		{"", "", "true\r\n", 1, "DOS line breaks"},
		{"/dev/zero", "", "", 1, "over the size limit of 4 MiB"},
		{"-w n[1-99999999]", "", "", 1, "host list is too large"},
		{"-m arbitrary -w n1*99999999", "", "", 1, "host list is too large"},
		{"", "BIG=" + strings.Repeat("x", model.MaxEnvBytes), "", 1, "over the size limit of 4 MiB"},
	} {
		c, stderr := command(test.args, test.env, test.lines)
		if status := Main(c); status != test.status || !strings.Contains(stderr.String(), test.want) {
			t.Errorf("%s %q: got %d and %q, want %d and %q", test.args, test.lines, status, stderr, test.status, test.want)
		}
	}
}

// Workflow managers submit again on Slurm's texts for a lost connection, which could run a job twice.
func TestAnUnansweredJobIsNotCalledFailed(t *testing.T) {
	c, stderr := command("--wrap true", "", "")
	c.Client = &client.Client{Socket: filepath.Join(t.TempDir(), "s"), Patience: time.Millisecond}
	listener, err := net.Listen("unix", c.Client.Socket)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = listener.Close()
			_ = wire.NewStream(conn).Receive(new(wire.Header))
			_ = conn.Close()
		}
	}()
	status, text := Main(c), stderr.String()
	if status != 1 || !strings.Contains(text, "may or may not") || strings.Contains(text, "timed out") || strings.Contains(text, "failed") {
		t.Errorf("got %d and %q", status, text)
	}
}

func FuzzScript(f *testing.F) {
	f.Add("#SBATCH -J 'a b' -N2-4 -n3 --gres=gpu:a100:2 -m plane=2 --signal=B:USR1@5 # note\n#SBATCH --tres-per-task=cpu=2 -B 1:2")
	f.Add("#PBS -l nodes=2:ppn=4,select=1:ncpus=4:mpiprocs=2 -m abe -W umask=022\n")
	f.Add("#BSUB -n 2,4 -M 100\n#SBATCH --gpu-bind=none --export=A='1,2' --begin=noon")
	f.Fuzz(func(t *testing.T, lines string) {
		if strings.ContainsAny(lines, "/F") || strings.Contains(lines, "-f") || strings.Contains(lines, "nodef") {
			t.Skip("it could name a file")
		}
		c, _ := command("", "", lines)
		if _, submit, err := prepare(c); err == nil {
			r := submit.Spec.Resources
			if string(submit.Payload.Script) != "#!/bin/sh\n"+lines || r.MaxNodes != 0 && r.MinNodes > r.MaxNodes || r.Tasks != 0 && r.MaxNodes > r.Tasks {
				t.Errorf("got %+v", submit)
			}
		}
	})
}
