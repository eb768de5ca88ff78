package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"

	_ "github.com/mattn/go-sqlite3"

	_ "github.com/deltaloom/deltaloom/sqldriver"
)

// texts gives each row its own stretch of a long text, whose words are as skewed as those of a language.
type texts struct {
	all   string
	width int
}

func newTexts(width int) texts {
	const length, letters = 32 << 20, "eeeeetttaaaooiinnsshhrrdlcumwfgypbvk"
	random, words := rand.New(rand.NewPCG(1, 2)), make([][]byte, 20_000)
	for i := range words {
		for range 2 + random.IntN(8) {
			words[i] = append(words[i], letters[random.IntN(len(letters))])
		}
	}
	var all []byte
	for rank := rand.NewZipf(random, 1.1, 2, uint64(len(words)-1)); len(all) < length+width; {
		all = append(append(all, words[rank.Uint64()]...), ' ')
	}
	return texts{string(all), width}
}

func (t texts) of(id int) string {
	const prime = 1_000_003
	return t.all[id*prime%(len(t.all)-t.width):][:t.width]
}

type system struct {
	name, driver, source string
	// create makes the table, and settings is run before the reads.
	create, settings string
}

func systems(path string, memoryMB int) []system {
	// With pages of this size a row of the default width needs no overflow page.
	const create = "PRAGMA page_size = 16384; CREATE TABLE documents (id integer PRIMARY KEY, body text)"
	settings := fmt.Sprintf("PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = %d;", -1024*memoryMB)
	return []system{
		{"Deltaloom", "deltaloom", fmt.Sprintf("%s?memory_limit=%dMB", path, memoryMB), "CREATE TABLE documents (id bigint PRIMARY KEY, body text)", ""},
		{"SQLite", "sqlite3", path + ".sqlite", create, settings},
	}
}

// prepare loads the table, and opens the database anew.
func (s system) prepare(ctx context.Context, rows int, texts texts) (_ *reader, err error) {
	r := &reader{}
	if r.db, err = sql.Open(s.driver, s.source); err != nil {
		return nil, err
	}
	if err := errors.Join(s.load(ctx, r.db, rows, texts), r.db.Close()); err != nil {
		return nil, err
	}
	if r.db, err = sql.Open(s.driver, s.source); err != nil {
		return nil, err
	}
	r.db.SetMaxOpenConns(1)
	if s.settings != "" {
		_, err = r.db.ExecContext(ctx, s.settings)
	}
	if err == nil {
		r.lookup, err = r.db.PrepareContext(ctx, "SELECT body FROM documents WHERE id = $1")
	}
	if err != nil {
		return nil, errors.Join(err, r.db.Close())
	}
	return r, nil
}

func (s system) load(ctx context.Context, db *sql.DB, rows int, texts texts) error {
	const rowsAtOnce = 200
	if _, err := db.ExecContext(ctx, s.create); err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for from := 0; from < rows; from += rowsAtOnce {
		insert, args := []byte("INSERT INTO documents VALUES "), []any{}
		for id := from; id < min(from+rowsAtOnce, rows); id++ {
			args = append(args, id, texts.of(id))
			insert = fmt.Appendf(insert, "($%d, $%d),", len(args)-1, len(args))
		}
		if _, err := tx.ExecContext(ctx, string(insert[:len(insert)-1]), args...); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}
