package inventory

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/crypto/ssh"
)

// Every name in an inventory is held to characters that mean nothing to a shell, to systemd or to slurm.conf.

const (
	maxNameLength     = 64
	maxUserNameLength = 32
	maxDNSLength      = 253
	maxPathLength     = 1024
	maxSharedLength   = 200 // its mount unit is named after it
)

// plain checks that text starts with an ASCII letter, digit or underscore, and holds only those and the extra characters.
func plain(text, extra string, limit int) (string, error) {
	if text == "" || len(text) > limit {
		return "", fmt.Errorf("must have 1 to %d characters", limit)
	}
	for i, c := range text {
		switch {
		case c < unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_'):
		case !strings.ContainsRune(extra, c):
			return "", fmt.Errorf("%q is not allowed; use letters, digits and %s", c, strings.Join(strings.Split("_"+extra, ""), " "))
		case i == 0:
			return "", fmt.Errorf("must not start with %q", c)
		}
	}
	return text, nil
}

// ParseClusterName checks a cluster's name and, as Slurm does, puts it in lower case.
func ParseClusterName(text string) (string, error) {
	name, err := plain(text, "-.", 40)
	return strings.ToLower(name), err
}

// ParseHostName checks the name of one host.
func ParseHostName(text string) (string, error) {
	if _, err := netip.ParseAddr(text); err == nil {
		return "", errors.New("is an address; give the host a name, and put this under \"address\"")
	}
	if strings.EqualFold(text, "all") {
		return "", errReserved
	}
	return ParsePartitionName(text)
}

var errReserved = errors.New("is a reserved word in slurm.conf; choose another name")

// ParsePartitionName checks the name of a partition.
func ParsePartitionName(text string) (string, error) {
	if strings.EqualFold(text, "default") {
		return "", errReserved
	}
	return plain(text, "-.", maxNameLength)
}

// ParseAddress checks an IP address or a DNS name.
func ParseAddress(text string) (string, error) {
	if ip, err := netip.ParseAddr(text); err == nil && ip.Zone() == "" && !ip.IsUnspecified() && !ip.IsMulticast() {
		return ip.Unmap().String(), nil
	}
	if strings.Contains(text, ":") || strings.Trim(text, "0123456789./") == "" {
		return "", errors.New("must be one host's IP address or DNS name, with no port, prefix length or leading zeros")
	}
	return plain(text, "-.", maxDNSLength)
}

// ParseFeature checks the name of a feature, which must hold none of the operators of --constraint.
func ParseFeature(text string) (string, error) { return plain(text, "-.+=:", maxNameLength) }

// ParseLoginName checks the name to log in with, which may be a directory's: alice@example.org.
func ParseLoginName(text string) (string, error) { return plain(text, "-.@", maxDNSLength) }

// ParseUserName checks the name of a person to create.
func ParseUserName(text string) (string, error) {
	if slices.Contains([]string{"root", "slurm", "munge", "nobody"}, text) {
		return "", errors.New("is a system account; list only people here")
	}
	if text != "" && unicode.IsDigit(rune(text[0])) {
		return "", errors.New("must not start with a digit")
	}
	return plain(text, "-.", maxUserNameLength)
}

// parseLocalPath checks the path of a file on the administrator's machine. It never reaches a host.
func parseLocalPath(text string) (string, error) {
	if text == "" || len(text) > maxPathLength || strings.ContainsFunc(text, unicode.IsControl) {
		return "", fmt.Errorf("must be a path of 1 to %d characters on one line", maxPathLength)
	}
	return text, nil
}

// parseHostPath checks the path of a file or folder on a host.
func parseHostPath(text string) (string, error) {
	if !path.IsAbs(text) || slices.Contains(strings.Split(text, "/"), "..") {
		return "", errors.New("must be an absolute path without \"..\"")
	}
	text = path.Clean(text)
	_, err := plain(text[1:], "-./", maxSharedLength)
	return text, err
}

func parseSharedPath(text string) (string, error) {
	folder, err := parseHostPath(text)
	if err != nil {
		return "", err
	}
	system := []string{"/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/proc", "/root", "/run", "/sbin", "/sys", "/tmp",
		"/usr/bin", "/usr/lib", "/usr/lib64", "/usr/sbin", "/usr/local/bin", "/usr/local/lib", "/var/lib/slurm", "/var/spool/slurmd"}
	if i := slices.IndexFunc(system, func(s string) bool { return overlap(folder, s) }); i >= 0 {
		return "", fmt.Errorf("each host needs its own %s", system[i])
	}
	return folder, nil
}

// overlap reports whether one folder is, or lies in, the other.
func overlap(a, b string) bool {
	return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}

// parseSSHKeys checks public keys, one to a line.
func parseSSHKeys(text string) ([]string, error) {
	var keys []string
	for _, line := range strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		key, err := parseSSHKey(line)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// parseSSHKey checks a public key, and returns it with at most a harmless comment.
func parseSSHKey(text string) (string, error) {
	key, comment, options, _, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil {
		return "", errors.New("must be the line in a .pub file, such as \"ssh-ed25519 AAAA... alice@laptop\"")
	}
	if len(options) > 0 {
		return "", errors.New("options before the key type are not supported")
	}
	if strings.ContainsFunc(comment, unicode.IsControl) {
		return "", errors.New("its comment holds a control character")
	}
	return strings.TrimSpace(key.Type() + " " + base64.StdEncoding.EncodeToString(key.Marshal()) + " " + comment), nil
}

const smtpPort = "25"

func parseMailServer(text string) (string, error) { return parseServer(text, smtpPort) }

func parseMailAddress(text string) (string, error) {
	local, domain, ok := strings.Cut(text, "@")
	_, localErr := plain(local, "-.+", maxNameLength)
	_, domainErr := plain(domain, "-.", maxDNSLength)
	if !ok || localErr != nil || domainErr != nil {
		return "", errors.New("must be a bare address such as cluster@example.org")
	}
	return text, nil
}
