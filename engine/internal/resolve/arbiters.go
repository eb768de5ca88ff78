package resolve

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Arbiters returns the partial and expression indexes of a table that an INSERT's ON CONFLICT is about.
// It fails if the clause describes an index, and neither these nor the planned keys have one.
func Arbiters(p *planner.Planner, insert *sqlparse.Insert, planned *planner.Write, table *catalog.Entry) ([]catalog.Index, error) {
	clause, keys := insert.OnConflict, planned.OnConflict.Keys
	candidates := slices.DeleteFunc(slices.Clone(table.Indexes), func(index catalog.Index) bool { return !index.Unique || !index.IsComputed() })
	switch {
	case clause.Constraint != "":
		return nil, nil
	case clause.Columns == nil && clause.Exprs == nil:
		return candidates, nil
	case clause.Exprs == nil && clause.IndexWhere == nil:
		return nil, nil
	}
	relation := *planned.Table
	relation.Name = cmp.Or(insert.Alias, relation.Name)
	overSlots := func(value *expr.Expr) *expr.Expr {
		return expr.Remap(value, func(position int) int { return table.Columns[position].Slot })
	}
	named := project(clause.Columns, func(name sqlparse.Ident) *expr.Expr {
		column := table.Columns[table.Position(name.Name)]
		return expr.Column(column.Slot, column.Type)
	})
	for _, parsed := range clause.Exprs {
		value, err := p.Formula(parsed, &relation, nil, "ON CONFLICT")
		if err != nil {
			return nil, err
		}
		named = append(named, overSlots(value))
	}
	var given *expr.Expr
	if clause.IndexWhere != nil {
		condition, err := p.Condition(clause.IndexWhere, &relation, "WHERE")
		if err != nil {
			return nil, err
		}
		given = overSlots(condition)
	}
	candidates = slices.DeleteFunc(candidates, func(index catalog.Index) bool {
		key := project(index.Parts, func(part catalog.IndexPart) *expr.Expr {
			if part.Formula != nil {
				return part.Formula.Expr
			}
			return expr.Column(part.Slot, table.TypeOfPart(part))
		})
		return !areAmong(key, named) || !areAmong(named, key) || index.Where != nil && !implies(given, index.Where.Expr)
	})
	if len(keys)+len(candidates) == 0 {
		return nil, sqlerr.At(sqlerr.New(sqlerr.InvalidColumnReference,
			"there is no unique or exclusion constraint matching the ON CONFLICT specification"), clause.Pos())
	}
	return candidates, nil
}

func areAmong(some, all []*expr.Expr) bool {
	return !slices.ContainsFunc(some, func(a *expr.Expr) bool {
		return !slices.ContainsFunc(all, func(b *expr.Expr) bool { return expr.Equal(a, b) })
	})
}

// implies reports whether a condition, which may be nil, has all the terms of another.
func implies(given, wanted *expr.Expr) bool {
	terms := func(condition *expr.Expr) []*expr.Expr {
		return expr.Conjuncts(expr.Rewrite(condition, func(part *expr.Expr) *expr.Expr {
			switch {
			case part.Op != expr.OpCall || part.Name != "=":
			case expr.IsTrue(part.Args[1]):
				return part.Args[0]
			case expr.Equal(part.Args[1], expr.Bool(false)):
				return expr.Not(part.Args[0])
			}
			return part
		}))
	}
	return areAmong(terms(wanted), terms(given))
}
