package sqlparse_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// FuzzParse checks that every error has a place, that the script reader cuts
// where the parser does, and that stored text gives back its tree.
func FuzzParse(f *testing.F) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(f, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(f, err)
		for block := range strings.SplitSeq(string(text), "\n\n") {
			input, _, _ := strings.Cut(block, "\n----")
			for line := range strings.SplitSeq(input, "\n") {
				f.Add(line)
				f.Add("CREATE VIEW v AS SELECT " + line + "; END")
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		sources := split(t, text)
		whole, err := sqlparse.Parse(text)
		if err != nil {
			var failure *sqlerr.Error
			require.ErrorAs(t, err, &failure)
			require.Positive(t, failure.Line)
			return
		}
		require.Len(t, sources, len(whole))
		for i, source := range sources {
			single, err := sqlparse.ParseAt(source.Text, source.Start)
			require.NoError(t, err)
			require.Equal(t, whole[i:i+1], single)
			if view, ok := whole[i].(*sqlparse.CreateView); ok {
				stored, err := sqlparse.Parse(view.As.Text)
				require.NoError(t, err)
				require.Equal(t, show(view.As.Query), show(stored[0]))
			}
		}
	})
}
