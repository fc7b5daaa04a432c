package users

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"cluster/runtime/model"
)

func TestTheHostsOwnNameService(t *testing.T) {
	d := New()
	root, err := d.ByName(t.Context(), "root")
	if err != nil || !root.Known || root.UID != 0 || root.Home == "" || !slices.Contains(root.Groups, root.GID) {
		t.Errorf("got %+v, %v", root, err)
	}
	const unused = 3_999_999_999
	if user, err := d.ByUID(t.Context(), unused); err != nil || user.Known || user.Name != "3999999999" {
		t.Errorf("got %+v, %v", user, err)
	}
	if got, want := d.Owner(t.Context(), 0, unused), (model.Owner{GID: unused, User: "root", Group: "3999999999"}); got != want {
		t.Errorf("got %+v", got)
	}
	for _, name := range []string{"", "--help", "-s", "no such user", "root\x00"} {
		if _, err := d.ByName(t.Context(), name); model.CodeOf(err) != model.CodeInvalidUser {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestAChangeToTheFilesShowsAtOnce(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	// These stand in for the system's programs, since a test cannot add users.
	write("getent", "#!/bin/sh\ngrep \"^$3:\" \"${0%/*}/$1\" || exit 2\n")
	write("id", "#!/bin/sh\necho 100 $(grep \":$3$\" \"${0%/*}/group\" | cut -d: -f3)\n")
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	d := watching(write("passwd", ""), write("group", ""))

	if _, err := d.ByName(t.Context(), "carol"); model.CodeOf(err) != model.CodeInvalidUser {
		t.Fatalf("got %v", err)
	}
	write("passwd", "carol:x:2003:100:Carol:/home/carol:\n")
	want := User{UID: 2003, GID: 100, Name: "carol", Proper: "Carol", Home: "/home/carol", Shell: "/bin/sh", Known: true, Groups: []model.GID{100}}
	expect := func(when string) {
		if got, err := d.ByName(t.Context(), "carol"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", when, got, err)
		}
	}
	expect("new user")
	write("group", "lab:x:300:carol\n")
	want.Groups = append(want.Groups, 300)
	expect("new group")
	write("getent", "#!/bin/sh\nexit 1\n")
	expect("remembered")
	if _, err := d.ByName(t.Context(), "dave"); model.CodeOf(err) != model.CodeInternal {
		t.Errorf("a failing name service passed for a missing user: %v", err)
	}
}
