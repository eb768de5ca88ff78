package server_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/server"
)

func TestEnumsOnTheWire(t *testing.T) {
	conn := serve(t, server.Config{}, "").connect("")
	_, err := conn.Exec(t.Context(), "CREATE TYPE mood AS ENUM ('sad', 'happy')")
	require.NoError(t, err)
	// pgx finds the types in the catalog, and then uses their binary forms.
	for _, name := range []string{"mood", "_mood"} {
		loaded, err := conn.LoadType(t.Context(), name)
		require.NoError(t, err)
		conn.TypeMap().RegisterType(loaded)
	}
	prepared, err := conn.Prepare(t.Context(), "longer", "SELECT $1::mood[] || $2::mood")
	require.NoError(t, err)
	list, _ := conn.TypeMap().TypeForName("_mood")
	assert.Equal(t, []uint32{list.OID, list.OID}, []uint32{prepared.ParamOIDs[0], prepared.Fields[0].DataTypeOID})

	_, err = conn.Exec(t.Context(), "ALTER TYPE mood ADD VALUE 'ok' AFTER 'sad'")
	require.NoError(t, err)
	var longer []string
	require.NoError(t, conn.QueryRow(t.Context(), "longer", []string{"ok", "sad"}, "ok").Scan(&longer))
	assert.Equal(t, []string{"ok", "sad", "ok"}, longer)
	assert.ErrorContains(t, conn.QueryRow(t.Context(), "longer", []string{"glum"}, "ok").Scan(&longer), "22P02")
}
