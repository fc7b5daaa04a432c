package srun_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"cluster/runtime/local/localtest"
)

// screen is a real terminal, and what has been written to it.
type screen struct {
	t      *testing.T
	master *os.File
	lock   sync.Mutex
	shown  string
}

// onTerminal starts a script as the foreground of a new terminal of 24 by 80.
func onTerminal(t *testing.T, c *localtest.Cluster, script string) *screen {
	shell := c.Command(t.Context(), script)
	master, err := pty.StartWithSize(shell, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	s := &screen{t: t, master: master}
	var reader sync.WaitGroup
	reader.Go(func() { _, _ = io.Copy(s, master) })
	t.Cleanup(func() { _ = shell.Wait(); master.Close(); reader.Wait() })
	return s
}

func (s *screen) Write(text []byte) (int, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.shown += string(text)
	return len(text), nil
}

// enter types keys, and waits for some text to appear.
func (s *screen) enter(keys, want string) {
	s.t.Helper()
	if _, err := io.WriteString(s.master, keys); err != nil {
		s.t.Fatal(err)
	}
	localtest.Eventually(s.t, func() error {
		s.lock.Lock()
		defer s.lock.Unlock()
		_, rest, found := strings.Cut(s.shown, want)
		if !found {
			return fmt.Errorf("after %q the terminal shows %q, without %q", keys, s.shown, want)
		}
		s.shown = rest
		return nil
	})
}

func TestInteractiveShell(t *testing.T) {
	c := localtest.Start(t, "")
	s := onTerminal(t, c, `before=$(stty -g); PS1='ready> ' srun --pty bash --norc || echo "status $?"
		[ "$(stty -g)" = "$before" ] && echo restored`)
	s.enter("", "ready> ")
	s.enter("echo $SLURM_JOB_NAME $(stty size)\r", "bash 24 80\r\n")

	s.enter(`sh -c 'trap "stty size; exit" WINCH; echo $((6*7)); `+gate+"'\r", "42")
	if err := pty.Setsize(s.master, &pty.Winsize{Rows: 50, Cols: 132}); err != nil {
		t.Fatal(err)
	}
	s.enter("", "50 132")

	s.enter("sh -c 'echo $((7*8)); exec sed s/ping/pong/'\r", "56")
	s.enter("\x1a", "Stopped")
	s.enter("", "ready> ")
	c.Kill("node-n1")
	s.enter("fg\r", "exec sed")
	s.enter("ping\r", "pong\r\n")
	s.enter("\x03", "ready> ")
	s.enter("echo status $?\r", "status 130")
	s.enter("seq 50000; exit 3\r", "\r\n50000\r\n")
	s.enter("", "Exited with exit code 3\r\nstatus 3\r\nrestored")
}

func TestSallocShellKeepsItsJobThroughCtrlC(t *testing.T) {
	c := localtest.Start(t, "")
	s := onTerminal(t, c, `exec salloc -N2 sh -c 'trap "touch go" INT; echo ready; `+gate+`; srun -i none sh -c "echo \$SLURM_NNODES nodes"'`)
	s.enter("", "ready")
	s.enter("\x03", "2 nodes")
	s.enter("", "Relinquishing job allocation 1")
	c.Await("sacct -nXP -o State", "COMPLETED")
}

func TestSalloc(t *testing.T) {
	c := localtest.Start(t, "")
	c.Run("salloc --no-shell -w n2")
	c.Kill("controller")
	c.Expect("srun --jobid=1 printenv SLURMD_NODENAME", "n2")
	c.Expect(`salloc -K sh -c 'scancel $SLURM_JOB_ID; exec sleep 600' 2>&1 || echo $?`,
		"salloc: Granted job allocation 2\nsalloc: Job allocation 2 has been revoked.\n1")
	c.Run(`salloc sh -c 'kill -KILL $PPID' 2>/dev/null || true`)
	c.Await("squeue -h -t all -S i -o %T", "RUNNING\nCANCELLED\nCANCELLED")
}

func TestProgramsAndUnbufferedOutput(t *testing.T) {
	c := localtest.Start(t, "")
	c.Expect(`printf '1 printenv SLURMD_NODENAME\n0 echo first %%t\n' >tasks; srun -l -N2 --multi-prog tasks | sort`, "0: first 0\n1: n2")
	c.Expect("srun -n3 --multi-prog tasks 2>&1 || true", "srun: error: Configuration file tasks invalid, no record for task id 2")
	c.Expect("srun -u sh -c 'test -t 1 && seq 100000' | cksum", c.Run("seq 100000 | cksum"))
}
