package converge

import (
	"fmt"
	"os"
	"strconv"

	"cluster/installer/tool"
)

func (r *Run) createAccounts() error {
	for _, account := range r.goal.Accounts {
		user, hasUser := r.host.Accounts.User(account.Name)
		group, hasGroup := r.host.Accounts.Group(account.Group)
		if hasUser && (account.Person || user.UID == account.UID && user.GID == account.GID) {
			continue
		}
		change := Change{Verb: "create", Subject: fmt.Sprintf("user %s (UID %d, GID %d)", account.Name, account.UID, account.GID)}
		if hasUser {
			change.Verb = "renumber"
		} else if !account.Person {
			r.manifest.Accounts = include(r.manifest.Accounts, account.Name)
		}
		groupIsRight := hasGroup && group.GID == account.GID
		r.change(change, func() error {
			if !groupIsRight {
				if err := setGroup(account, hasGroup); err != nil {
					return err
				}
			}
			return setUser(account, hasUser)
		})
	}
	return nil
}

func setGroup(account Account, exists bool) error {
	gid := strconv.Itoa(int(account.GID))
	if exists {
		return tool.Do("groupmod", "--gid", gid, "--", account.Group)
	}
	return tool.Do("groupadd", "--force", "--gid", gid, "--", account.Group) // people may share a new group
}

func setUser(account Account, exists bool) error {
	args := []string{"--uid", strconv.Itoa(int(account.UID)), "--gid", strconv.Itoa(int(account.GID))}
	if exists {
		return tool.Do("usermod", append(args, "--", account.Name)...)
	}
	args = append(args, "--no-create-home", "--home-dir", account.Home)
	if account.Person {
		// sshd refuses keys for the locked password that useradd would set.
		args = append(args, "--shell", firstPresent("/bin/bash", "/bin/sh"), "--password", "*")
	} else {
		args = append(args, "--system", "--shell", firstPresent("/usr/sbin/nologin", "/bin/false"))
	}
	return tool.Do("useradd", append(args, "--", account.Name)...)
}

func firstPresent(usual, otherwise string) string {
	if _, err := os.Stat(usual); err == nil {
		return usual
	}
	return otherwise
}

func (r *Run) removeAccounts() {
	for _, name := range r.manifest.Accounts {
		if _, exists := r.host.Accounts.User(name); !exists {
			continue
		}
		r.changeAtStart(Change{Verb: "remove", Subject: "user " + name}, func() error {
			if err := tool.Do("userdel", "--", name); err != nil {
				return err
			}
			_ = tool.Do("groupdel", "--", name) // userdel has usually taken it along
			return nil
		})
	}
}
