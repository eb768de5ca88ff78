package mysql_test

import (
	"os"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// testOperands tries each line of expressions.txt, with each of its operands for # and @.
// The result must be MariaDB's, or else a refusal that names what is missing.
func testOperands(p *pair) {
	p.runFile("operands.sql")
	text, err := os.ReadFile("testdata/expressions.txt")
	require.NoError(p.t, err)
	var operands, queries []string
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if list, isList := strings.CutPrefix(line, "-- over "); isList {
			operands = strings.Split(list, "; ")
		} else if line != "" && !strings.HasPrefix(line, "--") {
			for _, expression := range filled(filled([]string{line}, "#", operands), "@", operands) {
				queries = append(queries, "SELECT "+expression+" FROM operands ORDER BY id")
			}
		}
	}
	refusals := 0
	for i, want := range p.server.queryEach(p.t, p.name, queries) {
		switch got, err := p.actual(queries[i]); {
		case want == nil:
			assert.Error(p.t, err, "%s fails in MariaDB", queries[i])
		case sqlerr.CodeOf(err) == sqlerr.FeatureNotSupported, sqlerr.CodeOf(err) == sqlerr.InvalidEncoding:
			refusals++
		case err != nil || !slices.EqualFunc(want, got, slices.Equal):
			p.t.Errorf("%s\n  want %q\n  got  %q %v", queries[i], want, got, err)
		}
	}
	assert.Less(p.t, refusals, len(queries)/10)
}

func filled(templates []string, mark string, operands []string) (all []string) {
	for _, template := range templates {
		if !strings.Contains(template, mark) {
			all = append(all, template)
			continue
		}
		for _, operand := range operands {
			all = append(all, strings.ReplaceAll(template, mark, operand))
		}
	}
	return all
}
