package scontrol

import (
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
	"cluster/runtime/slurmconf"
)

func checkReachable[Action any](t *testing.T, table keywords[Action]) {
	t.Helper()
	for i := range table {
		for _, name := range table[i].spellings() {
			if k, _ := table.find(strings.ToUpper(name)); k != &table[i] {
				t.Errorf("an earlier keyword hides %s", name)
			}
		}
		if (table[i].help == "") == (table[i].refused == "") {
			t.Errorf("%s needs either help or a refusal", table[i].names)
		}
	}
}

func TestEveryKeywordIsReachableAndExplained(t *testing.T) {
	checkReachable(t, verbs())
	checkReachable(t, entities())
	checkReachable(t, jobKeys())
	checkReachable(t, nodeKeys())
	checkReachable(t, partitionKeys())
}

func TestAbbreviations(t *testing.T) {
	for word, want := range map[string]bool{"rel": true, "RELEASE": true, "re": false, "relx": false, "releases": false, "": false, "hold": true, "hol": false} {
		if abbreviates(word, "rel.ease hold") != want {
			t.Errorf("%q: want %v", word, want)
		}
	}
}

// offline is a session whose requests all fail at once.
func offline(t testing.TB) *session {
	return &session{Command: &cli.Command{Stdout: io.Discard, Stderr: io.Discard, Client: &client.Client{Socket: t.TempDir() + "/none"}}}
}

func TestEveryFieldOfAJobUpdateHasAKey(t *testing.T) {
	edit := jobEdit{session: offline(t), jobs: new(parseJobList("1,2"))}
	set := map[string]bool{}
	for _, k := range jobKeys()[1:] {
		for _, value := range []string{"1", "+1", "now", "END", "gpu"} {
			if edit.update = (model.JobUpdate{}); k.refused != "" || k.do(&edit, value) != nil {
				continue
			}
			for field, value := range reflect.ValueOf(edit.update).Fields() {
				set[field.Name] = set[field.Name] || !value.IsZero()
			}
		}
	}
	for field := range reflect.TypeFor[model.JobUpdate]().Fields() {
		if !set[field.Name] {
			t.Errorf("no key sets %s", field.Name)
		}
	}
}

func TestTheControllerUnderstandsEveryPartitionKey(t *testing.T) {
	for _, k := range partitionKeys()[1:] {
		understood := slices.ContainsFunc([]string{"1", "n", "dr", "off", "DefCpuPerGPU=2", "CPU=2"}, func(value string) bool {
			request, err := parsePartition([]string{k.name() + "=" + value})
			return err == nil && slurmconf.SetPartition(&model.Partition{MaxTime: model.Unlimited}, request.Settings) == nil
		})
		if understood != (k.refused == "") {
			t.Errorf("%s: understood is %v", k.name(), understood)
		}
	}
}

func TestNodeArguments(t *testing.T) {
	edit, err := parseNodeEdit(splitWords(`nodename=n[1-2]  s=dra reason="bad disk" Weight=5 Features=a,,b`))
	want := model.NodeUpdate{Nodes: "n[1-2]", State: model.NodeDrain, Reason: new("bad disk"), Weight: new(uint32(5)), Features: &[]string{"a", "b"}}
	if err != nil || !reflect.DeepEqual(edit.NodeUpdate, want) {
		t.Errorf("got %+v, %v", edit, err)
	}
	for args, want := range map[string]string{
		"":                   "No changes specified",
		"state=down reason=": "You must specify a reason",
		"state=d":            "Invalid input: state=d\n",
		"state=power_down":   "POWER_DOWN is not supported",
		"weight=-1":          "Invalid value weight=-1 for Weight",
		"gres=gpu:1":         "Gres is not supported",
		"comment":            "Invalid input: comment  Request aborted",
	} {
		if _, err := parseNodeEdit(splitWords("nodename=n1 " + args)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v", args, err)
		}
	}
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{
		"jobid=1,2_[3-4],[5-6] timelimit+=1-0 nice numcpus=2-3 gres=gpu:a:1", `nodename=n1 state=drain reason="a b"`,
		"partitionname=x nodes-=n1 shared=y:2 maxnodes=1k", "job", "+= = '",
	} {
		f.Add(seed)
	}
	s := offline(f)
	f.Fuzz(func(t *testing.T, line string) {
		words := splitWords(line)
		if slices.Contains(words, "") {
			t.Fatalf("%q has an empty word", line)
		}
		edit := jobEdit{session: s}
		if edit.parse(words) == nil && edit.jobs != nil {
			for _, ref := range edit.jobs.refs {
				if ref.ID == 0 || ref.Step != nil {
					t.Fatalf("%q names %s", line, ref)
				}
			}
		}
		if edit, err := parseNodeEdit(words); err == nil && edit.State == model.NodeDown && *edit.Reason == "" {
			t.Fatalf("%q takes nodes down without a reason", line)
		}
		if request, err := parsePartition(words); err == nil && len(request.Settings) > len(words) {
			t.Fatalf("%q gave %v", line, request.Settings)
		}
	})
}
