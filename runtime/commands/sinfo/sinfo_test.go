package sinfo

import (
	"slices"
	"strings"
	"testing"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func cluster() *wire.NodeList {
	node := func(name string, cpus int, n model.Node) *model.Node {
		n.Config, n.Facts.BootID = &model.NodeConfig{Name: name, CPUs: cpus}, "booted"
		return &n
	}
	return &wire.NodeList{
		Nodes: []*model.Node{
			node("n1", 2, model.Node{Load: model.NodeLoad{Hundredths: 150}}),
			node("n2", 4, model.Node{}),
			node("n3", 4, model.Node{Used: model.NodeUse{Jobs: 1, CPUs: model.CPUSet{1}}, Drain: true, Reason: "fan"}),
			node("n10", 4, model.Node{Down: true, NotResponding: true, Reason: "Not responding"}),
			{Config: &model.NodeConfig{Name: "n11", CPUs: 4}},
		},
		Partitions: []wire.PartitionInfo{
			{Partition: &model.Partition{Name: "main", Default: true}, Nodes: []int{0, 1, 2, 3}, Visible: true},
			{Partition: &model.Partition{Name: "few"}, Nodes: []int{1, 2}, Visible: true},
			{Partition: &model.Partition{Name: "hidden"}, Nodes: []int{0, 4}},
		},
	}
}

func TestLines(t *testing.T) {
	for args, want := range map[string]string{
		"-o%P:%t:%N":             "main*:down*:n10 main*:drng:n3 main*:idle:n[1-2] few:drng:n3 few:idle:n2",
		"-o%R:%c -S-#P":          "few:4 main:2+",
		"-o%R:%c:%D -e -SR,c":    "few:4:2 main:2:1 main:4:3",
		"-o%N:%F:%C":             "n[1-3,10]:1/2/1/4:1/6/7/14",
		"-o%N:%R -N -pfew,main":  "n1:main n2:main n2:few n3:main n3:few n10:main",
		"-o%R:%D -d":             "main:1 few:0",
		"-o%E:%N -R -SN":         "fan:n3 Not responding:n10",
		"-o%N -tidle,DOWN -r":    "n[1-2]",
		"-o%N -tmix&drain":       "n3",
		"-o%R:%O -a":             "main:0.00-1.50 few:0.00 hidden:1.50-N/A",
		"-o%T:%e -phidden -nn11": "unknown:N/A",
	} {
		c := &cli.Command{Name: "sinfo", Args: strings.Fields(args)}
		o, err := parseOptions(c)
		if err != nil {
			t.Fatal(err)
		}
		layout, _ := chosenLayout(c, o, fields())
		groups := groupNodes(o, cluster(), layout, &describe.Clock{})
		slices.SortStableFunc(groups, parseOrder(o, fields()).Compare)
		var out []byte
		for _, g := range groups {
			out = layout.AppendRow(out, g)
		}
		if got := strings.Join(strings.Fields(string(out)), " "); got != want {
			t.Errorf("%s gives %q, want %q", args, got, want)
		}
	}
}

func TestEveryFieldIsReachableAndPrints(t *testing.T) {
	fields := fields()
	groups := groupNodes(&options{dead: true}, cluster(), fields.Lettered(), &describe.Clock{})
	for i := range fields {
		field := &fields[i]
		if fields.ByName(field.Name) != field || field.Letter != 0 && fields.ByLetter(field.Letter) != field || field.Help == "" {
			t.Errorf("%s is hidden by another field, or has no help", field.Name)
		}
		for _, g := range groups {
			if text := string(field.Append([]byte("kept"), g)); !strings.HasPrefix(text, "kept") {
				t.Errorf("%s overwrote its line: %q", field.Name, text)
			}
		}
	}
}
