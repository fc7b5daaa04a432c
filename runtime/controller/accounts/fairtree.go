package accounts

import (
	"cmp"
	"math"
	"slices"

	"cluster/runtime/model"
)

// Share is an association's standing under the Fair Tree algorithm.
type Share struct {
	Usage     float64 // decayed billing-seconds
	Shares    float64 // its part of its siblings' and its own
	Effective float64 // its part of its parent's usage
	Level     float64 // Shares / Effective
	FairShare float64 // of a user: the rank among all users, from 1 for the best served last

	association *model.Association
	children    []*Share // with those of children that have Fairshare=parent in their place
}

// FairTree is the standing of every association at one moment. It never changes.
type FairTree struct {
	shares map[uint32]*Share
	// TopAssociation and TopQOS are the highest Priority that any has.
	TopAssociation, TopQOS int64
}

// Of returns an association's standing.
func (f *FairTree) Of(a *model.Association) *Share { return f.shares[a.ID] }

// Charged returns the lowest association that what a meter shows counts for, or nil.
func (b *Book) Charged(key model.AssociationKey) *model.Association {
	if found := b.Find(key); found != nil {
		return found
	}
	return b.Association(model.AssociationKey{Account: key.Account})
}

// NewFairTree ranks the users: if one account is better off than its sibling, so are all of its users.
func NewFairTree(book *Book, usage *Usage, now model.Time) *FairTree {
	f, users := &FairTree{shares: make(map[uint32]*Share, book.associations.Len())}, 0
	for e := range book.Entries {
		if a := e.Association; a != nil {
			priority, _ := a.Limits.Get(model.PriorityValue, "")
			f.shares[a.ID], f.TopAssociation = &Share{association: a}, max(f.TopAssociation, priority)
			if a.Key.User != "" {
				users++
			}
		} else if e.QOS != nil {
			priority, _ := e.QOS.Limits.Get(model.PriorityValue, "")
			f.TopQOS = max(f.TopQOS, priority)
		}
	}
	for m := range usage.Meters {
		if a := book.Charged(m.Key); a != nil {
			f.Of(a).Usage += m.Read("billing", now)
		}
	}
	children := book.children()
	root := f.Of(children[""][0])
	f.gather(root, root, children)
	root.Effective = 1
	root.weigh()
	(&ranking{users: users, left: users, rank: users}).visit(root.children, false)
	return f
}

// gather adds up usage from the leaves, and hangs each child from the nearest account that has shares.
func (f *FairTree) gather(account, host *Share, children map[string][]*model.Association) {
	for _, a := range children[account.association.Key.Account] {
		child := f.Of(a)
		switch {
		case a.Key.User != "":
			host.children = append(host.children, child)
		case a.Shares == model.SharesOfParent:
			f.gather(child, host, children)
		default:
			host.children = append(host.children, child)
			f.gather(child, child, children)
		}
		account.Usage += child.Usage
	}
}

func (s *Share) weigh() {
	var all float64
	for _, child := range s.children {
		if child.association.Shares != model.SharesOfParent {
			all += float64(child.association.Shares)
		}
	}
	for _, child := range s.children {
		if s.Usage > 0 {
			child.Effective = child.Usage / s.Usage
		}
		switch shares := child.association.Shares; shares {
		case model.SharesOfParent:
			child.Shares, child.Level = s.Shares, math.Inf(1)
		case 0:
		default:
			child.Shares = float64(shares) / all
			child.Level = child.Shares / child.Effective
		}
		child.weigh()
	}
}

type ranking struct{ users, left, rank int }

// visit ranks siblings from the least served. Users that tie share a rank, also with the first user of an
// account that ties with them, and the children of accounts that tie are ranked together.
func (r *ranking) visit(siblings []*Share, tied bool) {
	isUser := func(s *Share) bool { return s.association.Key.User != "" }
	slices.SortStableFunc(siblings, func(a, b *Share) int {
		return cmp.Or(cmp.Compare(b.Level, a.Level), cmp.Compare(b.association.Key.User, a.association.Key.User))
	})
	for i := 0; i < len(siblings); i++ {
		s := siblings[i]
		if i > 0 {
			tied = siblings[i-1].Level == s.Level
		}
		if isUser(s) {
			if !tied {
				r.rank = r.left
			}
			s.FairShare, r.left = float64(r.rank)/float64(r.users), r.left-1
			continue
		}
		merged := slices.Clone(s.children)
		for ; i+1 < len(siblings) && siblings[i+1].Level == s.Level; i++ {
			merged = append(merged, siblings[i+1].children...)
		}
		r.visit(merged, tied)
	}
}
