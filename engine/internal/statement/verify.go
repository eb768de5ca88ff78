package statement

import (
	"github.com/deltaloom/deltaloom/engine/internal/admin/audit"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

type verify struct{ node *sqlparse.Verify }

func (verify) command() string     { return "VERIFY" }
func (verify) access(*Conn) access { return reads }

func (verify) columns(*compiled) ([]string, []vector.Type) {
	bigint := vector.Int8.Type()
	return []string{"table_name", "row_count", "missing", "unexpected"}, []vector.Type{vector.Text.Type(), bigint, bigint, bigint}
}

func (v verify) run(x *execution, _ *compiled) error {
	entry, err := x.editor().FindDynamic(v.node.Table)
	if err != nil {
		return err
	}
	found, err := audit.Verify(x.ctx, x.db.Runtime, x.tx, refresh.NewSurvey(x.tx.Snapshot, x.tx.Now), x.Settings, entry)
	if err != nil {
		return sqlerr.Locate(err, v.node.Pos())
	}
	return x.setRows(v, []any{entry.DisplayName(), found.Rows, found.Missing, found.Unexpected})
}
