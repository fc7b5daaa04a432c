package spelling

import (
	"fmt"
	"slices"
	"testing"

	"cluster/runtime/model"
)

func TestParseGres(t *testing.T) {
	for text, want := range map[string][]model.GresRequest{
		"none":             nil,
		"gpu":              {{Name: "gpu", Count: 1, Implicit: true}},
		"gpu:2080ti":       {{Name: "gpu", Type: "2080ti", Count: 1, Implicit: true}},
		"gres/gpu:a100=2":  {{Name: "gpu", Type: "a100", Count: 2}},
		"gpu:0,scratch:2k": {{Name: "gpu"}, {Name: "scratch", Count: 2048}},
	} {
		if got, err := ParseGres(text, model.PerNone); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"gpu:", ":2", "gpu::2"} {
		if got, err := ParseGres(text, model.PerNode); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestParseNodeCount(t *testing.T) {
	for text, want := range map[string]string{
		"2": "2 2 <nil>", "2-4k": "2 4096 <nil>", "-2": "1 2 <nil>", "0x": `0 0 "0x" is not a valid node count`,
		"3-2": "3 2 Maximum node count 2 is less than minimum node count 3",
	} {
		if got := fmt.Sprint(ParseNodeCount(text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestParseSignal(t *testing.T) {
	for text, want := range map[string]model.Signal{"usr1": 10, "SIGTERM": 15, "Cont": 18, "34": 34, "0": 0, "SIG": 0, "256": 0} {
		if got, ok := ParseSignal(text); got != want || ok != (want != 0) {
			t.Errorf("%q: got %d, %v", text, got, ok)
		}
	}
}

func TestParseMailType(t *testing.T) {
	for text, want := range map[string]model.MailType{"end,FAIL": model.MailEnd | model.MailFail, "END,x": model.MailEnd, "ALL,NONE": 0} {
		if got, ok := ParseMailType(text); got != want || !ok {
			t.Errorf("%q: got %b, %v", text, got, ok)
		}
	}
	if _, ok := ParseMailType("SOMETIMES"); ok {
		t.Error("an unknown event passed")
	}
}

func FuzzCounts(f *testing.F) {
	f.Add("gpu:a100:2k,nic")
	f.Add("2-4k")
	f.Fuzz(func(t *testing.T, text string) {
		requests, _ := ParseGres(text, model.PerNode)
		if slices.ContainsFunc(requests, func(g model.GresRequest) bool { return g.Name == "" || g.Count < 0 }) {
			t.Errorf("%q: got %v", text, requests)
		}
		if least, most, err := ParseNodeCount(text); err == nil && (least < 0 || most < least) {
			t.Errorf("%q: got %d to %d nodes", text, least, most)
		}
	})
}
