package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunAndCompileAProject(t *testing.T) {
	db, project := filepath.Join(t.TempDir(), "db"), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(project, "models"), 0o755))
	for name, text := range map[string]string{
		"dbt_project.yml":   "name: p",
		"models/days.sql":   "{{ config(materialized='incremental') }} select current_date as day, '{{ var('since', 'never') }}' as since",
		"models/broken.sql": "select\n  nope",
		"models/later.sql":  "select * from {{ ref('broken') }}",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(project, name), []byte(text), 0o644))
	}
	for _, c := range []struct {
		args     string
		status   int
		out, err string
	}{
		{"run DB --project P --end-time 2024-03-01", 1, `(?s)failed +broken.*built +days +1 row +[\d.]+ ms\nskipped +later\n1 done, 1 failed, 1 skipped`, `(?s)WARNING: days: .*duplicate.*ERROR: broken: models/broken.sql:2:3`},
		{"run DB --project P -s days --end-time 2024-03-02T23:00:00-02:00 --vars {since:_2020-01-01}", 0, `appended +days +1 row`, ``},
		{"DB --format csv -c TABLE_days", 0, `^day,since\n2024-03-01,never\n2024-03-03,2020-01-01\n$`, `^$`},
		{"run DB --project P -s days --rebase-incremental --end-time 2024-03-01", 0, `(?s)DRIFT: 1 row duplicated, 1 row unexpected.*1 had drifted`, ``},
		{"run DB --project P -s days --full-refresh", 0, `built +days +1 row`, ``},
		{"compile DB --project P -s days", 0, `(?s)CREATE TABLE public.days AS.*INSERT INTO public.days \(day, since\)`, `^$`},
		{"compile DB --project P", 1, `CREATE OR REPLACE VIEW public.broken`, `models/broken.sql:2:3`},
		{"run --help", 0, `--event-time-start TIME`, `^$`},
		{"run DB", 2, `^$`, `--project`},
		{"run DB --project P --end-time 03/04/2024", 2, `^$`, `use a time such as`},
		{"run DB --project P --event-time-start 2024-03-01", 2, `^$`, `go together`},
		{"run DB --project P/none", 1, `^$`, `could not read the project`},
		{"run DB --project P/models", 1, `^$`, `no dbt_project.yml`},
	} {
		args := strings.Fields(c.args)
		for i, arg := range args {
			if args[i] = strings.ReplaceAll(arg, "_", " "); arg == "DB" {
				args[i] = db
			} else if below, ok := strings.CutPrefix(arg, "P"); ok {
				args[i] = project + below
			}
		}
		var out, errs strings.Builder
		assert.Equal(t, c.status, run(t.Context(), args, console{strings.NewReader(""), &out, &errs}), c.args)
		assert.Regexp(t, c.out, out.String(), c.args)
		assert.Regexp(t, c.err, errs.String(), c.args)
	}
}
