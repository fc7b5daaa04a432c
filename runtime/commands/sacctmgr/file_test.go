package sacctmgr

import (
	"strings"
	"testing"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

const flatFile = `Cluster - 'lab':Fairshare=1:MaxJobs=50:QOS='normal'
Parent - 'root'
User - 'root':DefaultAccount='root':AdminLevel='Administrator':Fairshare=1
Account - 'a':Description='it's #1: physics':Organization='o':Fairshare=2147483647:GrpTRES=mem=2048,gres/gpu:a100=2:MaxWallDurationPerJob=90
Parent - 'a'
User - 'ann':Partition='batch':DefaultAccount='b':Coordinator='b':Fairshare=3:QOS='-normal'
Account - 'b':Description='b':Organization='a':Fairshare=1
Parent - 'b'
User - 'ann':DefaultAccount='b':Coordinator='b':Fairshare=1
`

// loadAndDump loads a file into a new cluster, and dumps that.
func loadAndDump(content string) (string, error) {
	book, all := accounts.New(), new(model.AccountFilter)
	list := &wire.AccountList{Cluster: wire.Cluster{Name: "lab", TrackedTRES: []string{"gres/gpu:a100"}}, QOS: book.AllQOS(all)}
	l := &loader{known: list, parent: model.RootAccount, passedOver: map[string]bool{}}
	if err := l.read(content); err != nil {
		return "", err
	}
	changed, err := book.Change(&accounts.Request{Changes: append(l.changes, l.coordinators...), Level: model.LevelAdministrator})
	if err != nil {
		return "", err
	}
	list.Accounts, list.Users = changed.Book.Accounts(all), changed.Book.Users(all)
	for a := range changed.Book.Tree {
		list.Associations = append(list.Associations, wire.ListedAssociation{Association: a})
	}
	return flatten(list), nil
}

func TestLoadedFileIsDumpedAlike(t *testing.T) {
	edited := strings.NewReplacer("\n", " # a comment\r\n\r\n", "Parent - 'a'", "parent-A", "=90", "=1:30:00", "mem=2048", "MEM=2G")
	for _, content := range []string{flatFile, "\ufeff" + edited.Replace(flatFile)} {
		if got, err := loadAndDump(content); err != nil || got != flatFile {
			t.Errorf("%q gives %v:\n%s", content, err, got)
		}
	}
}

func TestBadFileNamesTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"":                               "no Cluster, Account or User line",
		"Cluster - other":                "add cluster=lab",
		"\nAccount - a:QOS=high":         "Problem with line(2)",
		"Parent - nowhere\nUser - ann":   "No account 'nowhere'",
		"User - ann:DefaultAccount=none": "no association with the default account",
	} {
		if _, err := loadAndDump(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", content, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(flatFile)
	f.Fuzz(func(t *testing.T, content string) {
		if dumped, err := loadAndDump(content); err == nil && !strings.HasPrefix(dumped, "Cluster - 'lab'") {
			t.Errorf("the root is lost:\n%s", dumped)
		}
	})
}
