package session

import (
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// OwnStatements parses constant text of the engine's own, whatever the dialect. Its errors have no place.
func OwnStatements(text string) []*Statement {
	nodes, err := sqlparse.ParseGenerated(text, sqlerr.Pos{})
	if err != nil {
		panic(err)
	}
	statements := make([]*Statement, len(nodes))
	for i, node := range nodes {
		statements[i] = &Statement{node: node, isOneOfSeveral: len(nodes) > 1}
	}
	return statements
}
