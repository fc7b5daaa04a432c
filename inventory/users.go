package inventory

import (
	"cluster/runtime/model"
)

// The UIDs that distributions keep for people.
const (
	minUID    = 1000
	maxUID    = 1<<31 - 1
	nobodyUID = 65534
)

func (r *reader) readUsers(n *node) {
	names, uids := map[string]int{}, map[model.UID]string{}
	r.each(n, func(item *node) {
		for _, user := range r.readUser(item) {
			if line, ok := names[user.Name]; ok && user.Name != "" {
				r.fail(item, "user %s is already listed on line %d", user.Name, line)
			}
			if owner, ok := uids[user.UID]; ok && user.UID != 0 {
				r.fail(item.get("uid"), "uid %d is already that of %s", user.UID, owner)
			}
			names[user.Name], uids[user.UID] = item.at.line, user.Name
			r.inv.Users = append(r.inv.Users, user)
		}
	})
}

// readUser reads an entry of users: one person's keys, or bare names.
func (r *reader) readUser(n *node) []User {
	if n.kind == scalar {
		var users []User
		words(r, "user", &users, func(text string) (User, error) {
			name, err := ParseUserName(text)
			return User{Name: name}, err
		}).read(n)
		return users
	}
	var user User
	r.section(n, "a user", []field{
		value(r, "name", &user.Name, ParseUserName),
		value(r, "uid", &user.UID, between[model.UID](minUID, maxUID)),
		{"ssh_keys", func(n *node) { user.SSHKeys = r.readSSHKeys(n) }},
	})
	r.require(n, "a user", "name")
	if user.UID == nobodyUID || user.UID == nobodyUID+1 {
		r.fail(n.get("uid"), "uid %d is reserved", user.UID)
	}
	return []User{user}
}

func (r *reader) readSSHKeys(n *node) []string {
	var keys []string
	r.each(n, func(item *node) {
		lines, _ := read(r, "ssh_keys", item, parseSSHKeys)
		keys = append(keys, lines...)
	})
	return keys
}
