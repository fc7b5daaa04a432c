package slurmconf

import (
	"os"
	"strings"
	"testing"
)

func TestManualNamesEveryKeyThatIsActedOn(t *testing.T) {
	manual, err := os.ReadFile("../../docs/slurm-conf.md")
	if err != nil {
		t.Fatal(err)
	}
	for section := range GresSection + 1 {
		for _, key := range Keys(section) {
			if key.Support == ActedOn && !strings.Contains(string(manual), "`"+key.Name+"`") {
				t.Errorf("docs/slurm-conf.md does not name %s", key.Name)
			}
		}
	}
}
