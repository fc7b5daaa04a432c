package wire

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"cluster/runtime/model"
)

type readOnly struct {
	io.Reader
	io.Writer
}

func reading(r io.Reader) *Stream { return NewStream(readOnly{Reader: r}) }

func encode(result error, messages ...Sendable) []byte {
	var out bytes.Buffer
	stream := NewStream(&out)
	for _, message := range messages {
		_ = stream.Queue(message)
	}
	_ = stream.End(result)
	return out.Bytes()
}

func TestMessagesArriveWholeOrTheStreamIsBroken(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sent []Sendable
		for _, size := range rapid.SliceOfN(rapid.IntRange(1, 10_000), 0, 5).Draw(t, "sizes") {
			sent = append(sent, &model.Payload{Script: bytes.Repeat([]byte{byte(size)}, size)})
		}
		whole := encode(nil, sent...)
		cut := max(len(whole)-rapid.IntRange(0, len(whole)).Draw(t, "missing"), 0)
		wrap := rapid.SampledFrom([]func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader}).Draw(t, "reader")
		stream := reading(wrap(bytes.NewReader(whole[:cut])))

		var received []Sendable
		var err error
		for err == nil {
			payload := new(model.Payload)
			if err = stream.Receive(payload); err == nil {
				received = append(received, payload)
			}
		}
		if len(received) > 0 && !reflect.DeepEqual(received, sent[:len(received)]) {
			t.Fatal("a message changed")
		}
		if complete := cut == len(whole); errors.Is(err, io.EOF) != complete || errors.Is(err, ErrBroken) == complete || complete && len(received) != len(sent) {
			t.Fatalf("%d of %d bytes gave %d messages and %v", cut, len(whole), len(received), err)
		}
	})
}

func TestReceiveErrors(t *testing.T) {
	for name, c := range map[string]struct {
		input []byte
		want  model.Code
	}{
		"refusal":              {encode(model.CodeInvalidJobID.With("12")), model.CodeInvalidJobID},
		"other failure":        {encode(errors.New("disk")), model.CodeInternal},
		"frame over the limit": {[]byte{1, 0xff, 0xff, 0xff, 0xff}, model.CodeTooLarge},
		"unknown kind":         {[]byte{9, 0, 0, 0, 0}, model.CodeProtocol},
		"wrong type":           {encode(nil, &Pong{Cluster: "text"}), model.CodeProtocol},
		"list without items":   {[]byte{1, 0, 0, 0, 8, 0x81, 0xa1, '1', 0xdd, 0x7f, 0xff, 0xff, 0xff}, model.CodeProtocol},
	} {
		if err := reading(bytes.NewReader(c.input)).Receive(new(Lookup)); model.CodeOf(err) != c.want || errors.Is(err, ErrBroken) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOversizedMessageLeavesTheStreamUsable(t *testing.T) {
	var out bytes.Buffer
	stream := NewStream(&out)
	err := stream.Send(&model.Payload{Script: make([]byte, MaxFrameBytes)})
	if model.CodeOf(err) != model.CodeTooLarge || stream.End(nil) != nil || !bytes.Equal(out.Bytes(), encode(nil)) {
		t.Errorf("got %v, and %d bytes were written", err, out.Len())
	}
}

func TestServedStreamBoundsTheItemsOfAllListsTogether(t *testing.T) {
	half := make([]string, MaxRequestItems/2)
	for want, request := range map[model.Code]*Lookup{
		model.CodeOK:       {Users: half, Groups: half},
		model.CodeTooLarge: {Users: half, Groups: append(half, "")},
	} {
		var received Lookup
		err := NewServedStream(bytes.NewBuffer(encode(nil, request))).Receive(&received)
		if model.CodeOf(err) != want || (received.Users == nil) != (err != nil) {
			t.Errorf("got %v and %d names, want %v", err, len(received.Users), want)
		}
	}
}

type message interface {
	Sendable
	Receivable
}

// FuzzReceive checks that no input panics, and that whatever decodes can be sent on unchanged.
func FuzzReceive(f *testing.F) {
	job := &model.Job{ID: 1, Spec: &model.JobSpec{Name: "a"}, Shares: []model.Share{{Node: "n1"}}}
	seeds := []message{
		&Header{Version: 1, Op: OpSubmit}, &Submit{Spec: *job.Spec, As: &Caller{UID: 1}}, &Allocate{Resume: 1},
		&CreateStep{Job: model.JobRef{ID: 1}}, &ChangeJobs{Filter: model.JobFilter{Names: []string{"a"}}},
		&UpdateNodes{}, &ChangePartition{Name: "p"}, &Lookup{Users: []string{"a"}}, &History{From: 1},
		&NodeSession{Held: []model.Attempt{{Job: 1}}}, &Reports{Results: []model.StepResult{{Step: 1}}},
		&Orders{Orders: []Order{{Start: &Start{Job: job}}}}, &Outbox{Records: []model.Record{{Job: job}}},
	}
	for kind, seed := range seeds {
		f.Add(uint8(kind), encode(nil, seed))
	}
	f.Fuzz(func(t *testing.T, kind uint8, input []byte) {
		fresh := func() message {
			return reflect.New(reflect.TypeOf(seeds[int(kind)%len(seeds)]).Elem()).Interface().(message)
		}
		first, second, third := fresh(), fresh(), fresh()
		if reading(bytes.NewReader(input)).Receive(first) != nil {
			return
		}
		// The first pass may still turn an empty list into none.
		err := errors.Join(reading(bytes.NewReader(encode(nil, first))).Receive(second), reading(bytes.NewReader(encode(nil, second))).Receive(third))
		if err != nil || !bytes.Equal(encode(nil, second), encode(nil, third)) {
			t.Errorf("%+v came back as %+v, %v", second, third, err)
		}
	})
}
