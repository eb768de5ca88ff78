package engine_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func TestBackupFilesNeedsADatabase(t *testing.T) {
	for _, source := range []string{"", engine.Memory, t.TempDir(), filepath.Join(t.TempDir(), "missing")} {
		var failure *engine.Error
		require.ErrorAs(t, engine.BackupFiles(t.Context(), source, t.TempDir()), &failure, source)
		require.ErrorContains(t, failure, source)
	}
}
