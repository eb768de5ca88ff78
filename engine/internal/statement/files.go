package statement

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/files"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// describedFile is a call of read_csv or its kin. Its place among a statement's is part of the id that the plan scans.
type describedFile struct {
	call *sqlparse.FileCall
	*files.Table
}

// describeFile looks at a file once in a statement, however often that is planned.
func (x *execution) describeFile(call *sqlparse.FileCall) (*planner.Relation, error) {
	if x.ctx == nil {
		return nil, sqlerr.New(sqlerr.IndeterminateDatatype, "the columns of a file are not known until the statement runs")
	}
	at := slices.IndexFunc(x.reading.files, func(known describedFile) bool { return known.call == call })
	if at < 0 {
		table, err := files.Describe(x.fileEnv(), call)
		if err != nil {
			return nil, err
		}
		at, x.reading.files = len(x.reading.files), append(x.reading.files, describedFile{call, table})
	}
	table := x.reading.files[at]
	relation := &planner.Relation{ID: catalog.FileCall.ID(uint64(at)), Name: call.Function, Kind: planner.SystemTable, Rows: float64(table.Rows)}
	for slot, column := range table.Columns {
		relation.Columns = append(relation.Columns, planner.Column{Name: column.Name, Slot: slot, Type: column.Type})
	}
	return relation, nil
}

// fileAccess is asked at every use of a file, because a plan that reads one is never cached or stored.
func (s *Conn) fileAccess() files.Access {
	access := s.db.Files
	access.Denied = access.Denied || s.NoFiles
	return access
}

func (x *execution) fileEnv() files.Env {
	out, wanted := x.out, x.Settings.WantsWarnings()
	return files.Env{
		Access: x.fileAccess(), Context: x.ctx, Zone: x.env.Zone, Workers: x.Settings.Workers,
		Warn: func(message string) {
			// A file that a query reads is gone through more than once.
			if wanted && !slices.Contains(out.Warnings, message) {
				out.Warnings = append(slices.Clip(out.Warnings), message)
			}
		},
	}
}
