package planner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// FuzzPlan checks that whatever parses is planned, or refused with a SQLSTATE that blames the statement.
func FuzzPlan(f *testing.F) {
	c := catalog{}
	SEEDS
	f.Fuzz(func(t *testing.T, text string, maintained bool) {
		statements, _ := sqlparse.Parse(text)
		for _, statement := range statements {
			switch statement.(type) {
			case *sqlparse.Query, *sqlparse.Insert, *sqlparse.Update, *sqlparse.Delete, *sqlparse.Merge:
				if _, _, err := planStatement(c.planner(), statement, maintained); err != nil {
					require.NotContains(t, []string{"", sqlerr.Internal}, sqlerr.CodeOf(err), err)
				}
			}
		}
	})
}
