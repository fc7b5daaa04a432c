package reread

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func TestFollowsChangesAndKeepsTheLastGoodContent(t *testing.T) {
	path, loads := filepath.Join(t.TempDir(), "number"), 0
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("1")
	file, err := Open(path, func(path string) (int, error) {
		loads++
		text, _ := os.ReadFile(path)
		return strconv.Atoi(string(text))
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		text        string
		want, loads int
		fails       bool
	}{{"", 1, 1, false}, {"22", 22, 2, false}, {"bad", 22, 3, true}, {"", 22, 3, false}, {"4444", 4444, 4, false}} {
		if step.text != "" {
			write(step.text)
		}
		if got, err := file.Current(); got != step.want || loads != step.loads || (err != nil) != step.fails {
			t.Errorf("%+v: got %d, %v after %d loads", step, got, err, loads)
		}
	}
}
