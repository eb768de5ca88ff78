package sqlparse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/deltaloom/deltaloom/sqlparse"
)

func TestNumberPlaceholders(t *testing.T) {
	for text, want := range map[string]string{
		"a=? AND b IN (?,?) LIMIT?OFFSET ?":                 "a=$1 AND b IN ($2,$3) LIMIT $4 OFFSET $5",
		"?+?-1, ?::int, ?||?":                               "$1+$2-1, $3::int, $4||$5",
		`'?''?', E'\'?', "?", $q$?$q$ /* /* ? */ ? */ ?--?`: `'?''?', E'\'?', "?", $q$?$q$ /* /* ? */ ? */ $1--?`,
		"doc ? $1": "doc ? $1",
		"? 'open":  "? 'open",
	} {
		assert.Equal(t, want, sqlparse.NumberPlaceholders(text))
	}
}
