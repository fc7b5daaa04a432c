package inventory

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"cluster/runtime/model"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"

const small = `name: lab
hosts:
  - name: head
    roles: [controller, login]
  - name: n[1-3]
    roles: [compute]
`

const inBracesOnly = `{name: a, hosts: [{name: b, roles: controller}, {name: "c[1-2]", roles: &a [compute]},
  {name: d, roles: *a}], partitions: [{name: p, nodes: [c1, d]}]}`

type tester interface {
	Helper()
	Fatalf(string, ...any)
}

func mustParse(t tester, text string) *Inventory {
	t.Helper()
	inv, err := Parse("/site/cluster.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return inv
}

func fullText(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryKey(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	common := SSH{User: "admin", Key: "/home/me/.ssh/id_ed25519", KnownHosts: "/site/known_hosts"}
	node := func(name, address string) Host {
		return Host{Name: name, Address: address, Roles: Compute, SSH: common, Features: []string{"avx2", "ib"}}
	}
	want := &Inventory{
		Name: "lab",
		SSH:  common,
		Hosts: []Host{
			{Name: "head", Address: "10.0.0.10", Roles: Controller | Dbd | Login, SSH: common},
			node("node01", "10.0.0.11"), node("node02", "10.0.0.12"), node("node03", "10.0.0.13"),
			{
				Name: "gpu1", Roles: Compute, CPUs: 32, Sockets: 2, CoresPerSocket: 8, ThreadsPerCore: 2, Memory: 64 << 10,
				SSH: SSH{Host: "gateway.example.org", User: "root", Port: 2222, Key: common.Key, KnownHosts: common.KnownHosts},
				Gres: []Gres{
					{Name: "gpu", Type: "a100", Count: 2, Files: []string{"/dev/nvidia0", "/dev/nvidia1"}},
					{Name: "scratch", Count: 4 << 10},
				},
				Settings: []Setting{{"Weight", "10"}},
			},
		},
		Partitions: []Partition{
			{Name: "batch", Nodes: []string{"node01", "node02", "node03"}, Default: true, MaxTime: 5 * model.Day, DefaultTime: model.Hour},
			{Name: "all", Settings: []Setting{{"AllowGroups", "staff,guests"}}},
		},
		Users:    []User{{Name: "alice", UID: 2001, SSHKeys: []string{publicKey + " alice@laptop"}}, {Name: "bob"}},
		Shared:   []Share{{"/home", "head"}, {"/data", "gpu1"}},
		Mail:     Mail{"smtp.example.org:25", "cluster@example.org"},
		Settings: []Setting{{"KillWait", "60"}, {"DefMemPerCPU", "2048"}},
	}
	if got := mustParse(t, fullText(t)); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDefaults(t *testing.T) {
	inv := mustParse(t, small)
	if dbd := Names(inv.With(Dbd)); !reflect.DeepEqual(dbd, []string{"head"}) {
		t.Errorf("dbd runs on %v", dbd)
	}
	if want := []Partition{{Name: "batch", Default: true}}; !reflect.DeepEqual(inv.Partitions, want) {
		t.Errorf("partitions are %+v", inv.Partitions)
	}
	inv = mustParse(t, small+"partitions:\n- {name: a, default: no}\n- b\n- c\n")
	if p := inv.Partitions; p[0].Default || !p[1].Default || p[2].Default {
		t.Errorf("the default is not b: %+v", p)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := fullText(t)
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap("\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":            swap("\n", "\r\n"),
		"CR":              swap("\n", "\r"),
		"BOM":             byteOrderMark + clean,
		"UTF-16":          utf16,
		"Latin-1 comment": "# caf\xe9\n" + clean,
		"trailing space":  swap("\n", " \t\n"),
		"no-break spaces": swap(" ", noBreakSpace),
		"empty lines":     swap("\n", "\n\n"),
		"no last end":     strings.TrimSpace(clean),
		"markers":         "%YAML 1.2\n---\n" + clean + "...\n",
		"letter case":     swap("name:", "Name:", "roles:", "ROLES:", "compute", "Compute", "max_time", "MaxTime", "KillWait", "killwait", "lab", "Lab"),
		"dashes in keys":  swap("known_hosts:", "known-hosts:"),
		"64GB":            swap("64G", "64GB"),
		"64 GiB":          swap("64G", "64 GiB"),
		"64.0 g":          swap("64G", "64.0 g"),
		"MiB":             swap("64G", "65536"),
		"single value":    swap("[compute]", "compute"),
		"commas":          swap("[avx2, ib]", "avx2, ib"),
		"block list":      swap("[avx2, ib]", "\n      - avx2\n      - ib"),
		"quotes":          swap("node[01-03]", `"node[01-03]"`, "2222", "'2222'", "true", `"Yes"`),
		"list of names":   swap("name: node[01-03]", `name: [node01, "node[02-03]"]`),
		"alias":           swap("name: node[01-03]", "name: &nodes node[01-03]", "nodes: node[01-03]", "nodes: *nodes"),
		"merge":           swap("      user: root\n", "      <<: {user: root, port: 1}\n"),
		"empty section":   swap("    address: 10.0.0.10\n", "    address: 10.0.0.10\n    ssh:\n"),
	} {
		if text == clean {
			t.Errorf("%s changes nothing", name)
		}
		if got, want := mustParse(t, text), mustParse(t, clean); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, got, want)
		}
	}
}

func TestOneMistake(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", `1: the file is empty`},
		{"# nothing\n", `1: the file is empty`},
		{"just words", `1: the inventory must be written as keys and values`},
		{"name: lab\n", `1: the inventory needs "hosts"`},
		{"name: lab\nhosts:\n  -\n", `1: the inventory needs "hosts"`},
		{"version: 2\nfuture: x\n", `1: this inventory has format version 2`},
		{small + "---\nname: other\n", `8: a second YAML document`},
		{small + "\tcpus: 2\n", `7: not valid YAML: the line is indented with a tab`},
		{small + "partitions:\n  - {name: a, nodes: n[1-2]}\n", `put a range in quotes`},
		{small + "partitions:\n  - name: a\n    nodes: [n[1-2], n3]\n", `quotes`},
		{small + "Name: again\n", `7: name is already set on line 1`},
		{small + "partiton: []\n", `7: unknown key "partiton" in the inventory; did you mean "partitions"?`},
		{strings.Replace(small, "roles: [compute]", "role: compute", 1), `6: unknown key "role" in a host; did you mean "roles"?`},
		{strings.Replace(small, "[compute]", "[comptue]", 1), `6: roles "comptue": no such role; did you mean "compute"?`},
		{strings.Replace(small, "controller,", "controler,", 1), `4: roles "controler": no such role; did you mean "controller"?`},
		{strings.Replace(small, "controller,", "", 1), `2: no host has the role controller`},
		{strings.Replace(small, "[compute]", "[login]", 1), `2: no host has the role compute`},
		{small + "  - {name: spare, roles: controller}\n", `7: head and spare both have the role controller; this release has no failover`},
		{small + "  - {name: N2, roles: login}\n", `7: host N2 is already listed on line 5`},
		{small + "  - {name: x}\n", `7: a host needs "roles"`},
		{small + "  - {name: '', roles: login}\n", `7: a host needs a name`},
		{small + "  - {name: 10.0.0.1, roles: login}\n", `7: name "10.0.0.1": is an address`},
		{small + "  - {name: ALL, roles: login}\n", `reserved`},
		{small + "  - {name: -oProxyCommand, roles: login}\n", `must not start with '-'`},
		{small + "  - {name: 'x$(id)', roles: login}\n", `7: name "x$(id)"`},
		{small + "  - {name: x, roles: login, cpus: 4}\n", `7: cpus applies only to a host with the role compute`},
		{small + "    address: 10.0.0.[1-2]\n", `7: 3 names need as many addresses, not 2`},
		{small + "    address: 10.0.0.[1,1,2]\n", `n1 and n2 have the same address, 10.0.0.1`},
		{small + "    address: 10.0.0.[01-03]\n", `leading zeros`},
		{small + "    address: 10.0.0.[254-256]\n", `7: address`},
		{small + "    memory: 64\n", `7: memory "64": add a unit: 64G or 64M`},
		{small + "    memory: 1.024G\n", `must be a size such as`},
		{small + "    memory: 64,000M\n", `must be a size such as`},
		{small + "    cpus: 0\n", `7: cpus "0": must be a whole number from 1`},
		{small + "    cpus: 6\n    sockets: 4\n", `7: cpus must be sockets x cores_per_socket`},
		{small + "    gres: gpu:a:b:1\n", `must be NAME[:TYPE][:COUNT]`},
		{small + "    gres: gpu:0\n", `must be a whole number`},
		{small + "    gres: [gpu:1, gpu:a100:2]\n", `gres gpu is listed twice`},
		{small + "    gres: {name: gpu, count: 3, files: /dev/nvidia0}\n", `count is 3, but files names 1`},
		{small + "    features: a&b\n", `'&' is not allowed`},
		{small + "    features: !ib x\n", `put the value in quotes`},
		{small + "    features: *none\n", `&none`},
		{small + "ssh: admin\n", `7: ssh must be written as keys and values`},
		{small + "ssh: {user: 'a b'}\n", `' ' is not allowed`},
		{small + "ssh: {port: 70000}\n", `from 1 to 65535`},
		{small + "partitions:\n- name: a\n  nodes: n[1-4]\n", `9: nodes "n[1-4]": n4 is not under "hosts"`},
		{small + "partitions:\n- {name: a, nodes: head}\n", `head does not have the role compute`},
		{small + "partitions:\n- {name: a, default: true}\n- {name: b, default: true}\n", `9: partition a is already the default`},
		{small + "partitions:\n- {name: a, default: false}\n", `no partition is the default`},
		{small + "partitions: [a, a]\n", `partition a is already listed`},
		{small + "partitions:\n- {name: a, max_time: 2 days}\n", `8: max_time "2 days": not a time`},
		{small + "partitions:\n- {name: a, max_time: 10, default_time: 20}\n", `default_time is longer`},
		{small + "users: root\n", `is a system account`},
		{small + "users: [{name: a, uid: 5}]\n", `from 1000`},
		{small + "users: [{name: a, uid: 2000}, {name: b, uid: 2000}]\n", `uid 2000 is already that of a`},
		{small + "users: [{name: a, ssh_keys: ~/.ssh/id.pub}]\n", `must be the line in a .pub file`},
		{small + "users:\n- name: a\n  ssh_keys: command=\"id\" " + publicKey + "\n", `options before the key type`},
		{small + "shared: home\n", `must be an absolute path`},
		{small + "shared: /usr\n", `each host needs its own /usr/bin`},
		{small + "shared: /my files\n", `' ' is not allowed`},
		{small + "shared: [/home, /home/a/]\n", `/home/a overlaps /home`},
		{small + "shared: {path: /home, server: haed}\n", `did you mean "head"?`},
		{small + "mail: {from: \"a@b\\nBcc: c@d\"}\n", `must be a bare address`},
		{small + "mail: {server: 'smtp:x'}\n", `must be HOST or HOST:PORT`},
		{small + "settings: {KilWait: 1}\n", `7: unknown slurm.conf key "KilWait"; did you mean "KillWait"?`},
		{small + "settings: {KillWait: soon}\n", `7: KillWait "soon"`},
		{small + "settings: {KillWait: 1, killwait: 2}\n", `KillWait is already set`},
		{small + "settings: {ClusterName: x}\n", `ClusterName comes from "name"`},
		{small + "settings: {Include: /etc/passwd}\n", `Include`},
		{small + "settings: {TmpFS: \"/tmp\\nSlurmUser=root\"}\n", `'\n' cannot be written in slurm.conf`},
		{small + "settings: {DefMemPerCPU: 1G, DefMemPerNode: 2G}\n", `DefMemPerNode and DefMemPerCPU exclude each other`},
		{small + "    settings: {RealMemory: 1}\n", `RealMemory comes from "memory"`},
	} {
		_, err := Parse("c.yaml", []byte(c.text))
		mistakes, _ := errors.AsType[Mistakes](err)
		if len(mistakes) != 1 || !strings.HasPrefix(err.Error(), "c.yaml:") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v\nwant only %s\nin:\n%s", err, c.want, strings.TrimPrefix(c.text, small))
		}
	}
}

func TestAllMistakesAtOnce(t *testing.T) {
	text := "partitions:\r\n- name: a\r\n  nodes: n9\r\n# note\r\n" + small + "    memory: lots\r\nuser: alice\r\n"
	_, err := Parse("c.yaml", []byte(text))
	var lines []int
	mistakes, _ := errors.AsType[Mistakes](err)
	for _, m := range mistakes {
		lines = append(lines, m.Line)
	}
	if !reflect.DeepEqual(lines, []int{3, 11, 12}) {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	var bomb, wide strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n")
	for i := range 30 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for i := range maxKeys + 1 {
		fmt.Fprintf(&wide, "k%d: 1\n", i)
	}
	for text, want := range map[string]string{
		small + strings.Repeat("#", MaxFileSize):                      "larger than 4 MiB",
		bomb.String():                                                 "once its aliases are expanded",
		strings.Repeat("-\n", 2*maxEmpty):                             "without a value",
		strings.Repeat("- a:\n", 2*maxEmpty):                          "without a value",
		"[" + strings.Repeat("{a},", 2*maxEmpty):                      "without a value",
		wide.String():                                                 "keys in one section",
		strings.Repeat("[", 10_000):                                   "levels of nesting",
		strings.Repeat("- ", 10_000) + "x":                            "levels of nesting",
		small + "  - {name: 'x[1-999999999]', roles: login}\n":        "too large",
		small + "  - {name: 'x[1-30000],y[1-30000]', roles: login}\n": "too many names",
		small + "  - {name: 'x[1-30000]', roles: login}\n  - {name: 'y[1-30000]', roles: login}\n": "more than 50000 hosts",
		small + strings.Repeat("  - {name: x, roles: login}\n", 500):                               "stopped after 100 mistakes",
	} {
		if _, err := Parse("c.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %s", err, want)
		}
	}
}

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), DefaultFile)
	if _, err := Load(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if err := os.WriteFile(path, []byte(small+"ssh: {key: keys/admin}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	inv, err := Load(path)
	if err != nil || inv.Hosts[3].SSH.Key != filepath.Join(filepath.Dir(path), "keys/admin") {
		t.Errorf("got %+v, %v", inv, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(small)
	f.Add(fullText(f))
	f.Add(inBracesOnly)
	f.Fuzz(func(t *testing.T, text string) { checkAnyText(t, text) })
}

// checkAnyText checks that whatever is accepted can be written out and read back, and edited without harm.
func checkAnyText(t tester, text string) {
	inv, err := Parse("/site/cluster.yaml", []byte(text))
	if err != nil {
		if _, ok := errors.AsType[Mistakes](err); !ok {
			t.Fatalf("%T is not a list of mistakes", err)
		}
		return
	}
	if again := mustParse(t, string(Write(inv))); !reflect.DeepEqual(again, inv) {
		t.Fatalf("read %+v\nthen %+v", inv, again)
	}
	last := inv.Hosts[len(inv.Hosts)-1].Name
	if edited, err := RemoveHost("/site/cluster.yaml", []byte(text), last); err == nil {
		if got := mustParse(t, string(edited)); len(got.Hosts) != len(inv.Hosts)-1 {
			t.Fatalf("removing %s left %v", last, Names(got.Hosts))
		}
	}
	if edited, err := AddHosts("/site/cluster.yaml", []byte(text), NewHosts{Names: "new[1-2]"}); err == nil {
		if got := mustParse(t, string(edited)); len(got.Hosts) != len(inv.Hosts)+2 {
			t.Fatalf("adding two left %v", Names(got.Hosts))
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for _, hosts := range []int{1000, 10_000, 40_000} {
		text := []byte(small)
		for i := range hosts {
			text = fmt.Appendf(text, "  - name: x%d\n    address: 10.1.%d.%d\n    roles: [compute]\n", i, i/256, i%256)
		}
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			for b.Loop() {
				if _, err := Parse("c.yaml", text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// TestExamplesInTheManual lays each example of docs/inventory.md over the first.
func TestExamplesInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/inventory.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(manual), "```yaml\n")[1:]
	if len(blocks) < 2 {
		t.Fatal("the manual has no examples")
	}
	first, _, _ := strings.Cut(blocks[0], "```")
	for _, block := range blocks[1:] {
		example, _, _ := strings.Cut(block, "```")
		mustParse(t, first+strings.TrimPrefix(example, "hosts:\n"))
	}
}
