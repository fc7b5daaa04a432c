package state_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cluster/runtime/controller/state"
	"cluster/runtime/controller/statetest"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

const twoNodes = `SelectTypeParameters=CR_Core
MaxArraySize=1000001
NodeName=n[1-2] CPUs=2
PartitionName=all Nodes=ALL Default=YES
`

func newCluster(t testing.TB, conf string) *statetest.Cluster {
	t.Helper()
	c, err := statetest.New(conf, "")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func submit(t testing.TB, c *statetest.Cluster, spec model.JobSpec) model.JobID {
	t.Helper()
	id, err := c.Submit(1, spec)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func countParts(t rapid.TB, snapshot []byte) (parts int) {
	for stream := wire.NewStream(bytes.NewBuffer(snapshot)); ; {
		var part state.Part
		if err := stream.Receive(&part); errors.Is(err, io.EOF) {
			return parts
		} else if err != nil {
			t.Fatal(err)
		}
		if part.Accounts == nil && part.Entry == nil { // accounts and their usage outlast the jobs
			parts++
		}
	}
}

func TestSnapshotCutShortIsRefused(t *testing.T) {
	c := newCluster(t, twoNodes)
	submit(t, c, model.JobSpec{})
	whole := statetest.Encode(c.State)
	for size := range len(whole) {
		if _, err := state.Restore(bytes.NewReader(whole[:size])); err == nil {
			t.Fatalf("%d of %d bytes were taken for a snapshot", size, len(whole))
		}
	}
}

func TestSnapshotOfLaterFormatIsRefused(t *testing.T) {
	var encoded bytes.Buffer
	stream := wire.NewStream(&encoded)
	if err := errors.Join(stream.Queue(&state.Part{Head: &state.Head{Format: state.Format + 1}}), stream.End(nil)); err != nil {
		t.Fatal(err)
	}
	if _, err := state.Restore(&encoded); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Fatalf("got %v", err)
	}
}

func TestRetryMakesOneJobEvenAcrossASnapshot(t *testing.T) {
	c := newCluster(t, twoNodes)
	send := func(user model.UID) model.JobID {
		command, err := c.Submission(user, model.JobSpec{})
		if err != nil {
			t.Fatal(err)
		}
		command.Request = []byte("0123456789abcdef")
		return c.Apply(command).Job
	}
	first := send(1)
	var err error
	if c.State, err = state.Restore(bytes.NewReader(statetest.Encode(c.State))); err != nil {
		t.Fatal(err)
	}
	if again := send(1); again != first || c.View.JobCount() != 1 {
		t.Errorf("the retry of job %d gave job %d, and %d jobs in all", first, again, c.View.JobCount())
	}
	if other := send(2); other == first {
		t.Error("another user's request with the same ID was taken for a retry")
	}
}

func TestMillionTasksCostOneRecord(t *testing.T) {
	c := newCluster(t, twoNodes)
	before := len(statetest.Encode(c.State))
	id := submit(t, c, model.JobSpec{Array: "0-1000000"})
	c.Schedule()
	if waiting := c.View.Job(id).Array.Waiting.String(); c.View.JobCount() != 5 || waiting != "4-1000000" {
		t.Errorf("%d records, with %s waiting", c.View.JobCount(), waiting)
	}
	if grown := len(statetest.Encode(c.State)) - before; grown > 20_000 {
		t.Errorf("the state grew by %d bytes", grown)
	}
}
