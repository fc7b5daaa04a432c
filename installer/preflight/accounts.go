package preflight

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cluster/auth"
	"cluster/installer/converge"
	"cluster/installer/facts"
	"cluster/inventory"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// Distributions deal system IDs upwards from 100 or downwards from 999, and people's upwards from 1000. Ours
// start where a host that joins later is unlikely to have got to.
const (
	firstSystemID, lastSystemID = 601, 999
	firstPersonID, lastPersonID = 2001, 59999
	firstHumanUID               = 1000
)

// ID is the numbers of an account, which are the same on every host.
type ID struct {
	UID   model.UID `json:"uid"`
	GID   model.GID `json:"gid"`
	Group string    `json:"group"`
}

// WantedAccounts lists the accounts of a cluster, with only the UIDs that the inventory gives.
func WantedAccounts(inv *inventory.Inventory) []converge.Account {
	accounts := []converge.Account{
		{Name: string(auth.SlurmAccount), Home: "/var/lib/slurm"},
		{Name: string(auth.MungeAccount), Home: "/nonexistent"},
	}
	for _, user := range inv.Users {
		accounts = append(accounts, converge.Account{
			Name: user.Name, UID: user.UID, Home: HomeFolder + "/" + user.Name, Person: true, SSHKeys: user.SSHKeys,
		})
	}
	return accounts
}

// ChooseAccounts numbers the wanted accounts, and reports the hosts where the numbers clash. Numbers that
// were chosen earlier stay. The facts list only local accounts, so before a number is used on a host, lookUp
// must add to each host's facts what its directory service has under these keys.
func (s *Survey) ChooseAccounts(earlier map[string]ID, lookUp func(keys []string)) []converge.Account {
	asked := map[string]bool{}
	for {
		accounts := s.number(earlier)
		var keys []string
		for _, account := range accounts {
			for _, key := range []string{strconv.Itoa(int(account.UID)), strconv.Itoa(int(account.GID)), account.Group} {
				if !asked[key] && key != account.Name && !s.everywhere(account) {
					keys, asked[key] = append(keys, key), true
				}
			}
		}
		if len(keys) == 0 {
			for _, account := range accounts {
				s.checkAccount(account)
			}
			return accounts
		}
		if len(asked) > len(keys) { // the first choice was taken, and its neighbours probably are too
			keys = append(keys, following(accounts, asked)...)
		}
		lookUp(keys)
	}
}

func following(accounts []converge.Account, asked map[string]bool) (keys []string) {
	const batch = 64
	for _, account := range accounts {
		for id := int(account.UID); id < int(account.UID)+batch; id++ {
			if key := strconv.Itoa(id); !asked[key] {
				keys, asked[key] = append(keys, key), true
			}
		}
	}
	return keys
}

func (s *Survey) everywhere(account converge.Account) bool {
	return !slices.ContainsFunc(s.Hosts, func(h *Host) bool {
		user, found := h.Facts.Accounts.User(account.Name)
		return !found || user.UID != account.UID
	})
}

func (s *Survey) number(earlier map[string]ID) []converge.Account {
	accounts := WantedAccounts(s.Inventory)
	taken := map[uint32]bool{}
	for _, host := range s.Hosts {
		for _, user := range host.Facts.Accounts.Users {
			taken[uint32(user.UID)] = true
		}
		for _, group := range host.Facts.Accounts.Groups {
			taken[uint32(group.GID)] = true
		}
	}
	for _, id := range earlier {
		taken[uint32(id.UID)], taken[uint32(id.GID)] = true, true
	}
	for _, account := range accounts {
		taken[uint32(account.UID)] = true
	}
	for i := range accounts {
		account := &accounts[i]
		id, settled := earlier[account.Name]
		if !settled || account.UID != 0 && account.UID != id.UID {
			id, settled = s.existingID(*account)
		}
		if !settled {
			id = freshID(*account, taken)
		}
		account.UID, account.GID, account.Group = id.UID, id.GID, id.Group
	}
	return accounts
}

// existingID returns the numbers that an account already has. A system account keeps them only if they suit
// every host, since it can be renumbered.
func (s *Survey) existingID(account converge.Account) (ID, bool) {
	for _, host := range s.Hosts {
		user, found := host.Facts.Accounts.User(account.Name)
		if !found || account.UID != 0 && user.UID != account.UID {
			continue
		}
		account.UID, account.GID, account.Group = user.UID, user.GID, account.Name
		if group, found := host.Facts.Accounts.GroupWith(user.GID); found && account.Person {
			account.Group = group.Name
		}
		suits := !slices.ContainsFunc(s.Hosts, func(h *Host) bool { return len(clashes(account, &h.Facts.Accounts, false)) > 0 })
		return ID{account.UID, account.GID, account.Group}, account.Person || suits
	}
	return ID{}, false
}

// freshID returns the zero UID if the range is used up.
func freshID(account converge.Account, taken map[uint32]bool) ID {
	id, last := uint32(firstSystemID), uint32(lastSystemID)
	if account.Person {
		id, last = firstPersonID, lastPersonID
	}
	for id <= last && taken[id] {
		id++
	}
	if account.UID != 0 {
		id = uint32(account.UID)
	} else if id > last {
		id = 0
	}
	taken[id] = true
	return ID{model.UID(id), model.GID(id), account.Name}
}

// clashes lists what keeps a host from having the account with its numbers.
func clashes(account converge.Account, have *facts.Accounts, mayRenumber bool) (found []string) {
	user, hasUser := have.User(account.Name)
	if hasUser && user.UID == account.UID && (account.Person || user.GID == account.GID) {
		return nil
	} else if hasUser && !mayRenumber {
		return []string{fmt.Sprintf("it has UID %d and GID %d here", user.UID, user.GID)}
	}
	if other, taken := have.UserWith(account.UID); taken && other.Name != account.Name {
		found = append(found, fmt.Sprintf("UID %d belongs to %s", account.UID, other.Name))
	}
	if group, exists := have.Group(account.Group); exists && group.GID != account.GID && !mayRenumber {
		found = append(found, fmt.Sprintf("the group %s has GID %d", group.Name, group.GID))
	}
	if other, taken := have.GroupWith(account.GID); taken && other.Name != account.Group {
		found = append(found, fmt.Sprintf("GID %d belongs to %s", account.GID, other.Name))
	}
	return found
}

func (s *Survey) checkAccount(account converge.Account) {
	if account.UID == 0 {
		s.Findings.Add(Problem, nil, "no ID is free on every host for "+account.Name, "create that user with one UID and GID everywhere")
		return
	}
	for _, host := range s.Hosts {
		mayRenumber := !account.Person && s.ReplaceExisting
		if found := clashes(account, &host.Facts.Accounts, mayRenumber); len(found) > 0 {
			remedy := "renumber what is in the way with usermod and groupmod, and chown its files"
			if _, exists := host.Facts.Accounts.User(account.Name); exists && !account.Person {
				remedy = "delete that user, or pass --replace-existing to have it renumbered"
			}
			s.report(Problem, host, remedy, "%s needs UID %d and GID %d on every host, but %s",
				account.Name, account.UID, account.GID, strings.Join(found, ", and "))
		}
	}
}

// checkPeople compares the people who have local accounts. Jobs and shared files go by number.
func (s *Survey) checkPeople() {
	hostsByName := map[string]map[model.UID][]string{}
	for _, host := range s.Hosts {
		for _, user := range host.Facts.Accounts.Users {
			if user.UID < firstHumanUID || user.UID > lastPersonID {
				continue
			} else if hostsByName[user.Name] == nil {
				hostsByName[user.Name] = map[model.UID][]string{}
			}
			hostsByName[user.Name][user.UID] = append(hostsByName[user.Name][user.UID], host.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(hostsByName)) {
		listed := slices.ContainsFunc(s.Inventory.Users, func(u inventory.User) bool { return u.Name == name })
		if len(hostsByName[name]) < 2 || listed { // checkAccount judges those
			continue
		}
		var parts []string
		for _, uid := range slices.Sorted(maps.Keys(hostsByName[name])) {
			parts = append(parts, fmt.Sprintf("%d on %s", uid, hostlist.Compress(hostsByName[name][uid])))
		}
		s.Findings.Add(Warning, nil, fmt.Sprintf("%s has different UIDs (%s), so their jobs cannot run as them everywhere", name, strings.Join(parts, "; ")),
			"give them one UID with `usermod --uid`")
	}
}
