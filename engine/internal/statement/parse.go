package statement

import (
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// The cache holds this many texts, none longer than longestCachedText.
const (
	cachedTexts       = 256
	longestCachedText = 8 << 10
)

type cachedText struct{ dialect, text string }

// Parse returns the statements of a text. Those of a recent text keep their plans.
func (s *Conn) Parse(text string) ([]*Statement, error) {
	d, key := s.db, cachedText{s.Dialect.Name(), text}
	d.mutex.RLock()
	statements, found := d.cache[key]
	d.mutex.RUnlock()
	if found {
		return statements, nil
	}
	statements, err := s.ParseAt(text, sqlerr.Pos{Line: 1, Column: 1})
	if err != nil || len(text) > longestCachedText {
		return statements, err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if len(d.cache) >= cachedTexts {
		for arbitrary := range d.cache {
			delete(d.cache, arbitrary)
			break
		}
	}
	d.cache[key] = statements
	return statements, nil
}

// ParseAt returns the statements of a text that begins at start in a script.
func (s *Conn) ParseAt(text string, start sqlerr.Pos) ([]*Statement, error) {
	nodes, err := s.Dialect.Parse(text, start)
	if err != nil {
		return nil, err
	}
	return statementsOf(nodes), nil
}

// OwnStatements parses constant text of the engine's own, whatever the dialect. Its errors have no place.
func OwnStatements(text string) []*Statement {
	nodes, err := sqlparse.ParseGenerated(text, sqlerr.Pos{})
	if err != nil {
		panic(err)
	}
	return statementsOf(nodes)
}

func statementsOf(nodes []sqlparse.Statement) []*Statement {
	statements := make([]*Statement, len(nodes))
	for i, node := range nodes {
		statements[i] = &Statement{node: node, action: actionOf(node), isOneOfSeveral: len(nodes) > 1}
	}
	return statements
}
