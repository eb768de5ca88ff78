//go:build unix

package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func TestNothingIsWrittenIntoTheDatabasesDirectory(t *testing.T) {
	home, ctx := t.TempDir(), t.Context()
	t.Chdir(home)
	db, err := engine.Open("db")
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	_, err = db.Exec(ctx, "CREATE TABLE t (n int); INSERT INTO t VALUES (1); COPY t TO 'rows.csv'")
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll("db/inner", 0o700))
	require.NoError(t, os.Mkdir("db2", 0o700))
	for link, target := range map[string]string{"link": "db", "lock": "db/LOCK", "deep": "db/inner", "db/out": "../db2"} {
		require.NoError(t, os.Symlink(target, link))
	}
	refused := func(paths ...string) {
		for _, path := range paths {
			for _, sql := range []string{"COPY t TO '" + path + "'", "COPY t FROM '" + home + "/rows.csv' (REJECTS '" + path + "')"} {
				_, err := db.Exec(ctx, sql)
				assert.Equal(t, sqlerr.InsufficientPrivilege, sqlerr.CodeOf(err), "%s: %v", sql, err)
			}
			assert.ErrorContains(t, db.Backup(ctx, path), "inside the database's directory", path)
			assert.ErrorContains(t, engine.BackupFiles(ctx, home+"/db", path), "inside the database's directory", path)
		}
	}
	refused("db", "db/LOCK", "db/new", "./db//new/", "db2/../db/new", "link/new", "lock", "deep/new", "deep/../new",
		"db/missing/new", "missing/../db/new", filepath.Join(home, "db", "new"))
	for _, path := range []string{"db.csv", "db2/rows.csv", "db/../rows2.csv", os.DevNull} {
		_, err := db.Exec(ctx, "COPY t TO '"+path+"'")
		assert.NoError(t, err)
	}
	t.Chdir("deep")
	refused("new", "../new")
}
