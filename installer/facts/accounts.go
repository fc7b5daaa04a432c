package facts

import (
	"errors"
	"io/fs"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"cluster/installer/tool"
	"cluster/runtime/model"
)

// User is an entry of the passwd database.
type User struct {
	Name string
	UID  model.UID
	GID  model.GID
	Home string
}

// Group is an entry of the group database.
type Group struct {
	Name string
	GID  model.GID
}

// Accounts holds a host's local users and groups, and those of its directory service that were asked for.
type Accounts struct {
	Users  []User
	Groups []Group
}

func find[T any](items []T, matches func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i], true
	}
	return item, false
}

// User finds a user by name.
func (a *Accounts) User(name string) (User, bool) {
	return find(a.Users, func(u User) bool { return u.Name == name })
}

// UserWith finds a user by number.
func (a *Accounts) UserWith(uid model.UID) (User, bool) {
	return find(a.Users, func(u User) bool { return u.UID == uid })
}

// Group finds a group by name.
func (a *Accounts) Group(name string) (Group, bool) {
	return find(a.Groups, func(g Group) bool { return g.Name == name })
}

// GroupWith finds a group by number.
func (a *Accounts) GroupWith(gid model.GID) (Group, bool) {
	return find(a.Groups, func(g Group) bool { return g.GID == gid })
}

// Add takes in further entries.
func (a *Accounts) Add(more Accounts) {
	a.Users, a.Groups = append(a.Users, more.Users...), append(a.Groups, more.Groups...)
}

func readAccounts(root fs.FS, wanted []string) (Accounts, error) {
	accounts := parseAccounts(readText(root, "etc/passwd"), readText(root, "etc/group"))
	missing := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
		_, isLocal := accounts.User(name)
		return isLocal
	})
	remote, err := Lookup(missing)
	accounts.Add(remote)
	return accounts, err
}

// Lookup asks the host's name services, LDAP included, for the users and the groups with these names or
// numbers. Directory services seldom allow listing all of them.
func Lookup(keys []string) (Accounts, error) {
	if len(keys) == 0 {
		return Accounts{}, nil
	}
	users, userErr := getent("passwd", keys)
	groups, groupErr := getent("group", keys)
	return parseAccounts(users, groups), errors.Join(userErr, groupErr)
}

func getent(database string, keys []string) (string, error) {
	const someNotFound = 2
	out, err := tool.Run("getent", append([]string{database, "--"}, keys...)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == someNotFound {
		return out, nil
	}
	return out, err
}

func parseAccounts(passwd, group string) Accounts {
	var accounts Accounts
	for line := range strings.Lines(passwd) {
		if fields := strings.Split(line, ":"); len(fields) >= 7 {
			uid, uidErr := strconv.ParseUint(fields[2], 10, 32)
			gid, gidErr := strconv.ParseUint(fields[3], 10, 32)
			if uidErr == nil && gidErr == nil {
				accounts.Users = append(accounts.Users, User{fields[0], model.UID(uid), model.GID(gid), fields[5]})
			}
		}
	}
	for line := range strings.Lines(group) {
		if fields := strings.Split(line, ":"); len(fields) >= 4 {
			if gid, err := strconv.ParseUint(fields[2], 10, 32); err == nil {
				accounts.Groups = append(accounts.Groups, Group{fields[0], model.GID(gid)})
			}
		}
	}
	return accounts
}
