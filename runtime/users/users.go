// Package users looks up accounts for the daemons.
//
// A static program cannot load the name service's modules, so os/user would miss the users of LDAP and
// SSSD. This package asks getent and id, and remembers their answers. A change to /etc/passwd or /etc/group
// shows at once; in a directory server, a new entry shows within a second and a changed one within a minute.
package users

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cluster/runtime/model"
	"cluster/runtime/reread"
)

// User is an account.
type User struct {
	UID    model.UID
	Name   string
	Proper string // the full name and whatever else the passwd entry says of the person
	Home   string
	Shell  string
	// Known is false for a UID without an entry. Its name is then its number, and it has no groups.
	Known  bool
	GID    model.GID
	Groups []model.GID // with GID
}

// Directory answers from the host's name service. Its methods may be called from several goroutines.
type Directory struct {
	passwd, group *reread.File[*cache]

	mutex      sync.Mutex
	generation [2]*cache // of passwd and group, when current was made
	current    *cache
}

// New returns a Directory with nothing remembered.
func New() *Directory { return watching("/etc/passwd", "/etc/group") }

func watching(passwd, group string) *Directory {
	fresh := func(string) (*cache, error) { return new(cache), nil }
	d := new(Directory)
	d.passwd, _ = reread.Open(passwd, fresh) // fresh cannot fail
	d.group, _ = reread.Open(group, fresh)
	return d
}

func (d *Directory) cache() *cache {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	passwd, _ := d.passwd.Current()
	group, _ := d.group.Current()
	if generation := [2]*cache{passwd, group}; generation != d.generation {
		d.generation, d.current = generation, new(cache)
	}
	return d.current
}

// ByUID returns a user. A UID without an entry is no error.
func (d *Directory) ByUID(ctx context.Context, uid model.UID) (User, error) {
	user, err := d.ByName(ctx, uid.String())
	if model.CodeOf(err) == model.CodeInvalidUser {
		return User{UID: uid, Name: uid.String(), Home: "/", Shell: "/bin/sh"}, nil
	}
	return user, err
}

// ByName returns the user with a name or number, or fails with model.CodeInvalidUser.
func (d *Directory) ByName(ctx context.Context, name string) (User, error) {
	c := d.cache()
	user, err := c.user(ctx, name)
	if err != nil {
		return User{}, err
	} else if !user.Known {
		return User{}, model.CodeInvalidUser.Err()
	}
	line, err := c.ask(ctx, question{"id", "-G", user.Name})
	if err != nil {
		return User{}, err
	}
	for field := range strings.FieldsSeq(line) {
		gid, err := strconv.ParseUint(field, 10, 32)
		if err != nil {
			return User{}, fmt.Errorf("read the groups of %s: %w", user.Name, err)
		}
		user.Groups = append(user.Groups, model.GID(gid))
	}
	return user, nil
}

// Owner names a user and a group. One that has no entry, or cannot be looked up, is named by its number.
func (d *Directory) Owner(ctx context.Context, uid model.UID, gid model.GID) model.Owner {
	c := d.cache()
	user, _ := c.user(ctx, uid.String())
	group, _ := c.group(ctx, gid.String())
	return model.Owner{UID: uid, GID: gid, User: cmp.Or(user.Name, uid.String()), Group: cmp.Or(group.Group, gid.String())}
}

// Account returns the user with a name or number, and its primary group. User is empty if there is none.
func (d *Directory) Account(ctx context.Context, name string) (model.Owner, error) {
	c := d.cache()
	user, err := c.user(ctx, name)
	if !user.Known {
		return model.Owner{}, err
	}
	group, err := c.group(ctx, user.GID.String())
	return model.Owner{UID: user.UID, GID: user.GID, User: user.Name, Group: cmp.Or(group.Group, user.GID.String())}, err
}

// ProperName returns the full name of the user with a name or number, or "" if none is known.
func (d *Directory) ProperName(ctx context.Context, name string) string {
	user, _ := d.cache().user(ctx, name)
	return user.Proper
}

// Group returns the GID and Group for a name or number. Group is empty if there is none.
func (d *Directory) Group(ctx context.Context, name string) (model.Owner, error) {
	return d.cache().group(ctx, name)
}

// InGroup reports whether a user is known to be a member of a group.
func (d *Directory) InGroup(ctx context.Context, uid model.UID, gid model.GID) bool {
	user, _ := d.ByUID(ctx, uid)
	return slices.Contains(user.Groups, gid)
}

func (c *cache) user(ctx context.Context, key string) (User, error) {
	line, err := c.ask(ctx, question{"getent", "passwd", key})
	if line == "" {
		return User{}, err
	}
	if fields := strings.Split(line, ":"); len(fields) >= 7 {
		uid, uidErr := strconv.ParseUint(fields[2], 10, 32)
		gid, gidErr := strconv.ParseUint(fields[3], 10, 32)
		home, shell := fields[len(fields)-2], cmp.Or(fields[len(fields)-1], "/bin/sh")
		if uidErr == nil && gidErr == nil {
			return User{UID: model.UID(uid), GID: model.GID(gid), Name: fields[0], Proper: fields[4], Home: home, Shell: shell, Known: true}, nil
		}
	}
	return User{}, fmt.Errorf("the passwd entry of %s is malformed", key)
}

func (c *cache) group(ctx context.Context, key string) (model.Owner, error) {
	line, err := c.ask(ctx, question{"getent", "group", key})
	if line == "" {
		return model.Owner{}, err
	}
	if fields := strings.SplitN(line, ":", 4); len(fields) == 4 {
		if gid, err := strconv.ParseUint(fields[2], 10, 32); err == nil {
			return model.Owner{GID: model.GID(gid), Group: fields[0]}, nil
		}
	}
	return model.Owner{}, fmt.Errorf("the group entry of %s is malformed", key)
}
