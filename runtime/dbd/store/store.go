// Package store keeps the history of jobs and steps in SQLite or MariaDB.
//
// A row holds the encoded record, beside the columns that queries select and sort by. Only this file is
// particular to either database.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	_ "modernc.org/sqlite" // the driver

	"cluster/runtime/dbd/login"
)

// FileName is the name of the SQLite database in its folder.
const FileName = "history.db"

const maxReaders = 8

// Store is an open database. Append is for one goroutine at a time, and the other methods are for any.
type Store struct {
	writer  *database
	readers *database
	dialect dialect
	folder  string // for what is too large for memory
}

// dialect is how the databases differ.
type dialect struct {
	words     *strings.Replacer // completes the statements of migrations
	batchRows int               // how many rows are best written by one statement
	lock      string            // a query that gives 1 once no other daemon is migrating; empty if there are none
	unlock    string
}

// Open opens the SQLite database in folder, making it or bringing its schema up to date as needed.
func Open(ctx context.Context, folder string) (*Store, error) {
	if err := makeFolder(folder); err != nil {
		return nil, err
	}
	path := filepath.Join(folder, FileName)
	// The controller drops what has been stored here, so a commit must be synced. Large sorts spill into
	// the folder, the only one that dbd can count on writing to.
	writer, writerErr := connect(path, "journal_mode(WAL)", "synchronous(FULL)", "journal_size_limit(67108864)",
		"temp_store_directory('"+strings.ReplaceAll(folder, "'", "''")+"')")
	readers, readersErr := connect(path, "query_only(1)")
	if err := errors.Join(writerErr, readersErr); err != nil {
		return nil, err
	}
	s := &Store{writer: newDatabase(writer, 1), readers: newDatabase(readers, maxReaders), folder: folder, dialect: dialect{
		words: strings.NewReplacer("{key}", "INTEGER PRIMARY KEY", "{counted}", "INTEGER PRIMARY KEY", "{name}", "TEXT",
			"{hash}", "BLOB", "{bytes}", "BLOB", "{table}", "", "{keyed table}", "WITHOUT ROWID", "{only arrays}", "WHERE array_id IS NOT NULL"),
		batchRows: 1,
	}}
	return s.ready(ctx, path)
}

func connect(path string, pragmas ...string) (*sql.DB, error) {
	settings := url.Values{"_pragma": append([]string{"busy_timeout(10000)", "cache_size(-16384)"}, pragmas...)}
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: settings.Encode()}).String())
}

// OpenMariaDB is Open for a database on a server, which other clusters may share.
func OpenMariaDB(ctx context.Context, folder string, as *login.Login) (*Store, error) {
	if err := makeFolder(folder); err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DBName, config.User, config.Passwd = "tcp", as.Server, as.Database, as.User, as.Password
	config.Timeout, config.ReadTimeout, config.WriteTimeout = 5*time.Second, 30*time.Minute, time.Minute
	config.Logger = &mysql.NopLogger{} // the callers report its errors
	switch {
	case filepath.IsAbs(as.Server):
		config.Net = "unix"
	case as.TLS:
		config.TLSConfig = "true"
	default:
		config.TLSConfig = "preferred"
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", as, err)
	}
	// Names are binary so that they compare as they do in SQLite, whatever the server's collation.
	s := &Store{writer: newDatabase(sql.OpenDB(connector), 1), readers: newDatabase(sql.OpenDB(connector), maxReaders), folder: folder, dialect: dialect{
		words: strings.NewReplacer("{key}", "BIGINT PRIMARY KEY", "{counted}", "BIGINT PRIMARY KEY AUTO_INCREMENT", "{name}", "VARBINARY(1024)",
			"{hash}", "BINARY(32)", "{bytes}", "LONGBLOB", "{table}", "ENGINE=InnoDB", "{keyed table}", "ENGINE=InnoDB", "{only arrays}", ""),
		batchRows: 128,
		lock:      `SELECT GET_LOCK('cluster.migrate', 1200)`, unlock: `DO RELEASE_LOCK('cluster.migrate')`,
	}}
	return s.ready(ctx, as.String())
}

func makeFolder(folder string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(folder), 0o755), os.MkdirAll(folder, 0o700))
}

func (s *Store) ready(ctx context.Context, name string) (*Store, error) {
	if err := s.migrate(ctx); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("open %s: %w", name, err)
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.readers.Close(), s.writer.Close()) }
