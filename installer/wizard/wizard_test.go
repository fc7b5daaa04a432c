package wizard

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"cluster/configgen"
	"cluster/inventory"
)

// hostsOf makes a host of each word. Those that start with g have a GPU.
func hostsOf(names string) []Found {
	var hosts []Found
	for name := range strings.FieldsSeq(names) {
		host := Found{Host: inventory.Host{Name: name}, System: "Debian 13", Hardware: configgen.Facts{CPUs: 8, Memory: 16 << 10}}
		if name[0] == 'g' {
			host.Hardware.GPUs = []configgen.GPU{{Vendor: configgen.NVIDIA, Model: "Tesla T4"}}
		}
		hosts = append(hosts, host)
	}
	return hosts
}

func TestProposal(t *testing.T) {
	for names, want := range map[string]string{
		"a":        "a(controller, dbd, login, compute) batch[]",
		"a b":      "a(controller, dbd, login, compute) b(compute) batch[]",
		"a b c":    "a(controller, dbd, login) b(compute) c(compute) batch[]",
		"g1 a b":   "g1(compute) a(controller, dbd, login) b(compute) batch[b] gpu[g1]",
		"g1 g2 g3": "g1(controller, dbd, login, compute) g2(compute) g3(compute) batch[]",
	} {
		hosts := hostsOf(names)
		inv, err := inventory.Parse("cluster.yaml", inventory.Write(propose(hosts, proposeController(hosts)).inventory("lab", inventory.SSH{}, hosts)))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, h := range inv.Hosts {
			got = append(got, fmt.Sprintf("%s(%v)", h.Name, h.Roles))
		}
		for _, p := range inv.Partitions {
			got = append(got, fmt.Sprint(p.Name, p.Nodes))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q", names, got)
		}
	}
}

func TestHostsGivenByAddressAreNamed(t *testing.T) {
	hosts := hostsOf("node1 10.0.0.1 10.0.0.2 10.0.0.3 10.0.0.4 10.0.0.5 10.0.0.6")
	for i, hostname := range []string{"other", "alpha.example.org", "debian", "debian", "localhost.localdomain", "$(reboot)", "node1"} {
		hosts[i].Hostname = hostname
	}
	nameHosts(hosts)
	var got []string
	for _, h := range hosts {
		got = append(got, h.Name)
	}
	if want := strings.Fields("node1 alpha node2 node3 node4 node5 node6"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestParseHosts(t *testing.T) {
	hosts, err := parseHosts("head, 10.0.0.[1-2]")
	if err != nil || len(hosts) != 3 || hosts[0].Address != "" || hosts[2].Address != "10.0.0.2" {
		t.Errorf("got %+v, %v", hosts, err)
	}
	for _, text := range []string{"", "n[1-", "a A", "10.0.0.300", "root@head", "-oProxyCommand=x", "all"} {
		if _, err := parseHosts(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestFoundHostsAreGrouped(t *testing.T) {
	hosts := hostsOf("n1 n2 g1 bad")
	hosts[3].Err = errors.New("refused\n\x1b[2J")
	var out bytes.Buffer
	printFound(&out, hosts)
	want := "  n[1-2]  Debian 13  8 CPUs  16.0 GiB\n  g1      Debian 13  8 CPUs  16.0 GiB  1 x t4\n  bad     refused [2J\n\n"
	if got := ansi.Strip(out.String()); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestBoardFitsTheScreenAndShowsFailures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := board{"z": {"z", failed, "connect: " + strings.Repeat("refused ", 40)}}
		for i := range rapid.IntRange(0, 200).Draw(t, "hosts") {
			name := fmt.Sprint("node", i)
			b[name] = row{name, status(1 + i%2), fmt.Sprint("phase", i%7)}
		}
		width, height := rapid.IntRange(30, 200).Draw(t, "width"), rapid.IntRange(4, 60).Draw(t, "height")
		lines := b.lines(width, height, 0)
		if len(lines) >= height || !strings.Contains(ansi.Strip(strings.Join(lines, "\n")), "✗ z") {
			t.Fatalf("got %q", lines)
		}
		for _, line := range lines {
			if ansi.StringWidth(line) >= width {
				t.Fatalf("%q would wrap", line)
			}
		}
	})
}

func TestBoardMakesWayForText(t *testing.T) {
	var out bytes.Buffer
	view := &Terminal{out: &out, size: func() (int, int) { return 80, 24 }, board: board{}}
	const drawn, erased = " h1  start\x1b[K\n\x1b[J", "\r\x1b[A\x1b[J"
	expect := func(want string) {
		t.Helper()
		if got := out.String(); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
	view.Show("h1", "start", true, nil)
	view.draw()
	view.Aside(func() {
		view.draw()
		expect(drawn + erased)
	})
	view.draw()
	fmt.Fprint(view, "plan")
	expect(drawn + erased + "plan")
	view.Show("h1", "start", true, nil)
	view.Pin()
	fmt.Fprint(view, "done")
	view.draw()
	expect(drawn + "done")
}
