package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// database is a pool of connections that prepares each text once.
type database struct {
	*sql.DB
	mutex      sync.Mutex
	statements map[string]*sql.Stmt
}

func newDatabase(db *sql.DB, connections int) *database {
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	db.SetConnMaxIdleTime(10 * time.Minute) // before a server or a firewall gives up on it
	return &database{DB: db, statements: map[string]*sql.Stmt{}}
}

// maxStatements is how many prepared texts are kept. Further ones are prepared at each use.
const maxStatements = 64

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

// keys runs a query for a few numbers.
func (d *database) keys(ctx context.Context, q *query) (keys []int64, err error) {
	var key int64
	err = d.each(ctx, q, []any{&key}, func() { keys = append(keys, key) })
	return keys, err
}

func (d *database) transact(ctx context.Context, work func(*sql.Tx) error) error {
	// A transaction is left to finish: cancelling one costs the connection.
	tx, err := d.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// batchBytes keeps a statement well below MariaDB's limit on a packet.
const batchBytes = 1 << 20

// batch replaces rows of one table, several to a statement. The first error stays, and flush returns it.
type batch struct {
	tx       *sql.Tx
	table    table
	mostRows int

	prepared    map[int]*sql.Stmt // by the number of rows
	args        []any
	rows, bytes int
	err         error
}

func (b *batch) add(values ...any) {
	for _, value := range values {
		if blob, ok := value.([]byte); ok {
			b.bytes += len(blob)
		}
	}
	b.args = append(b.args, values...)
	if b.rows++; b.rows >= b.mostRows || b.bytes >= batchBytes {
		_ = b.flush()
	}
}

func (b *batch) flush() error {
	if b.err == nil && b.rows > 0 && b.prepared[b.rows] == nil {
		row := `(?` + strings.Repeat(`, ?`, b.table.width()-1) + `)`
		b.prepared[b.rows], b.err = b.tx.Prepare(`REPLACE INTO ` + b.table.name + ` (` + b.table.columns + `) VALUES ` +
			row + strings.Repeat(`, `+row, b.rows-1))
	}
	if b.err == nil && b.rows > 0 {
		_, b.err = b.prepared[b.rows].Exec(b.args...)
	}
	b.args, b.rows, b.bytes = b.args[:0], 0, 0
	return b.err
}
