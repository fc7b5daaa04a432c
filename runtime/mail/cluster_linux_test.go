package mail

import (
	"bytes"
	"net/mail"
	"regexp"
	"slices"
	"testing"

	"cluster/runtime/local/localtest"
)

func startCluster(t *testing.T, mailServer string) *localtest.Cluster {
	return localtest.Start(t, "MailDomain=example.org\nMailServer="+mailServer+"\nNodeName=n1 CPUs=4\nPartitionName=p Nodes=n1 Default=YES")
}

func TestClusterMailsTheEventsAskedFor(t *testing.T) {
	s, settings := startServer(t, nil)
	c := startCluster(t, settings.MailServer)
	c.Run(`export SBATCH_WAIT=1
		sbatch -J silent --mail-user=a --mail-type=FAIL --wrap true
		sbatch -J broken --mail-user=b --mail-type=ALL --wrap 'exit 3' || true
		sbatch -J tasks --mail-user=c@example.com --mail-type=END --array=0-2 --wrap 'exit $SLURM_ARRAY_TASK_ID' || true`)
	want := []string{
		"b@example.org: Slurm Job_id=2 Name=broken Began, Queued time T",
		"b@example.org: Slurm Job_id=2 Name=broken Failed, Run time T, FAILED, ExitCode 3",
		"c@example.com: Slurm Array Summary Job_id=3_* (3) Name=tasks Ended, Mixed, ExitCode [0-2]",
	}
	var got []string
	for range want {
		received := s.next(t)
		message, err := mail.ReadMessage(bytes.NewReader(received.content))
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, received.to[0]+": "+regexp.MustCompile(`\d\d:\d\d:\d\d`).ReplaceAllString(message.Header.Get("Subject"), "T"))
	}
	c.Stop()
	if slices.Sort(got); !slices.Equal(got, want) || len(s.received) > 0 {
		t.Errorf("got %q and %d more; want %q", got, len(s.received), want)
	}
}

func TestSilentMailServerDelaysNoJob(t *testing.T) {
	c := startCluster(t, listen(t).Addr().String())
	c.Run("sbatch --wait --mail-user=a --mail-type=ALL,ARRAY_TASKS --array=1-20 --wrap true")
	c.Await("sacct -nXP -o State | uniq -c | tr -d ' '", "20COMPLETED")
}
