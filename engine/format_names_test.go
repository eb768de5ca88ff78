package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	schema "github.com/deltaloom/deltaloom/engine/internal/record"
	"github.com/deltaloom/deltaloom/engine/internal/upgrade"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/state"
)

// namesIn lists the fields, choices and functions that a fixture has once it is upgraded.
func namesIn(t *testing.T, f fixture) (names []string) {
	store, root, err := state.Open(f.unpack(t), state.Options{})
	require.NoError(t, err)
	defer func() { require.NoError(t, store.Close()) }()
	snapshot, err := upgrade.Open(t.Context(), store, root, expr.Unbound)
	require.NoError(t, err)
	for id, object := range snapshot.Root.Objects() {
		found, err := schema.NamesIn(catalog.EntrySchema, object.Definition)
		require.NoError(t, err)
		names = append(names, found...)
		if derived := object.Derived; derived != nil && derived.Meaning != nil {
			found, err := schema.NamesIn(catalog.ZonesSchema, derived.Meaning.Bytes)
			require.NoError(t, err)
			names = append(names, found...)
		}
		if dynamic := snapshot.Catalog.Entry(id).Dynamic; dynamic != nil {
			names = append(names, catalog.Functions(dynamic.Plan)...)
		}
	}
	return names
}

// A name that changes without a step fails TestStoredDatabases, but only if a fixture has it.
func TestFixturesHaveEveryStoredName(t *testing.T) {
	entryNames, err := schema.Names(catalog.EntrySchema)
	require.NoError(t, err)
	zoneNames, err := schema.Names(catalog.ZonesSchema)
	require.NoError(t, err)

	// Planning works these away: a call without arguments whose value is fixed, and a literal that has no type yet.
	neverStored := []string{"pi", "type.Kind=0x0"}
	var stored, latest []string
	for _, f := range fixtures(t) {
		names := namesIn(t, f)
		stored = append(stored, names...)
		if strings.HasPrefix(f.name, fmt.Sprintf("format-%d-", state.FormatVersion)) {
			latest = names
		}
	}
	lacking := func(names []string, among ...[]string) []string {
		return slices.DeleteFunc(slices.Concat(among...), func(name string) bool {
			return slices.Contains(names, name) || slices.Contains(neverStored, name)
		})
	}
	const remedy = "use these in a script in testdata/stored, and run TestWriteFixtures with -write-fixtures"
	assert.Empty(t, lacking(stored, entryNames, zoneNames), remedy)
	assert.Empty(t, lacking(latest, builtin.Names()), remedy)
}
