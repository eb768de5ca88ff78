package statement

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryStatementHasAnAction(t *testing.T) {
	var parsed, handled []string
	sources, err := filepath.Glob("../../../sqlparse/*.go")
	require.NoError(t, err)
	for _, source := range sources {
		text, err := os.ReadFile(source)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`func \(\*(\w+)\) statement\(\)`).FindAllSubmatch(text, -1) {
			parsed = append(parsed, string(match[1]))
		}
	}
	file, err := parser.ParseFile(token.NewFileSet(), "statement.go", nil, 0)
	require.NoError(t, err)
	for node := range ast.Preorder(file) {
		if clause, ok := node.(*ast.CaseClause); ok {
			handled = append(handled, clause.List[0].(*ast.StarExpr).X.(*ast.SelectorExpr).Sel.Name)
		}
	}
	require.NotEmpty(t, parsed)
	assert.ElementsMatch(t, parsed, handled)
}
