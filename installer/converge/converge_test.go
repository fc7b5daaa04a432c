package converge

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cluster/installer/facts"
	"cluster/runtime/model"
)

// failer is what *testing.T and *rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func newHost(t *testing.T) Host {
	host := Host{Root: t.TempDir(), Uploads: t.TempDir()}
	check(t, os.MkdirAll(filepath.Join(host.Root, "var/lib"), 0o755))
	return host
}

func put(t failer, host Host, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(host.Root+path), 0o755))
	check(t, os.WriteFile(host.Root+path, []byte(content), 0o644))
}

func file(path, content string) Entry {
	return Entry{Kind: File, Path: path, Mode: 0o644, Content: []byte(content)}
}

func goalOf(entries ...Entry) *Goal {
	return &Goal{Membership: Membership{Cluster: "test", Version: "1"}, Entries: entries}
}

func prepare(t failer, host Host, goal *Goal) *Run {
	t.Helper()
	run, err := Prepare(host, goal)
	check(t, err)
	return run
}

func apply(t *testing.T, host Host, goal *Goal) Plan {
	t.Helper()
	run := prepare(t, host, goal)
	check(t, run.Configure(t.Context()))
	_, err := run.Start(t.Context())
	check(t, err)
	return run.Plan()
}

// tree returns each file's content and each link's target, without the installer's own folder.
func tree(t failer, host Host) map[string]string {
	found := map[string]string{}
	check(t, filepath.WalkDir(host.Root, func(full string, entry fs.DirEntry, err error) error {
		path := strings.TrimPrefix(full, host.Root)
		if path == StateFolder {
			return fs.SkipDir
		} else if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			found[path], err = os.Readlink(full)
		} else if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(full)
			found[path] = string(content)
		}
		return err
	}))
	return found
}

// However often runs are cut short, one whole run reaches its goal, and a removal leaves the host as it was found.
func TestRunsConvergeThroughInterruptions(t *testing.T) {
	paths := []string{"/etc/a", "/etc/theirs", "/etc/new/b", "/opt/deep/er/c"}
	goals := rapid.Custom(func(t *rapid.T) *Goal {
		goal := goalOf()
		for _, path := range paths {
			switch content := rapid.SampledFrom([]string{"", "one", "two", "link"}).Draw(t, path); content {
			case "":
			case "link":
				goal.Entries = append(goal.Entries, Entry{Kind: Link, Path: path, Target: content})
			default:
				goal.Entries = append(goal.Entries, file(path, content))
			}
		}
		return goal
	})
	rapid.Check(t, func(r *rapid.T) {
		host := newHost(t)
		put(r, host, "/etc/theirs", "original")
		for _, goal := range rapid.SliceOfN(goals, 0, 2).Draw(r, "interrupted") {
			run := prepare(r, host, goal)
			run.configure = run.configure[:rapid.IntRange(0, len(run.configure)).Draw(r, "steps")]
			check(r, run.Configure(t.Context()))
		}
		last := goals.Draw(r, "last")
		apply(t, host, last)
		want := map[string]string{"/etc/theirs": "original"}
		for _, entry := range last.Entries {
			want[entry.Path] = string(entry.Content) + entry.Target
		}
		if got := tree(r, host); !maps.Equal(got, want) {
			r.Fatalf("the host has %v, want %v", got, want)
		}
		if again := prepare(r, host, last).Plan(); len(again.Changes) > 0 {
			r.Fatalf("a second run would %v", again.Changes)
		}
		apply(t, host, &Goal{Remove: true})
		left, _ := filepath.Glob(host.Root + "/*/*")
		if got := tree(r, host); !maps.Equal(got, map[string]string{"/etc/theirs": "original"}) || len(left) != 2 {
			r.Fatalf("the removal left %v and %v", got, left)
		}
	})
}

func TestHandEditIsShownAndKept(t *testing.T) {
	host, goal := newHost(t), goalOf(file("/etc/conf", "ours\n"))
	apply(t, host, goal)
	if changes := prepare(t, host, goalOf(file("/etc/conf", "new\n"))).Plan().Changes; len(changes) != 1 || changes[0].HandEdit {
		t.Errorf("a new goal gives %+v", changes)
	}
	put(t, host, "/etc/conf", "ours\nmine\n")
	if changes := apply(t, host, goal).Changes; len(changes) != 1 || !changes[0].HandEdit || !strings.Contains(changes[0].Diff, "\n-mine\n") {
		t.Errorf("a hand edit gives %+v", changes)
	}
	kept, _ := filepath.Glob(host.Root + BackupFolder + "/edited-*/etc/conf")
	if len(kept) != 1 || tree(t, host)["/etc/conf"] != "ours\n" {
		t.Fatalf("backups %v, files %v", kept, tree(t, host))
	}
	if content, _ := os.ReadFile(kept[0]); string(content) != "ours\nmine\n" {
		t.Errorf("the backup holds %q", content)
	}
}

func TestPlanShowsNoSecret(t *testing.T) {
	host := newHost(t)
	put(t, host, "/etc/key", "old secret")
	host.Held = map[string][]byte{"key": []byte("new secret")}
	plan := apply(t, host, goalOf(Entry{Kind: File, Path: "/etc/key", Mode: 0o400, Held: "key", Label: "keys"}))
	if text := fmt.Sprint(plan); strings.Contains(text, "secret") || tree(t, host)["/etc/key"] != "new secret" {
		t.Errorf("plan %s, files %v", text, tree(t, host))
	}
}

func TestActionStaysPendingUntilSettled(t *testing.T) {
	host, conf := newHost(t), file("/etc/conf", "text")
	conf.Then = []Action{Reconfigure}
	apply(t, host, goalOf(conf))
	run := prepare(t, host, goalOf(conf))
	if plan := run.Plan(); len(plan.Changes) == 0 || !slices.Equal(plan.Actions, conf.Then) {
		t.Fatalf("the action is forgotten: %+v", plan)
	}
	check(t, run.Settle(Reconfigure))
	if plan := prepare(t, host, goalOf(conf)).Plan(); len(plan.Changes)+len(plan.Actions) > 0 {
		t.Errorf("after Settle: %+v", plan)
	}
}

func TestProgramIsCheckedAndUploadedOnce(t *testing.T) {
	host, digest := newHost(t), fmt.Sprintf("%x", sha256.Sum256([]byte("code")))
	goal := goalOf(Entry{Kind: Program, Path: ProgramRoot + "/1/clusterd", Mode: 0o755, SHA256: digest})
	check(t, os.WriteFile(filepath.Join(host.Uploads, digest), []byte("cod"), 0o600))
	if err := prepare(t, host, goal).Configure(t.Context()); err == nil || len(tree(t, host)) > 0 {
		t.Fatalf("a damaged upload gives %v and %v", err, tree(t, host))
	}
	check(t, os.WriteFile(filepath.Join(host.Uploads, digest), []byte("code"), 0o600))
	if plan := apply(t, host, goal); !slices.Equal(plan.Uploads, []string{digest}) {
		t.Errorf("the first plan uploads %v", plan.Uploads)
	}
	if plan := prepare(t, host, goal).Plan(); len(plan.Uploads) > 0 {
		t.Errorf("the second plan uploads %v", plan.Uploads)
	}
	put(t, host, goal.Entries[0].Path, "tampered")
	if plan := prepare(t, host, goal).Plan(); len(plan.Uploads) != 1 || !plan.Changes[0].HandEdit {
		t.Errorf("a changed program gives %+v", plan)
	}
}

func TestHostsFileChangedMeanwhileIsKept(t *testing.T) {
	host, goal := newHost(t), goalOf()
	goal.Hosts = Edit{Before: []byte("old\n"), After: []byte("ours\nold\n")}
	put(t, host, facts.HostsPath, "old\nadded meanwhile\n")
	if err := prepare(t, host, goal).Configure(t.Context()); err == nil || tree(t, host)[facts.HostsPath] != "old\nadded meanwhile\n" {
		t.Errorf("error %v, files %v", err, tree(t, host))
	}
}

func TestManifestFormats(t *testing.T) {
	host := newHost(t)
	put(t, host, "/etc/conf", "text")
	put(t, host, manifestPath, `{"format": 1, "cluster": "test", "host": "h1", "controller": "h1", "version": "0.1.0+0123456789ab",
		"files": {"/etc/conf": {"digest": "982d9e3eb996f559e633f4d194def3761d909f5a3b647d1a851fead67c32c9d1"}}, "pending": ["verify"]}`)
	if plan := apply(t, host, goalOf()); len(tree(t, host)) > 0 || plan.Changes[1].HandEdit || !slices.Equal(plan.Actions, []Action{Verify}) {
		t.Errorf("format 1 gives %+v", plan)
	}
	put(t, host, manifestPath, `{"format": 2, "version": "9.0.0"}`)
	if _, err := Prepare(host, goalOf()); err == nil || !strings.Contains(err.Error(), "later release (9.0.0)") {
		t.Errorf("format 2 gives %v", err)
	}
}

func TestRemovalSparesAnotherSlurmsSpool(t *testing.T) {
	host := newHost(t)
	put(t, host, "/var/spool/slurmd/job_state", "theirs")
	apply(t, host, goalOf())
	for _, name := range []string{"steps/1-0.0", "shepherd12/slurm_script", "hold.sock"} {
		put(t, host, "/var/spool/slurmd/"+name, "ours")
	}
	apply(t, host, &Goal{Remove: true})
	if got := tree(t, host); !maps.Equal(got, map[string]string{"/var/spool/slurmd/job_state": "theirs"}) {
		t.Errorf("the removal left %v", got)
	}
}

// withAlice returns a host with a person, and a goal that gives her a key.
func withAlice(t *testing.T) (Host, *Goal) {
	host, goal := newHost(t), goalOf()
	alice := facts.User{Name: "alice", UID: model.UID(os.Geteuid()), GID: model.GID(os.Getegid()), Home: "/home/alice"}
	host.Accounts.Users = []facts.User{alice}
	goal.Accounts = []Account{{Name: alice.Name, Person: true, KeepsHome: true, SSHKeys: []string{"key"}}}
	check(t, os.MkdirAll(host.Root+"/home/alice/.ssh", 0o700))
	return host, goal
}

func TestLinkedAuthorizedKeysStayLinked(t *testing.T) {
	host, goal := withAlice(t)
	put(t, host, "/home/alice/keys", "own\n")
	check(t, os.Symlink("../keys", host.Root+"/home/alice/.ssh/authorized_keys"))
	apply(t, host, goal)
	want := map[string]string{"/home/alice/.ssh/authorized_keys": "../keys", "/home/alice/keys": keysBegin + "key\n" + keysEnd + "own\n"}
	if got := tree(t, host); !maps.Equal(got, want) {
		t.Errorf("the home has %q", got)
	}
}

func TestPlanTellsOfKeysThatItCannotKeep(t *testing.T) {
	host, goal := withAlice(t)
	check(t, os.Mkdir(host.Root+"/home/alice/.ssh/authorized_keys", 0o700))
	if plan := prepare(t, host, goal).Plan(); len(plan.Notes) != 1 || !strings.Contains(plan.Notes[0], "keys of alice") {
		t.Errorf("the plan is %+v", plan)
	}
}

func FuzzWithKeys(f *testing.F) {
	f.Add("ssh-ed25519 AAAA own")
	f.Add("first\n" + keysBegin + "old\n" + keysEnd + "last\n")
	f.Fuzz(func(t *testing.T, text string) {
		once := withKeys([]byte(text), []string{"key"})
		if !strings.Contains(string(once), "\nkey\n") || string(withKeys(once, []string{"key"})) != string(once) {
			t.Errorf("%q becomes %q", text, once)
		}
		if back := withKeys(once, nil); !strings.Contains(text, keysBegin) && string(back) != text {
			t.Errorf("%q comes back as %q", text, back)
		}
	})
}
