package installer

import (
	"cluster/configgen"
	"cluster/installer/converge"
	"cluster/inventory"
	"cluster/runtime/dbd/login"
	"cluster/runtime/paths"
)

// dbdLogin returns the file that leads dbd to MariaDB, or nil if the inventory has none.
func dbdLogin(inv *inventory.Inventory) ([]byte, error) {
	d := inv.Database
	if d == nil {
		return nil, nil
	}
	password, err := d.Password()
	return login.Login{Server: d.Server, Database: d.Name, User: d.User, Password: password, TLS: d.TLS}.Format(), err
}

// addDbdLogin gives the file a label, so that no plan shows its content.
func (g *goals) addDbdLogin(goal *converge.Goal, t *target) {
	if g.dbdLogin == nil || !t.Has(inventory.Dbd) {
		return
	}
	goal.Entries = append(goal.Entries, converge.Entry{
		Kind: converge.File, Path: paths.Installed.DbdLogin(), Owner: "slurm", Mode: 0o400, Content: g.dbdLogin,
		Label: "the login to MariaDB", Then: []converge.Action{converge.Restart(string(configgen.DbdUnit)), converge.Verify},
	})
}
