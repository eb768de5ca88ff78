package deltatest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/state"
)

// The tables. Only rows of Log are never deleted or updated.
const (
	R = iota
	S
	Log
	tableCount
)

// The columns of every table, all integers. ID is unique. The others are NULL or below Domain.
const (
	ID = iota
	A
	B
)

// Domain is small, so that keys match and rows tie.
const Domain = 12

var tableTypes = slices.Repeat([]vector.Type{vector.Int4.Type()}, 3)

// database keeps each table twice: in a store, and as plain rows.
type database struct {
	Tables
	t       *testing.T
	random  *rand.Rand
	workMem int64
	store   *state.Store
	stored  [tableCount]*state.Table
}

func newDatabase(t *testing.T, seed uint64, workMem int64) *database {
	store, _, err := state.Open("", state.Options{InMemory: true, MemoryLimit: 256 << 20, ChunkRows: 8, PageRows: 4})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	db := &database{t: t, random: rand.New(rand.NewPCG(seed, 1)), workMem: workMem, store: store}
	for id := range db.stored {
		db.stored[id] = store.NewTable(tableTypes)
	}
	return db
}

func (db *database) context() *operators.Context {
	return &operators.Context{
		Context: db.t.Context(), Store: db.store, Env: &expr.Env{}, WorkMem: db.workMem, Workers: 2,
		Source: func(id uint64) (operators.Source, error) { return operators.Source{Table: db.stored[id]}, nil },
	}
}

func (db *database) value() int64 {
	if db.random.IntN(8) == 0 {
		return Null
	}
	return db.random.Int64N(Domain)
}

// change gives each table none, one or several writes.
func (db *database) change() {
	for id := range tableCount {
		if db.Step == 0 {
			db.insert(id, 30)
			continue
		}
		for range db.random.IntN(4) {
			switch kind := db.random.IntN(3); {
			case kind == 0 || id == Log:
				db.insert(id, 1+db.random.IntN(12))
			case kind == 1:
				db.delete(id, []float64{0.05, 0.2, 0.7}[db.random.IntN(3)])
			default:
				db.update(id, A+db.random.IntN(2))
			}
		}
	}
}

// insert gives new rows the lowest free ids, so that deleted keys come back.
func (db *database) insert(id, count int) {
	taken := GroupBy(db.Rows[id], ID)
	var rows []Row
	for key := int64(0); len(rows) < count; key++ {
		if taken[key] == nil {
			rows = append(rows, Row{key, db.value(), db.value()})
		}
	}
	db.append(id, rows)
}

func (db *database) append(id int, rows []Row) {
	b := vector.EmptyBatch(tableTypes)
	for _, row := range rows {
		for col, value := range row {
			if value == Null {
				b.Cols[col].AppendNull()
			} else {
				b.Cols[col].AppendWord(value)
			}
		}
		b.Len++
	}
	db.write(id, func(w *state.Writer) error { return w.Append(b) })
	db.Rows[id] = slices.Concat(db.Rows[id], rows)
}

// delete removes about a share of the rows, and returns them.
func (db *database) delete(id int, share float64) []Row {
	var rowIDs []int64
	gone := map[int64]bool{}
	require.NoError(db.t, db.stored[id].Scan([]int{ID, state.RowID}, nil, func(b *vector.Batch) error {
		for _, row := range rowsOf(b) {
			if db.random.Float64() < share {
				gone[row[0]], rowIDs = true, append(rowIDs, row[1])
			}
		}
		return nil
	}))
	db.write(id, func(w *state.Writer) error { return w.Delete(rowIDs) })
	deleted := Where(db.Rows[id], func(row Row) bool { return gone[row[ID]] })
	db.Rows[id] = Where(db.Rows[id], func(row Row) bool { return !gone[row[ID]] })
	return deleted
}

func (db *database) update(id, col int) {
	earlier, rows := db.stored[id], Select(db.delete(id, 0.2), ID, A, B)
	if len(rows) == 0 {
		return
	}
	for _, row := range rows {
		row[col] = db.value()
	}
	db.append(id, rows)
	db.stored[id] = db.stored[id].Updated(earlier, []int{col}, true)
}

func (db *database) write(id int, change func(*state.Writer) error) {
	w := db.stored[id].NewWriter()
	require.NoError(db.t, change(w))
	var err error
	db.stored[id], err = w.Finish()
	require.NoError(db.t, err)
}

// view returns a function that refreshes root's view and reads it. Its result table is the
// sum of the operators' output, and refuses the retraction of a row that it does not have.
func (db *database) view(planPhysical Planner, root *plan.Node) func() []Row {
	p, err := planPhysical(root, physical.View)
	require.NoError(db.t, err)
	view, err := operators.CompileView(p, nil, 1)
	require.NoError(db.t, err)
	for id, indexes := range view.Indexes() {
		db.stored[id], err = db.stored[id].WithIndexes(db.t.Context(), indexes)
		require.NoError(db.t, err)
	}
	object := &state.Object{}
	return func() (rows []Row) {
		object, err = view.Refresh(db.context(), object)
		require.NoError(db.t, err)
		object, err = view.Materialize(db.context(), object)
		require.NoError(db.t, err)
		require.NoError(db.t, object.Table.Scan(plan.FirstColumns(len(root.Columns)), nil, appendTo(&rows)))
		return rows
	}
}

func (db *database) query(planPhysical Planner, root *plan.Node) func() []Row {
	p, err := planPhysical(root, physical.Query)
	require.NoError(db.t, err)
	query, err := operators.CompileQuery(p, nil)
	require.NoError(db.t, err)
	return func() (rows []Row) {
		require.NoError(db.t, query.Run(db.context(), appendTo(&rows)))
		return rows
	}
}

func appendTo(rows *[]Row) func(*vector.Batch) error {
	return func(b *vector.Batch) error {
		*rows = append(*rows, rowsOf(b)...)
		return nil
	}
}

func rowsOf(b *vector.Batch) []Row {
	rows := make([]Row, b.Len)
	for i := range rows {
		for _, col := range b.Cols {
			rows[i] = appendWords(rows[i], col, i)
		}
	}
	return rows
}

func appendWords(row Row, v *vector.Vector, i int) Row {
	switch {
	case v.IsNull(i):
		return append(row, Null)
	case v.Type.Kind != vector.Array:
		return append(row, v.Words[i])
	}
	elements := v.Elements(i)
	for j := range elements.Len() {
		row = appendWords(row, elements, j)
	}
	return row
}
