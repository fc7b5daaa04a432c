// Package auth holds the cluster's trust: certificates, the shared key, step grants, and the gate that
// decides who may do what. docs/security.md describes the model.
package auth

import (
	"crypto/x509"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"
)

// Roles is a set of the parts that a host plays.
type Roles uint8

// The roles, by the names that the inventory and certificates use.
const (
	Controller Roles = 1 << iota
	Dbd
	Login
	Compute
)

var roleNames = [...]string{"controller", "dbd", "login", "compute"}

// ParseRoles reads the names of roles.
func ParseRoles(names ...string) (Roles, error) {
	var roles Roles
	for _, name := range names {
		position := slices.Index(roleNames[:], name)
		if position < 0 {
			return 0, fmt.Errorf("unknown role %q: the roles are %s", name, strings.Join(roleNames[:], ", "))
		}
		roles |= 1 << position
	}
	return roles, nil
}

// Has reports whether r holds at least one of wanted.
func (r Roles) Has(wanted Roles) bool { return r&wanted != 0 }

// Names lists the roles.
func (r Roles) Names() []string {
	var names []string
	for position, name := range roleNames {
		if r.Has(1 << position) {
			names = append(names, name)
		}
	}
	return names
}

func (r Roles) String() string { return strings.Join(r.Names(), ",") }

// Identity is what a host's certificate says.
type Identity struct {
	Host   string
	Roles  Roles
	Issued time.Time
}

// serialRandomBits is the random low part of a serial number. The bits above it are the time of issue in
// nanoseconds: NotBefore is set back, and too coarse to order a removal and a return.
const serialRandomBits = 64

// IdentityOf reads a certificate that Verifier.Identify has accepted.
func IdentityOf(certificate *x509.Certificate) Identity {
	identity := Identity{
		Host:   certificate.Subject.CommonName,
		Issued: time.Unix(0, new(big.Int).Rsh(certificate.SerialNumber, serialRandomBits).Int64()),
	}
	for _, name := range certificate.Subject.OrganizationalUnit {
		role, _ := ParseRoles(name) // a role from a later release grants nothing here
		identity.Roles |= role
	}
	return identity
}
