package docs

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mayImport is the order that architecture.md draws. Whatever it does not list is built on engine.
var mayImport = map[string][]string{
	"sqlparse":  nil,
	"state":     nil,
	"planner":   {"sqlparse"},
	"operators": {"state"},
	"engine":    {"sqlparse", "planner", "operators", "state"},
}

// onlyImporters names the packages through which a heavy dependency may reach a program.
var onlyImporters = map[string][]string{
	"github.com/cockroachdb/pebble/":          {"state", "internal/tuning", "internal/difftest"},
	"github.com/dolthub/vitess/":              {"sqlparse/mysql"},
	"github.com/apache/arrow-go/v18/parquet/": {"parquet"},
	"github.com/prometheus/":                  {"metrics", "examples"},
	"github.com/jackc/pgx/":                   {"server", "internal/pgtest", "internal/difftest"},
}

func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/deltaloom/deltaloom/"
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../...").Output()
	require.NoError(t, err)
	require.Contains(t, string(listing), module+"engine ")
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], module)
		isWithin := func(dir string) bool { return strings.HasPrefix(importer+"/", dir+"/") }
		layer, _, _ := strings.Cut(importer, "/")
		allowed, isPart := mayImport[layer]
		if !isPart {
			allowed = []string{"engine", "sqlparse"}
		}
		for _, path := range paths[1:] {
			for dependency, importers := range onlyImporters {
				if strings.HasPrefix(path+"/", dependency) {
					assert.True(t, slices.ContainsFunc(importers, isWithin), "%s imports %s", importer, path)
				}
			}
			imported, isOurs := strings.CutPrefix(path, module)
			other, _, _ := strings.Cut(imported, "/")
			if _, importsPart := mayImport[other]; isOurs && other != layer && other != "internal" && (isPart || importsPart) {
				assert.Contains(t, allowed, other, "%s imports %s", importer, imported)
			}
		}
	}
}
