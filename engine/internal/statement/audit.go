package statement

import (
	"github.com/deltaloom/deltaloom/engine/internal/admin/audit"
	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

type auditTables struct{ node *sqlparse.Audit }

func (auditTables) command() string     { return "AUDIT" }
func (auditTables) access(*Conn) access { return reads }

func (auditTables) columns(*compiled) ([]string, []vector.Type) {
	return textColumns("object", "finding", "advice")
}

func (a auditTables) run(x *execution, _ *compiled) (err error) {
	var only *catalog.Entry
	if a.node.Table.Name != "" {
		if only, err = x.resolver().Find(a.node.Table); err != nil {
			return err
		}
	}
	x.catchUpAlwaysFresh()
	auditor := audit.Auditor{Runtime: x.db.Runtime, Snapshot: x.tx.Snapshot, Context: x.ctx, Settings: x.Settings}
	findings, err := auditor.Run(only)
	if err != nil {
		return err
	}
	rows := make([][]any, len(findings))
	for i, finding := range findings {
		rows[i] = []any{finding.Object, finding.Finding, finding.Advice}
	}
	return x.setRows(a, rows...)
}
