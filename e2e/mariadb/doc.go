// Package mariadb tests the job history on a real MariaDB server, which the tests start for themselves.
package mariadb
