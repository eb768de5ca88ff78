package session

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/audit"
	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (x *execution) audit(node *sqlparse.Audit) (err error) {
	var only *catalog.Entry
	if node.Table.Name != "" {
		if only, err = x.resolver().Find(node.Table); err != nil {
			return err
		}
	}
	x.catchUpAlwaysFresh()
	auditor := audit.Auditor{Runtime: x.db.Runtime, Snapshot: x.tx.Snapshot, Context: x.ctx, Settings: x.settings}
	findings, err := auditor.Run(only)
	if err != nil {
		return err
	}
	rows := make([][]any, len(findings))
	for i, finding := range findings {
		rows[i] = []any{finding.Object, finding.Finding, finding.Advice}
	}
	return x.out.setRows(auditNames, allText(auditNames), rows...)
}

// catchUpAlwaysFresh comes before a report on all dynamic tables, which is where their failures show.
func (x *execution) catchUpAlwaysFresh() {
	_ = x.tx.CatchUp(x.ctx, slices.DeleteFunc(slices.Clone(x.tx.Catalog.DynamicTables()), func(entry *catalog.Entry) bool {
		return !entry.Dynamic.IsAlwaysFresh()
	}))
}
