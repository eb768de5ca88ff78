package pgtest

import (
	"fmt"
	"strings"
)

// withoutTryCast replaces each try_cast(x AS type), which PostgreSQL lacks, with a
// call of a function that catches the error of the cast, and creates that function.
func (c *Conn) withoutTryCast(sql string) (string, error) {
	const opening, as = "try_cast(", " AS "
	for {
		start := strings.LastIndex(sql, opening)
		if start < 0 {
			return sql, nil
		}
		rest := sql[start+len(opening):]
		end := closingParenthesis(rest)
		split := strings.LastIndex(rest[:end], as)
		value, target := rest[:split], rest[split+len(as):end]
		_, err := c.Run(fmt.Sprintf(`CREATE OR REPLACE FUNCTION "try %[1]s"(v anyelement) RETURNS %[1]s STABLE LANGUAGE plpgsql
			AS $$ BEGIN RETURN v::%[1]s; EXCEPTION WHEN data_exception THEN RETURN NULL; END $$`, target))
		if err != nil {
			return "", err
		}
		sql = fmt.Sprintf(`%s"try %s"(%s)%s`, sql[:start], target, value, rest[end+1:])
	}
}

// closingParenthesis returns the offset of the first parenthesis in sql that closes more than sql has opened.
func closingParenthesis(sql string) int {
	depth, quoted := 0, false
	for i, c := range sql {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')' && depth == 0:
			return i
		case c == ')':
			depth--
		}
	}
	return len(sql)
}
