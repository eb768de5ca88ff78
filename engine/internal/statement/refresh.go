package statement

import "github.com/deltaloom/deltaloom/sqlparse"

type refreshTable struct{ node *sqlparse.Refresh }

func (refreshTable) command() string     { return "REFRESH" }
func (refreshTable) access(*Conn) access { return builds }

func (r refreshTable) run(x *execution, _ *compiled) error {
	refresh, err := x.editor().PlanRefresh(r.node)
	if err == nil {
		err = refresh.Execute()
	}
	if err == nil && refresh.Rebuild {
		x.tx.Restructure(refresh.Snapshot)
	} else if err == nil {
		x.tx.Refreshed(refresh.Snapshot)
	}
	return x.forgiving(err, "the table is left as it was")
}
