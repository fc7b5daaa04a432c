// Package store keeps the history of jobs and steps in an SQL database.
//
// A row holds the encoded record, beside the columns that queries select and sort by. Only this file and
// schema.go are particular to SQLite.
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
	"sync"

	_ "modernc.org/sqlite" // the driver
)

// FileName is the database's name in its folder.
const FileName = "history.db"

const maxReaders = 4

// Store is an open database. Append is for one goroutine at a time, and the other methods are for any.
type Store struct {
	writer  *database
	readers *database
}

// Open opens the database in folder, making it or bringing its schema up to date as needed.
func Open(ctx context.Context, folder string) (*Store, error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(folder), 0o755), os.MkdirAll(folder, 0o700)); err != nil {
		return nil, err
	}
	path := filepath.Join(folder, FileName)
	// The controller drops what has been stored here, so a commit must be synced. Large sorts spill into
	// the folder, the only one that dbd can count on writing to.
	writer, err := connect(path, 1, "journal_mode(WAL)", "synchronous(FULL)", "journal_size_limit(67108864)",
		"temp_store_directory('"+strings.ReplaceAll(folder, "'", "''")+"')")
	if err != nil {
		return nil, err
	}
	s := &Store{writer: writer}
	if err = migrate(ctx, writer.DB); err == nil {
		s.readers, err = connect(path, maxReaders, "query_only(1)")
	}
	if err != nil {
		_ = writer.Close()
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.readers.Close(), s.writer.Close()) }

// database is a pool of connections that prepares each text once.
type database struct {
	*sql.DB
	mutex      sync.Mutex
	statements map[string]*sql.Stmt
}

func connect(path string, connections int, pragmas ...string) (*database, error) {
	settings := url.Values{"_pragma": append(pragmas, "busy_timeout(10000)", "cache_size(-16384)")}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: settings.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return &database{DB: db, statements: map[string]*sql.Stmt{}}, nil
}

// maxStatements is how many prepared texts are kept. Further ones are prepared at each use.
const maxStatements = 128

func (d *database) query(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	d.mutex.Lock()
	statement, full := d.statements[text], len(d.statements) >= maxStatements
	d.mutex.Unlock()
	if statement == nil && full {
		return d.QueryContext(ctx, text, args...)
	} else if statement == nil {
		var err error
		if statement, err = d.prepare(ctx, text); err != nil {
			return nil, err
		}
	}
	return statement.QueryContext(ctx, args...)
}

func (d *database) prepare(ctx context.Context, text string) (*sql.Stmt, error) {
	statement, err := d.PrepareContext(ctx, text)
	if err != nil {
		return nil, err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if first := d.statements[text]; first != nil {
		return first, statement.Close()
	}
	d.statements[text] = statement
	return statement, nil
}

// each runs a query, and calls use after scanning each row into columns.
func (d *database) each(ctx context.Context, q *query, columns []any, use func()) error {
	rows, err := d.query(ctx, q.text.String(), q.args...)
	if err != nil {
		return fmt.Errorf("read the history: %w", err)
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		if err = rows.Scan(columns...); err == nil {
			use()
		}
	}
	if err = errors.Join(err, rows.Err()); err != nil {
		return fmt.Errorf("read the history: %w", err)
	}
	return nil
}
