// Package mysql lets a database read MySQL's and MariaDB's dialect of SQL. It
// is apart from package engine so that only programs that import it link the
// MySQL parser. docs/mysql.md lists what is covered.
package mysql

import (
	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/sqlparse/mysql"
)

// Dialect is the option of engine.Open under which SQL text is MySQL's. It is
// not stored: the same database can be opened again with either dialect.
func Dialect() engine.Option { return tuning.WithDialect(mysql.Dialect{}) }
