package planner

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/bind"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/planner/internal/lower"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Write is a planned INSERT, UPDATE, DELETE or MERGE. Its Plan computes the rows
// and leaves the writing and the constraints to the caller. With "row" for all of
// Table.Columns, each in its column's type, the plan's columns are:
//
//	INSERT  row
//	UPDATE  row id, new row, extras
//	DELETE  row id and, only with RETURNING, old row, extras
//	MERGE   action, row id, new row
//
// Extras are the columns of FROM or USING that RETURNING reads. UPDATE and DELETE
// give each row id once. MERGE may repeat one, which is the caller's error 21000.
// Its action is a sqlparse.MergeAction as an integer, never MergeNothing; an insert
// has a NULL row id, and a delete a row of NULLs.
type Write struct {
	Statement
	Table *Relation
	// Assigned lists the positions in Table.Columns that UPDATE or MERGE may change.
	Assigned []int
	// Generated lists the identity columns in which the caller replaces NULL by the
	// sequence's next value, in every row that it inserts or that UPDATE gives.
	Generated []int
	// OnConflict and Returning are nil without those clauses.
	OnConflict *OnConflict
	Returning  *Returning
}

// OnConflict says what INSERT does with a row whose key exists.
type OnConflict struct {
	// Keys are the positions in Table.Keys on which a conflict counts.
	Keys []int
	// Replace deletes the conflicting rows and inserts the new one.
	Replace bool
	// Row is the whole updated row, or nil for DO NOTHING and Replace. It and
	// Where, which may be nil, read the existing row followed by the excluded one.
	Row   []*expr.Expr
	Where *expr.Expr
	// Assigned lists the positions in Row that SET names.
	Assigned []int
}

// Returning computes a write's result from each row as it was written or
// deleted, followed by the plan's extras.
type Returning struct {
	Columns []plan.Column
	Exprs   []*expr.Expr
}

// Insert plans INSERT.
func (p *Planner) Insert(insert *sqlparse.Insert) (*Write, error) {
	return planWrite(p, insert, (*bind.Binder).Insert)
}

// Update plans UPDATE.
func (p *Planner) Update(update *sqlparse.Update) (*Write, error) {
	return planWrite(p, update, (*bind.Binder).Update)
}

// Delete plans DELETE.
func (p *Planner) Delete(del *sqlparse.Delete) (*Write, error) {
	return planWrite(p, del, (*bind.Binder).Delete)
}

// Merge plans MERGE.
func (p *Planner) Merge(merge *sqlparse.Merge) (*Write, error) {
	return planWrite(p, merge, (*bind.Binder).Merge)
}

func planWrite[S sqlparse.Statement](p *Planner, statement S, bindWrite func(*bind.Binder, S) bind.Write) (_ *Write, err error) {
	defer logical.Recover(&err, statement.Pos())
	b, bound := bindStatement(p, func(b *bind.Binder) bind.Write { return bindWrite(b, statement) })
	write := &Write{Statement: p.finish(b, bound.Result), Table: bound.Table, Assigned: bound.Assigned.IDs(), Generated: bound.Generated.IDs()}
	over := func(exprs []*expr.Expr, row []logical.ID) []*expr.Expr {
		return lower.Exprs(b.Context, logical.Each(exprs, b.Fold), row)
	}
	if conflict := bound.Conflict; conflict != nil {
		write.OnConflict = &OnConflict{
			Keys: conflict.Keys, Replace: conflict.Replace, Assigned: conflict.Assigned.IDs(),
			Row: over(conflict.Updated, conflict.Row), Where: standalone(b, conflict.Where, conflict.Row),
		}
	}
	if returning := bound.Returning; returning != nil {
		write.Returning = &Returning{Exprs: over(returning.Exprs, returning.Row)}
		for i, name := range returning.Names {
			write.Returning.Columns = append(write.Returning.Columns, plan.Column{Name: name, Type: returning.Exprs[i].Type})
		}
	}
	return write, nil
}
