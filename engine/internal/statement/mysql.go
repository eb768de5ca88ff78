package statement

import (
	"context"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/mysqlvalue"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// commitsFirst reports whether MySQL ends an open transaction before a statement.
func commitsFirst(statement sqlparse.Statement) bool {
	switch node := statement.(type) {
	case *sqlparse.Transaction:
		return node.Kind == sqlparse.Begin
	case *sqlparse.CreateTable:
		return !node.Temporary
	case *sqlparse.CreateView, *sqlparse.CreateDynamicTable, *sqlparse.CreateIndex, *sqlparse.CreateSchema,
		*sqlparse.Alter, *sqlparse.Drop, *sqlparse.Truncate:
		return true
	}
	return false
}

// commitImplicitly leaves alone a transaction that the Go API began, which no statement can end.
func (s *Conn) commitImplicitly(ctx context.Context, statement sqlparse.Statement) error {
	if !s.InTransaction() || !s.IsMySQL() || s.IsManaged() || !commitsFirst(statement) {
		return nil
	}
	_, err := s.Commit(ctx)
	return err
}

// argument converts what MySQL takes otherwise than PostgreSQL: its BOOLEAN is an integer, and it has its own forms of dates and times.
func (x *execution) argument(arg any, t vector.Type) (any, error) {
	if !x.IsMySQL() {
		return arg, nil
	}
	switch arg := arg.(type) {
	case bool:
		if t.Kind != vector.Bool {
			return map[bool]int{true: 1}[arg], nil
		}
	case time.Duration:
		if t.Kind.IsString() {
			return string(mysqlvalue.AppendFormattedTime(nil, arg.Microseconds(), "%T.%f")), nil
		}
	case string:
		if builtin.IsTime(t.Kind) {
			return dateArgument(arg)
		}
	}
	return arg, nil
}

func dateArgument(text string) (string, error) {
	const layout = time.DateTime + ".999999"
	if moment := mysqlvalue.ParseDatetime(text); moment.Verdict == mysqlvalue.Exact {
		return time.UnixMicro(moment.Micros).UTC().Format(layout), nil
	}
	// A client of PostgreSQL adds the zone.
	if _, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))]); err == nil {
		return text, nil
	}
	return "", sqlerr.New(sqlerr.InvalidDatetimeFormat, "incorrect datetime value: %.60q", text)
}
