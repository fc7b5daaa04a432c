package srun

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func TestLinesStayWholeHoweverTheyAreCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.StringMatching("[ab\n]{0,20}"), 1, 12).Draw(t, "texts")
		var got strings.Builder
		out := newOutput(sink{to: &got, rank: everyRank}, sink{}, len(texts), true, false)
		left := append([]string(nil), texts...)
		for strings.Join(left, "") != "" {
			rank := rapid.IntRange(0, len(left)-1).Draw(t, "rank")
			for left[rank] == "" {
				rank = (rank + 1) % len(left)
			}
			cut := rapid.IntRange(1, len(left[rank])).Draw(t, "cut")
			out.write([]wire.TaskEvent{{Rank: rank, Data: []byte(left[rank][:cut])}})
			left[rank] = left[rank][cut:]
		}
		for rank := range texts {
			out.write([]wire.TaskEvent{{Rank: rank, Exit: &model.ExitStatus{}}})
		}
		for rank, want := range texts {
			if want != "" && !strings.HasSuffix(want, "\n") {
				want += "\n"
			}
			own, label := "", fmt.Sprintf("%*d: ", len(fmt.Sprint(len(texts)-1)), rank)
			for line := range strings.Lines(got.String()) {
				if rest, found := strings.CutPrefix(line, label); found {
					own += rest
				}
			}
			if own != want {
				t.Fatalf("task %d wrote %q, but the output is %q", rank, want, got.String())
			}
		}
	})
}

func TestAnEndlessLineIsNotKept(t *testing.T) {
	var got strings.Builder
	out := newOutput(sink{to: &got, rank: everyRank}, sink{}, 2, false, false)
	for range 100 {
		out.write([]wire.TaskEvent{{Data: make([]byte, 10_000)}})
	}
	if held := 1_000_000 - got.Len(); held > longestLine {
		t.Errorf("%d bytes are held back", held)
	}
	if err := out.close(); err != nil || got.Len() != 1_000_000 {
		t.Errorf("wrote %d bytes, %v", got.Len(), err)
	}
}
