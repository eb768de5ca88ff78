package bind

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Drivers' queries about the catalog use two types that do not exist here: record and json.

const (
	// expandArray gives each element x of an array with its position n. JDBC lists the columns of keys with it.
	expandArray = "_pg_expandarray"
	// entryType is the catalog type of its result outside FROM, and the Name of the cast that makes one.
	entryType = "record"
	// jsonObject is called by SQLAlchemy for each row of pg_sequence, which has none.
	jsonObject = "json_build_object"
)

// entry returns the columns of expandArray as the text of a record.
func (b *Binder) entry(set setCall) *expr.Expr {
	text := b.Call("format", expr.Text("(%s,%s)"), b.Ref(set.columns[0].id), b.Ref(set.columns[1].id))
	return &expr.Expr{Op: expr.OpCast, Type: text.Type, Name: entryType, Args: []*expr.Expr{text}}
}

func (b *Binder) field(e *sqlparse.Field, s *scope) *expr.Expr {
	record := b.expr(e.X, s)
	if b.catalogType(record) != entryType {
		unsupported(e, "selecting a field of a composite value")
	}
	position := slices.Index([]string{"x", "n"}, e.Name)
	if position < 0 {
		failf(e, sqlerr.UndefinedColumn, "could not identify column %q in record data type", e.Name)
	}
	text := b.Call("split_part", b.Call("btrim", record, expr.Text("()")), expr.Text(","), expr.Int(int64(position+1), vector.Int4))
	return b.cast(e, b.Call("nullif", text, expr.Text("")), []vector.Kind{vector.Int2, vector.Int4}[position].Type(), expr.Explicit)
}

// unreachedJSON refuses jsonObject: at once, or in a query of pg_catalog when a row reaches it.
func (b *Binder) unreachedJSON(call *sqlparse.Call, s *scope) *expr.Expr {
	if !slices.ContainsFunc(b.Uses, func(use *Use) bool { return use.Relation.Schema == "pg_catalog" }) {
		fail(call, expr.ErrJSONObject)
	}
	b.exprs(call.Args, s)
	return logical.Must(expr.Call(jsonObject, nil, b.Env.Functions))
}
