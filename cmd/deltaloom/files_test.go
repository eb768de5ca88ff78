package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each folder has a file as some program exports it, a script that reads it, and what that must print.
func TestExportedFiles(t *testing.T) {
	// These are refused, and load once the option that the error names is added.
	refusals := map[string]struct{ line, option string }{
		"csv-grand-total-row":         {"line 7", "HEADER_ROWS 2"},
		"csv-notice-below-rows":       {"line 7", "FOOTER 2"},
		"csv-short-continuation-rows": {"line 3", "NULL_PADDING true"},
	}
	folders, err := filepath.Glob("testdata/files/*")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Chdir(folder)
			content, err := os.ReadFile("script.sql")
			require.NoError(t, err)
			want, err := os.ReadFile("expected.csv")
			require.NoError(t, err)
			script := string(content)
			if refusal, found := refusals[filepath.Base(folder)]; found {
				got := deltaloom(t, script, ":memory:")
				assert.Equal(t, statusFailed, got.status)
				assert.Contains(t, got.err, `.csv", `+refusal.line)
				assert.Contains(t, got.err, "add the option "+refusal.option)
				script = strings.Replace(script, ".csv')", ".csv', "+refusal.option+")", 1)
			}
			got := deltaloom(t, script, ":memory:", "--format", "csv")
			assert.Equal(t, string(want), got.out, got.err)
		})
	}
}

func TestAScriptSavedAsUTF16(t *testing.T) {
	script := []byte("\xff\xfe")
	for _, r := range "SELECT 'č' AS c;\r\n" {
		script = append(script, byte(r), byte(r>>8))
	}
	path := filepath.Join(t.TempDir(), "saved.sql")
	require.NoError(t, os.WriteFile(path, script, 0o600))
	assert.Equal(t, outcome{out: "c\nč\n"}, deltaloom(t, "", ":memory:", "--format", "csv", "-f", path))
}
