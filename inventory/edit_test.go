package inventory

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// split takes a text whose lines may start with - or +, and returns it before and after that change.
func split(diff string) (before, after string) {
	for line := range strings.Lines(diff) {
		switch line[0] {
		case '-':
			before += line[1:]
		case '+':
			after += line[1:]
		default:
			before, after = before+line[1:], after+line[1:]
		}
	}
	return before, after
}

func checkEdit(t *testing.T, diff string, edit func(text []byte) ([]byte, error)) {
	t.Helper()
	before, after := split(strings.TrimPrefix(diff, "\n"))
	for name, save := range map[string]func(string) string{
		"plain":       func(s string) string { return s },
		"Windows":     func(s string) string { return byteOrderMark + strings.ReplaceAll(s, "\n", "\r\n") },
		"no last end": func(s string) string { return "# caf\xe9\n" + strings.TrimSuffix(s, "\n") },
	} {
		if got, err := edit([]byte(save(before))); err != nil || string(got) != save(after) {
			t.Errorf("%s: %v\ngot:\n%s\nwant:\n%s", name, err, got, save(after))
		}
	}
}

func TestAddHosts(t *testing.T) {
	for diff, add := range map[string]NewHosts{`
 name: lab   # ours
 hosts:
     # the front
     - name: head
       roles: [controller, compute]
       # features: [old]
+    - name: n[1-2]
+      address: 10.0.0.[1-2]
+      roles: [compute]
+      ssh:
+        port: 2222
+      features: [ib]
 
 # queues
 partitions:
 - name: main
-  nodes: head    # for now
+  nodes: head,n[1-2]    # for now
 - name: other
   nodes: head
`: {Names: "n[1-2]", Addresses: "10.0.0.[1-2]", Features: []string{"ib"}, SSH: SSH{Port: 2222}}, `
 name: lab
 partitions:
   - {name: a, nodes: n1}
-  - {name: b, nodes: n1}
-  - {name: c, nodes: [n1]}
-  - {name: d, nodes: []}
+  - {name: b, nodes: "n[1-2]"}
+  - {name: c, nodes: [n1, n2]}
+  - {name: d, nodes: [n2]}
   - name: e
     nodes:
       - n1
+      - n2
   - name: f
 hosts:
 - {name: n1, roles: [controller, compute]}
+- name: n2
+  roles: [compute]
`: {Names: "n2", Partitions: []string{"b", "c", "d", "e", "f"}}, `
 name: lab
-hosts: [{name: n1, roles: [controller, compute]}]
+hosts: [{name: n1, roles: [controller, compute]}, {name: "l[1-2]", roles: [login], ssh: {user: root}}]
`: {Names: "l[1-2]", Roles: Login, SSH: SSH{User: "root"}}, `
 hosts:
-  name: n1
-  roles: [controller, compute]
+  - name: n1
+    roles: [controller, compute]
+  - name: n2
+    roles: [compute]
 name: lab
`: {Names: "n2"},
	} {
		checkEdit(t, diff, func(text []byte) ([]byte, error) { return AddHosts("c.yaml", text, add) })
	}
}

func TestRemoveHost(t *testing.T) {
	for _, diff := range []string{`
 name: lab
 hosts:
   - {name: head, roles: controller}
-  - address: '10.0.0.[11-13]'   # rack é
-    name:    n[1-3]
+  - address: '10.0.0.[11,13]'   # rack é
+    name:    n[1,3]
     roles: compute
     ssh: {host: gateway}
 partitions:
   - name: a
-    nodes: n[1-3] # all
+    nodes: n[1,3] # all
   - name: b
-    nodes: N2
+    nodes: []
-  - {name: c, nodes: [n1, n2, n3]}
-  - {name: d, nodes: [n1, "n2"]}
-  - {name: e, nodes: [n2]}
+  - {name: c, nodes: [n1, n3]}
+  - {name: d, nodes: [n1]}
+  - {name: e, nodes: []}
   - name: f
     nodes:
-    - n2
     - n3
   - name: g
     nodes:
-    - n2
+      []
`, `
 name: lab
 hosts:
   - name: head
     roles: [controller, compute]
   # bought in spring
-  - name: n2
-    # loud
-    roles:
-    - compute
 
   # the last
   - {name: n3, roles: compute}
`, `
 name: lab
 hosts:
 - {name: head, roles: [controller, compute]}
-- {name: n2, roles: compute}
`, `
 {"name": "lab", "hosts": [
   {"name": "head", "roles": ["controller", "compute"]},
-  {"name": "n2",
-   "roles": "compute"},
-  {"name": "n3", "roles": "compute"}
+  {"name": "n3", "roles": "compute"}
 ]}
`, `
 name: lab
 hosts:
 - {name: head, roles: controller}
-- {name: [n1, n2, n3], address: [10.0.0.7, 10.0.0.5, "fd00::1"], roles: compute}
+- {name: [n1, n3], address: [10.0.0.7, "fd00::1"], roles: compute}
`} {
		checkEdit(t, diff, func(text []byte) ([]byte, error) { return RemoveHost("c.yaml", text, "n2") })
	}
}

func TestRefusedEdits(t *testing.T) {
	add := func(h NewHosts) error {
		_, err := AddHosts("c.yaml", []byte(small), h)
		return err
	}
	remove := func(text, name string) error {
		_, err := RemoveHost("c.yaml", []byte(text), name)
		return err
	}
	aliased := strings.Replace(small, "n[1-3]", "&all n[1-3]", 1) + "partitions:\n- name: a\n  nodes: *all\n"
	for want, err := range map[string]error{
		"N1 is in the inventory already":  add(NewHosts{Names: "N1"}),
		"is not allowed":                  add(NewHosts{Names: "x;reboot"}),
		"must not be empty":               add(NewHosts{}),
		"need as many addresses":          add(NewHosts{Names: "x[1-2]", Addresses: "10.0.0.1"}),
		`did you mean "batch"?`:           add(NewHosts{Names: "x", Partitions: []string{"bacth"}}),
		"no failover":                     add(NewHosts{Names: "x", Roles: Controller}),
		"cannot take the role dbd":        add(NewHosts{Names: "x", Roles: Dbd}),
		`user "a\nb"`:                     add(NewHosts{Names: "x", SSH: SSH{User: "a\nb"}}),
		"is the controller":               remove(small, "head"),
		"not in the inventory":            remove(small, "n4"),
		"serves /home":                    remove(small+"shared: {path: /home, server: n1}\n", "n1"),
		"holds the job history":           remove(small+"  - {name: db, roles: dbd}\n", "db"),
		"the only compute host":           remove(strings.Replace(small, "[1-3]", "1", 1), "n1"),
		"cannot be changed automatically": remove(aliased, "n2"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// TestEditsKeepHostsAndAddressesTogether runs random additions and removals beside a plain list.
func TestEditsKeepHostsAndAddressesTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := []byte("# top\nname: lab\nhosts:\n  - {name: n0, address: 10.0.0.0, roles: [controller, compute]}\n" +
			"# middle\npartitions:\n  - name: p\n    nodes: " + rapid.SampledFrom([]string{"n0", "[n0]", "'n0'", "\n    - n0"}).Draw(t, "nodes") + " # end\n")
		want, next := []int{0}, 1
		for range rapid.IntRange(1, 6).Draw(t, "edits") {
			var err error
			if at := rapid.IntRange(0, len(want)-1).Draw(t, "remove"); at > 0 {
				text, err = RemoveHost("c.yaml", text, fmt.Sprint("n", want[at]))
				want = slices.Delete(want, at, at+1)
			} else {
				last := next + rapid.IntRange(0, 11).Draw(t, "more")
				span := fmt.Sprintf("[%d-%d]", next, last)
				text, err = AddHosts("c.yaml", text, NewHosts{Names: "n" + span, Addresses: "10.0.0." + span})
				for ; next <= last; next++ {
					want = append(want, next)
				}
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		inv := mustParse(t, string(text))
		if len(inv.Hosts) != len(want) || !reflect.DeepEqual(inv.Partitions[0].Nodes, Names(inv.Hosts)) || strings.Count(string(text), "#") != 3 {
			t.Fatalf("want hosts %v in:\n%s", want, text)
		}
		for i, h := range inv.Hosts {
			if h.Name != fmt.Sprint("n", want[i]) || h.Address != fmt.Sprint("10.0.0.", want[i]) {
				t.Fatalf("host %d is %s at %s in:\n%s", want[i], h.Name, h.Address, text)
			}
		}
	})
}

func TestWriteReadsBack(t *testing.T) {
	for _, text := range []string{small, fullText(t), small + "    gres: []\n    memory: 1.5G\npartitions: [{name: 'null', nodes: [], max_time: infinite}]\n"} {
		inv := mustParse(t, text)
		if got := mustParse(t, string(Write(inv))); !reflect.DeepEqual(got, inv) {
			t.Errorf("got  %+v\nwant %+v", got, inv)
		}
	}
	if text := string(Write(mustParse(t, small))); !strings.Contains(text, "  - name: n[1-3]\n") {
		t.Errorf("hosts that are alike do not share an entry:\n%s", text)
	}
}

// TestDamagedFiles reaches further into the YAML grammar than a short run of FuzzParse does.
func TestDamagedFiles(t *testing.T) {
	pieces := []string{"", " ", "  ", "\n", "\t", "- ", "-", ": ", ":", ",", "[", "]", "{", "}", "[]", "{}", "#", "'", `"`, "''",
		"&a ", "*a", "<<: ", "? ", "!", "|\n", ">-\n", "---\n", "...\n", "%", "~", "null", "é", "0", "all", "\n  - ", "\n    "}
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.SampledFrom([]string{small, fullText(t), inBracesOnly}).Draw(rt, "text")
		for range rapid.IntRange(1, 3).Draw(rt, "changes") {
			at := rapid.IntRange(0, len(text)).Draw(rt, "at")
			if rapid.Bool().Draw(rt, "from the end") {
				at = len(text) - at
			}
			cut := min(at+rapid.IntRange(0, 12).Draw(rt, "cut"), len(text))
			text = text[:at] + rapid.SampledFrom(pieces).Draw(rt, "piece") + text[cut:]
		}
		checkAnyText(rt, text)
	})
}
