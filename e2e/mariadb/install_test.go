//go:build e2e

package mariadb

import (
	"os"
	"strings"
	"testing"

	"cluster/e2e/lab"
)

func TestOneInventoryEntryMovesTheHistory(t *testing.T) {
	lab.Run(t, lab.Options{Hosts: 2}, func(l *lab.Lab) {
		l.Install("")
		l.As(lab.Admin, "h1", "srun -J before true").OK()

		server := newServerOn(l.T, os.Getenv("LAB_GATEWAY"))
		account := server.newDatabase(l.T)
		l.WriteFile("password", password+"\n")
		l.WriteFile("cluster.yaml", l.ReadFile("cluster.yaml")+
			"database:\n  server: "+account.Server+"\n  name: "+account.Database+"\n  password_file: password\n")
		said := l.Cluster("apply", "--dry-run").OK() + l.Cluster("apply", "--yes").OK()

		l.As(lab.Admin, "h1", "srun -J after true; sacct -nXP -o JobName,Account,State").Is("before|users|COMPLETED after|users|COMPLETED")
		var jobs int
		check(l.T, server.root(l.T, account.Database).QueryRow("SELECT COUNT(*) FROM jobs WHERE uid = 1000").Scan(&jobs))
		if jobs != 2 {
			l.T.Errorf("MariaDB has %d of the 2 jobs", jobs)
		}
		l.Root("h1", "stat -c '%U %a' /etc/slurm/mariadb.json").Is("slurm 400")
		if said += l.Cluster("logs").OK() + l.Cluster("config").OK(); strings.Contains(said, "p@ss") {
			l.T.Errorf("the password is shown:\n%s", said)
		}
	})
}
