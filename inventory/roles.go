package inventory

import (
	"slices"
	"strings"
)

// Roles is a set of the parts that a host plays.
type Roles uint8

// The roles.
const (
	Controller Roles = 1 << iota
	Dbd
	Login
	Compute

	allRoles = Controller | Dbd | Login | Compute
)

// ParseRole reads a role's name in any letter case.
func ParseRole(name string) (Roles, bool) {
	i := slices.Index(allRoles.Names(), strings.ToLower(name))
	if i < 0 {
		return 0, false
	}
	return 1 << i, true
}

// Names lists the roles in the set.
func (r Roles) Names() []string {
	var names []string
	for i, name := range [...]string{"controller", "dbd", "login", "compute"} {
		if r&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (r Roles) String() string { return strings.Join(r.Names(), ", ") }
