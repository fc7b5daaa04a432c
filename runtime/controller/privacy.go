package controller

import (
	"context"
	"slices"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// nameOf returns the name that sacctmgr knows a user by.
func (c *controller) nameOf(ctx context.Context, uid model.UID) string {
	user, err := c.env.Users.ByUID(ctx, uid)
	if err != nil {
		return uid.String()
	}
	return user.Name
}

func (c *call) userName() string { return c.nameOf(c.ctx, c.who.UID) }

// levelOf is auth.Gate's LevelOf.
func (c *controller) levelOf(ctx context.Context, uid model.UID) model.AdminLevel {
	if user := c.view().Site.Accounts.User(c.nameOf(ctx, uid)); user != nil {
		return user.Level
	}
	return model.LevelNone
}

// hides reports whether PrivateData keeps a kind of thing from the caller.
func (c *call) hides(view *state.View, what model.PrivateData) bool {
	return view.Site.Settings.Accounting.Private&what != 0 && !c.who.Operator()
}

// sight returns whose jobs the caller may see.
func (c *call) sight(view *state.View) *wire.Sight {
	if !c.hides(view, model.PrivateJobs) {
		return nil
	}
	return c.sightOf(view, &wire.GetSight{UID: c.who.UID, Host: c.who.Host, Trusted: c.who.Trusted()})
}

// sightOf believes a compute-only host about a user only while that user has a job on it.
func (c *call) sightOf(view *state.View, who *wire.GetSight) *wire.Sight {
	if !who.Trusted {
		if c.hasJob(who.UID, who.Host) {
			return &wire.Sight{Own: &who.UID}
		}
		return &wire.Sight{}
	}
	return &wire.Sight{
		All: c.levelOf(c.ctx, who.UID) >= model.LevelOperator, Own: &who.UID,
		Accounts: view.Site.Accounts.Coordinated(c.nameOf(c.ctx, who.UID)),
	}
}

func (c *call) getSight(request *wire.GetSight) error {
	return c.stream.Queue(c.sightOf(c.view(), request))
}

// viewer is what PrivateData lets a caller see of accounts and users.
type viewer struct {
	book        *accounts.Book
	hidden      model.PrivateData
	name        string
	coordinated []string
}

func (c *call) viewer(view *state.View) *viewer {
	v := &viewer{book: view.Site.Accounts}
	if c.hides(view, model.PrivateAccounts|model.PrivateUsers|model.PrivateUsage) {
		sight := c.sightOf(view, &wire.GetSight{UID: c.who.UID, Host: c.who.Host, Trusted: c.who.Trusted()})
		if v.hidden, v.coordinated = view.Site.Settings.Accounting.Private, sight.Accounts; sight.Own != nil {
			v.name = c.userName()
		}
	}
	return v
}

func (v *viewer) seesAccount(name string) bool {
	return v.hidden&model.PrivateAccounts == 0 || slices.Contains(v.coordinated, name)
}

func (v *viewer) seesUser(name string) bool {
	return v.hidden&model.PrivateUsers == 0 || name == v.name
}

func (v *viewer) seesAssociation(a *model.Association, under model.PrivateData) bool {
	switch {
	case a.Key.User != "" && a.Key.User == v.name || slices.Contains(v.coordinated, a.Key.Account):
		return true
	case a.Key.User == "" && v.hidden&model.PrivateAccounts != 0:
		return false
	}
	return v.hidden&under == 0
}

// conceal takes what PrivateData hides out of a list of nodes and partitions.
func (c *call) conceal(view *state.View, list *wire.NodeList) {
	if c.hides(view, model.PrivatePartitions) {
		list.Partitions = nil
	}
	if c.hides(view, model.PrivateNodes) {
		list.Nodes = nil
		for i := range list.Partitions {
			list.Partitions[i].Nodes = nil
		}
	}
}
