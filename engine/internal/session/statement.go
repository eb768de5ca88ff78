package session

import (
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/write"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/govalue"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

// Statement is a parsed statement with its latest plan. Sessions can share one.
type Statement struct {
	node sqlparse.Statement
	// isOneOfSeveral is set if its text has other statements, which share the arguments.
	isOneOfSeveral bool
	latest         atomic.Pointer[compiled]

	// declared has the types that its parameters were given, and variant is the latest copy of it that was given any.
	declared []vector.Type
	variant  atomic.Pointer[Statement]
	// Signature is nil unless Fix made the statement.
	Signature *Signature
}

// compiled is an immutable plan. It refers to no snapshot, which would keep old rows alive.
type compiled struct {
	// These are what it was planned for.
	catalog   *catalog.Catalog
	namespace catalog.Namespace
	zone      *time.Location
	sizes     []tableSize

	query *operators.Query
	// write is nil for a query.
	write  *write.Statement
	params []vector.Type
	// names and types describe the rows that it returns, and rows estimates their number.
	names []string
	types []vector.Type
	rows  float64
	// fresh lists the tables that it must catch up, and system the system tables that it reads.
	fresh, system []*catalog.Entry
	changes       []changesCall
	warnings      []string
	rewritten     *rewritten
}

type tableSize struct {
	id   uint64
	rows int64
}

// isPlanned reports whether a statement has a plan, and so can have parameters.
func isPlanned(statement sqlparse.Statement) bool {
	switch node := statement.(type) {
	case *sqlparse.Query, *sqlparse.Insert, *sqlparse.Update, *sqlparse.Delete, *sqlparse.Merge:
		return true
	case *sqlparse.Explain:
		return isPlanned(node.Statement)
	case *sqlparse.CreateTable:
		return node.As != nil
	}
	return false
}

// Check plans a statement ahead of its first run, and reports what no arguments could put right.
func (s *Session) Check(statement *Statement) (err error) {
	defer failure.Recover(&err)
	if statement.isOneOfSeveral || !isPlanned(statement.node) {
		return nil
	}
	x := s.planning()
	defer x.own.Rollback()
	_, err = x.planOf(statement)
	if code := sqlerr.CodeOf(err); code == sqlerr.IndeterminateDatatype || code == sqlerr.AmbiguousFunction {
		return nil
	}
	return err
}

// planning returns an execution that can plan and not run. It does not fix a transaction's snapshot.
// The caller rolls back x.own.
func (s *Session) planning() *execution {
	x := &execution{Session: s}
	if s.block != nil && s.block.tx.IsPinned() {
		x.tx = &s.block.tx
	} else {
		x.own = s.db.Begin()
		x.tx = &x.own
	}
	return x
}

// bind returns a statement's plan and converts its arguments. As in PostgreSQL
// a parameter's type follows from its use. Where that gives none, or one that
// the argument does not fit, the argument's Go type decides.
func (x *execution) bind(statement *Statement, args []any) (*compiled, error) {
	c, err := x.planOf(statement)
	if err == nil {
		if len(args) < len(c.params) || len(args) > len(c.params) && !statement.isOneOfSeveral {
			return nil, errArgumentCount(len(c.params), len(args))
		}
		err = x.setParams(c, args)
	}
	if err == nil && statement.Signature != nil {
		err = statement.Signature.check(statement.node, c)
	}
	if err == nil || len(args) == 0 || statement.Signature != nil {
		return c, err
	}
	typed, retryErr := x.compile(statement.node, naturalTypes(args))
	if retryErr != nil || len(typed.params) > len(args) || x.setParams(typed, args) != nil {
		return nil, err
	}
	return typed, nil
}

func errArgumentCount(wanted, given int) error {
	return sqlerr.New(sqlerr.UndefinedParameter, "the statement has %d parameters, but %d arguments were given", wanted, given)
}

func (x *execution) setParams(c *compiled, args []any) error {
	x.env.Params = slices.Grow(x.fewParams[:0], len(c.params))
	for i, t := range c.params {
		value, err := govalue.FromGo(x.argument(args[i], t), t, x.env.Zone)
		if err != nil {
			return failure.Within(err, "argument $%d", i+1)
		}
		x.env.Params = append(x.env.Params, value)
	}
	return nil
}

// argument makes a bool 0 or 1 for MySQL, whose BOOLEAN is an integer.
func (x *execution) argument(arg any, t vector.Type) any {
	truth, isBool := arg.(bool)
	switch {
	case !isBool || t.Kind == vector.Bool || x.Dialect.Name() != "mysql":
		return arg
	case truth:
		return 1
	}
	return 0
}

func naturalTypes(args []any) []vector.Type {
	types := make([]vector.Type, len(args))
	for i, arg := range args {
		if arg != nil {
			types[i] = NaturalType(reflect.TypeOf(arg))
		}
		if types[i].Kind == vector.Text {
			// A string can spell a value of any type.
			types[i] = vector.Type{}
		}
	}
	return types
}

// NaturalType returns the SQL type that corresponds to a Go type, or Unknown.
func NaturalType(t reflect.Type) vector.Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return vector.TimestampTZ.Type()
	case t == reflect.TypeFor[time.Duration]():
		return vector.Interval.Type()
	case kind == reflect.Bool:
		return vector.Bool.Type()
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return vector.Int8.Type()
	case kind == reflect.Float32, kind == reflect.Float64:
		return vector.Float8.Type()
	case kind == reflect.String:
		return vector.Text.Type()
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return vector.Bytea.Type()
	}
	return vector.Type{}
}

func (x *execution) planOf(statement *Statement) (*compiled, error) {
	c := statement.latest.Load()
	if c != nil && c.catalog == x.tx.Catalog && c.zone == x.settings.Zone && c.namespace.Temporary == x.temporary &&
		slices.Equal(c.namespace.SearchPath, x.settings.SearchPath) && !c.isOutgrown(x.tx.Root) {
		return c, nil
	}
	c, err := x.compile(statement.node, statement.declared)
	if err == nil && x.reading.files == nil { // A file may have other columns next time.
		statement.latest.Store(c)
	}
	return c, err
}

// isOutgrown reports whether a table's size has changed so much that another join order may be better.
func (c *compiled) isOutgrown(root *state.Root) bool {
	const factor, negligible = 4, 1000
	for _, size := range c.sizes {
		if rows := root.Object(size.id).Table.Rows(); max(rows, size.rows) > factor*min(rows, size.rows)+negligible {
			return true
		}
	}
	return false
}

func (x *execution) compile(node sqlparse.Statement, params []vector.Type) (*compiled, error) {
	resolver := x.resolver()
	resolver.Files = x.describeFile
	p := resolver.Planner(x.settings.Zone, x.db.Functions)
	p.Params = x.tx.Catalog.Current(params)
	if explain, ok := node.(*sqlparse.Explain); ok {
		node = explain.Statement
	}
	planned, writing, err := planWith(p, node)
	if err != nil {
		return nil, err
	}
	c := &compiled{catalog: x.tx.Catalog, namespace: x.namespace(), zone: x.settings.Zone, params: planned.Params, rows: planned.Plan.Rows}
	if c.query, err = catalog.CompileQuery(planned.Plan, x.db.Functions); err != nil {
		return nil, err
	}
	c.noteInputs(x.tx.Snapshot, slices.DeleteFunc(catalog.Scanned(planned.Plan), catalog.IsChangesCall))
	if c.changes, err = x.compileChanges(resolver.ChangesCalls, planned.Params); err != nil {
		return nil, err
	}
	c.warnings = planned.Warnings
	if writing == nil {
		c.setColumns(planned.Plan.Columns)
		return c, x.rewrite(c, p, planned.Plan)
	}
	if writing.Returning != nil {
		c.setColumns(writing.Returning.Columns)
	}
	writing.Uses = nil
	c.write, err = write.Compile(node, writing, x.tx.Catalog.Entry(writing.Table.ID), x.db.Functions)
	return c, err
}

// planWith plans a query or a write. The second result is nil for a query.
func planWith(p *planner.Planner, statement sqlparse.Statement) (planned *planner.Statement, writing *planner.Write, err error) {
	switch node := statement.(type) {
	case *sqlparse.Query:
		planned, err = p.Query(node)
	case *sqlparse.CreateTable:
		planned, err = p.Query(node.As)
	case *sqlparse.Insert:
		writing, err = p.Insert(node)
	case *sqlparse.Update:
		writing, err = p.Update(node)
	case *sqlparse.Delete:
		writing, err = p.Delete(node)
	case *sqlparse.Merge:
		writing, err = p.Merge(node)
	}
	if err == nil && writing != nil {
		planned = &writing.Statement
	}
	return planned, writing, err
}

func (c *compiled) noteInputs(snapshot catalog.Snapshot, ids []uint64) {
	for _, id := range ids {
		switch entry := snapshot.Catalog.Entry(id); {
		case entry.Kind == catalog.SystemTable:
			c.system = append(c.system, entry)
		case entry.Kind == catalog.Table:
			c.sizes = append(c.sizes, tableSize{id, snapshot.Root.Object(id).Table.Rows()})
		case entry.Dynamic.IsAlwaysFresh():
			c.fresh = append(c.fresh, entry)
		}
	}
}

func (c *compiled) setColumns(columns []plan.Column) {
	for _, column := range columns {
		c.names, c.types = append(c.names, column.Name), append(c.types, column.Type)
	}
}

// condition binds a WHERE clause over a table's columns. It is nil if there is no clause.
func (x *execution) condition(where sqlparse.Expr, entry *catalog.Entry) (*expr.Expr, error) {
	if where == nil {
		return nil, nil
	}
	relation, err := x.tx.Describe(entry)
	if err != nil {
		return nil, err
	}
	return x.resolver().Planner(x.settings.Zone, x.db.Functions).Condition(where, relation, "WHERE")
}
