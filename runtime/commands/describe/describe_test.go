package describe_test

import (
	"testing"
	"time"

	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
)

func check(t *testing.T, got []byte, want string) {
	t.Helper()
	if string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClock(t *testing.T) {
	at := func(year int, month time.Month, day int) model.Time {
		return model.TimeOf(time.Date(year, month, day, 9, 5, 7, 0, time.Local))
	}
	for _, test := range []struct {
		format string
		moment model.Time
		want   string
	}{
		{"", at(2030, 6, 12), "2030-06-12T09:05:07"},
		{"standard", 0, "None"},
		{"%s", 1234567890, "1234567890"},
		{"%a %T", at(2030, 6, 12), "Wed 09:05:07"},
		{"relative", at(2030, 6, 12), "09:05:07"},
		{"relative", at(2030, 6, 11), "Ystday 09:05"},
		{"relative", at(2030, 6, 13), "Tomorr 09:05"},
		{"relative", at(2030, 6, 18), "Tue 09:05"},
		{"relative", at(2030, 6, 19), "19 Jun 09:05"},
		{"relative", at(2029, 6, 12), "12 Jun 2029"},
	} {
		clock, err := describe.NewClock(func(string) string { return test.format })
		if err != nil {
			t.Fatal(err)
		}
		clock.Now = at(2030, 6, 12)
		check(t, clock.Append(nil, test.moment, "None"), test.want)
	}
	if _, err := describe.NewClock(func(string) string { return "iso" }); err == nil {
		t.Error("a format without a percent sign was accepted")
	}
}

func TestSizes(t *testing.T) {
	gibibytes, _ := describe.ParseUnit("g")
	kibibytes, _ := describe.ParseUnit("KB")
	check(t, describe.AutoUnit.AppendSize(nil, 1536), "1.50G")
	check(t, describe.NoConvert.AppendSize(nil, 4096), "4096M")
	check(t, gibibytes.AppendSize(nil, 4000), "3.91G")
	check(t, kibibytes.AppendSize(nil, 2), "2048K")
	check(t, gibibytes.AppendSize(nil, 0), "0")
	for _, bad := range []string{"", "x", "\xff"} {
		if _, ok := describe.ParseUnit(bad); ok {
			t.Errorf("%q is a unit", bad)
		}
	}
}

func TestTRES(t *testing.T) {
	tres := &model.TRES{
		CPUs: 2, Memory: 4096, Nodes: 1, Licenses: []model.License{{Name: "matlab", Count: 3}, {Name: "other", Count: 1}},
		Gres: []model.GresShare{{Name: "gpu", Type: "a100", Count: 1}, {Name: "gpu", Type: "h100", Count: 2}, {Name: "nic", Count: 1}},
	}
	style := describe.TRESStyle{Tracked: []string{"license/matlab", "gres/gpu", "gres/gpu:h100", "gres/fpga"}, Billing: true}
	check(t, style.Append([]byte("x="), tres), "x=cpu=2,mem=4G,node=1,billing=2,license/matlab=3,gres/gpu=3,gres/gpu:h100=2")
	style.Sorted = true
	check(t, style.Append(nil, tres), "billing=2,cpu=2,gres/gpu=3,gres/gpu:h100=2,license/matlab=3,mem=4G,node=1")
	check(t, style.Append(nil, &model.TRES{}), "")
}

func TestGres(t *testing.T) {
	asked := &model.Resources{CPUsPerTask: 2, Gres: []model.GresRequest{
		{Name: "gpu", Type: "a100", Count: 2, Per: model.PerNode},
		{Name: "nic", Count: 1, Per: model.PerNode, Implicit: true},
		{Name: "gpu", Count: 1, Per: model.PerTask},
	}}
	check(t, describe.AppendTRESPer(nil, asked, model.PerNode), "gres/gpu:a100:2,gres/nic")
	check(t, describe.AppendTRESPer(nil, asked, model.PerTask), "cpu=2,gres/gpu=1")
	check(t, describe.AppendTRESBind(nil, asked), "gres/gpu:per_task:1")

	node := &model.Node{Config: &model.NodeConfig{Gres: []model.Gres{
		{Name: "gpu", Type: "a100", Count: 3, Files: []string{"a", "b", "c"}}, {Name: "scratch", Count: 4 << 30},
	}}}
	check(t, describe.AppendNodeGres(nil, node.Config), "gpu:a100:3,scratch:4G")
	check(t, describe.AppendGresUsed(nil, node), "gpu:a100:0(IDX:N/A),scratch:0")
	node.Used.Gres = []model.GresShare{{Count: 2, Indexes: []int{2, 1}}, {Count: 5}}
	check(t, describe.AppendGresUsed(nil, node), "gpu:a100:2(IDX:1-2),scratch:5")
}

func TestNodeStates(t *testing.T) {
	some, all := model.NodeUse{Jobs: 2, CPUs: model.CPUSet{0b01}}, model.NodeUse{Jobs: 2, CPUs: model.CPUSet{0b11}}
	for want, node := range map[string]model.Node{
		"IDLE idle idle":                            {},
		"MIXED mixed mix":                           {Used: some},
		"ALLOCATED allocated alloc":                 {Used: all},
		"ALLOCATED+COMPLETING allocated+ alloc+":    {Used: all, Completing: 1},
		"IDLE+COMPLETING completing comp":           {Used: all, Completing: 2},
		"MIXED+DRAIN draining drng":                 {Used: some, Drain: true},
		"DOWN+DRAIN+NOT_RESPONDING drained* drain*": {Down: true, Drain: true, NotResponding: true},
		"DOWN+NOT_RESPONDING down* down*":           {Down: true, NotResponding: true},
		"ALLOCATED+FAIL failing failg":              {Used: all, Fail: true},
	} {
		node.Config, node.Facts.BootID = &model.NodeConfig{CPUs: 2}, "booted"
		state := describe.StateOf(&node)
		check(t, state.AppendShort(append(state.AppendLong([]byte(state.String()+" ")), ' ')), want)
	}
	check(t, describe.StateOf(&model.Node{Config: &model.NodeConfig{}}).AppendShort(nil), "unk")
}

func TestACompletingJobCountsOnlyWhatItStillHolds(t *testing.T) {
	job := &model.Job{State: model.Cancelled, Completing: true, NodeList: "n[1-3]", Shares: []model.Share{
		{Node: "n1", CPUs: model.CPUSet{0b1}}, {Node: "n2", CPUs: model.CPUSet{0b1}, Released: true}, {Node: "n3", CPUs: model.CPUSet{0b11}},
	}}
	if list, nodes, cpus := describe.NodeList(job), describe.NodeCount(job), describe.CPUCount(job); list != "n[1,3]" || nodes != 2 || cpus != 3 {
		t.Errorf("got %s, %d nodes, %d CPUs", list, nodes, cpus)
	}
}

func TestLongTaskListsAreCut(t *testing.T) {
	array := &model.Array{Waiting: model.TaskSet{{First: 1, Last: 9, Step: 1}, {First: 20, Last: 30, Step: 1}}, Throttle: 2}
	for limit, want := range map[int]string{0: "1-9,20-30%2", 12: "1-9,20-30%2", 10: "1-9,20...%2", 1: "...%2"} {
		check(t, describe.AppendWaiting(nil, array, limit), want)
	}
}
