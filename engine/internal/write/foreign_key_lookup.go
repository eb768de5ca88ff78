package write

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state"
)

// keysAtOnce is how many keys are gathered for one look-up, or for one scan if there is no index.
const keysAtOnce = 1 << 16

// link finds the rows at the two ends of a foreign key. The keys that it takes and gives have no NULLs, and compare as the parent's do.
type link struct {
	*Enforcer
	*catalog.Reference
	// conversions is nil if the child's values compare so as they are, and otherwise is nil for each that does.
	conversions []*expr.Expr
	// hasParent is false if no row can have one, as a key that was declared without checks may fit no table.
	hasParent bool
	types     []vector.Type
}

func (e *Enforcer) linkOf(reference *catalog.Reference) *link {
	l := &link{Enforcer: e, Reference: reference, types: reference.Stored.TypesOfSlots(reference.Slots)}
	if reference.Parent == nil {
		return l
	}
	parentTypes, conversions := reference.Parent.TypesOfSlots(reference.ParentSlots), make([]*expr.Expr, len(l.types))
	for i, t := range l.types {
		var isComparable bool
		if conversions[i], isComparable = catalog.KeyConversion(i, t, parentTypes[i]); !isComparable {
			return l
		}
	}
	if slices.ContainsFunc(conversions, func(conversion *expr.Expr) bool { return conversion != nil }) {
		l.conversions = conversions
	}
	l.hasParent, l.types = true, parentTypes
	return l
}

func (l *link) childRows() *state.Table { return l.Root.Object(l.Stored.ID).Table }

// asKeys converts the referring columns of child rows.
func (l *link) asKeys(values *vector.Batch) (*vector.Batch, error) {
	if l.conversions == nil {
		return values, nil
	}
	cols := slices.Clone(values.Cols)
	for i, conversion := range l.conversions {
		if conversion == nil {
			continue
		}
		var err error
		if cols[i], err = evaluate(conversion, FormulaEnv(l.Env), values); err != nil {
			return nil, err
		}
	}
	return values.WithCols(cols), nil
}

func evaluate(value *expr.Expr, env *expr.Env, rows *vector.Batch) (*vector.Vector, error) {
	compiled, err := expr.Compile(value, env.Functions)
	if err != nil {
		return nil, err
	}
	return compiled.Eval(env, rows)
}

// withoutNulls returns the positions of the rows that have no NULL, and that of one which has both a NULL and a value, or -1.
func withoutNulls(rows *vector.Batch) (whole []int32, mixed int) {
	if !slices.ContainsFunc(rows.Cols, func(col *vector.Vector) bool { return col.Nulls != nil }) {
		return vector.Sequence(rows.Len), -1
	}
	mixed = -1
	for row := range rows.Len {
		nulls := 0
		for _, col := range rows.Cols {
			nulls += keys.Flag(col.IsNull(row))
		}
		if nulls == 0 {
			whole = append(whole, int32(row))
		} else if nulls < len(rows.Cols) {
			mixed = row
		}
	}
	return whole, mixed
}

// childSlots returns slots, followed by those that ownRows needs.
func (l *link) childSlots(slots []int) []int {
	if l.Child.Partition == nil {
		return slots
	}
	return slices.Concat(slots, l.Stored.PartitionKey.Slots)
}

// ownRows leaves out the rows of other partitions, and the columns that childSlots added. owners, unless nil, follows the rows.
func (l *link) ownRows(rows *vector.Batch, owners []int32) (*vector.Batch, []int32) {
	if l.Child.Partition == nil {
		return rows, owners
	}
	n := len(rows.Cols) - len(l.Stored.PartitionKey.Slots)
	within := l.Catalog.RouterOf(l.Stored.ID).Within(l.Child.ID, rows.Cols[n:])
	if owners != nil {
		owners = vector.Pick(owners, within)
	}
	return rows.WithCols(rows.Cols[:n]).Keep(within), owners
}

// eachOrphan passes on the keys without a parent among the child's rows in a span, but for those with exempt ids.
func (l *link) eachOrphan(child *state.Table, span state.Span, exempt *roaring64.Bitmap, emit func(*vector.Batch) error) error {
	slots := l.Slots
	if !exempt.IsEmpty() {
		slots = append(slices.Clip(slots), state.RowID)
	}
	// seen spares a look-up for each key that comes again, as most do.
	var seen keys.Set
	fresh := vector.EmptyBatch(l.types)
	lookUp := func() error {
		orphans, err := l.lackingParents(fresh)
		if err != nil || orphans.Len == 0 {
			return err
		}
		return emit(orphans)
	}
	err := child.ScanSpan(span, l.childSlots(slots), nil, func(rows *vector.Batch) error {
		rows, _ = l.ownRows(rows, nil)
		values, err := l.referringValues(rows, exempt)
		if err != nil {
			return err
		}
		fresh.Append(values.Keep(seen.Add(keys.Of(values.Len, values.Cols...), make([]int32, values.Len))))
		if fresh.Len >= keysAtOnce {
			err, fresh = lookUp(), vector.EmptyBatch(l.types)
		}
		if int64(seen.MemorySize()) > child.Store().HeldBytes()/4 {
			seen = keys.Set{}
		}
		return cmp.Or(err, settings.Canceled(l.Context))
	})
	if err != nil {
		return err
	}
	return lookUp()
}

// referringValues returns the keys of the rows that need a parent. The rows end in their ids, if any are exempt.
func (l *link) referringValues(rows *vector.Batch, exempt *roaring64.Bitmap) (*vector.Batch, error) {
	if !exempt.IsEmpty() {
		ids := rows.Cols[len(l.Slots)].Words
		rows = rows.WithCols(rows.Cols[:len(l.Slots)]).Keep(slices.DeleteFunc(vector.Sequence(rows.Len), func(row int32) bool {
			return exempt.Contains(uint64(ids[row]))
		}))
	}
	whole, mixed := withoutNulls(rows)
	if mixed >= 0 && l.MatchFull {
		return nil, l.Child.Violated(l.Name, sqlerr.New(sqlerr.ForeignKeyViolation,
			"insert or update on table %q violates foreign key constraint %q: MATCH FULL does not allow mixing of null and nonnull key values",
			l.Child.Name, l.Name))
	}
	return l.asKeys(rows.Keep(whole))
}

// lackingParents returns those of some keys that the parent does not have, each once.
func (l *link) lackingParents(wanted *vector.Batch) (*vector.Batch, error) {
	wanted = wanted.Keep(distinctRows(wanted))
	if !l.hasParent {
		return wanted, nil
	}
	isFound := make([]bool, wanted.Len)
	parent := finder{table: l.Root.Object(l.Parent.ID).Table, keySlots: l.ParentSlots}
	err := parent.find(l.Context, wanted, nil, func(_ *vector.Batch, owners []int32) error {
		for _, owner := range owners {
			isFound[owner] = true
		}
		return nil
	})
	return wanted.Keep(slices.DeleteFunc(vector.Sequence(wanted.Len), func(row int32) bool { return isFound[row] })), err
}

// eachChild passes on some slots of the rows in a version of the child that refer to distinct keys, each with its key's position.
func (l *link) eachChild(child *state.Table, wanted *vector.Batch, slots []int, emit func(*vector.Batch, []int32) error) error {
	f := finder{table: child, keySlots: l.Slots}
	if l.conversions != nil {
		f.convert = l.asKeys
	}
	return f.find(l.Context, wanted, l.childSlots(slots), func(rows *vector.Batch, owners []int32) error {
		return emit(l.ownRows(rows, owners))
	})
}

// referredTo returns those of some distinct keys that the child refers to.
func (l *link) referredTo(wanted *vector.Batch) (*vector.Batch, error) {
	isFound := make([]bool, wanted.Len)
	err := l.eachChild(l.childRows(), wanted, nil, func(_ *vector.Batch, owners []int32) error {
		for _, owner := range owners {
			isFound[owner] = true
		}
		return nil
	})
	return wanted.Keep(slices.DeleteFunc(vector.Sequence(wanted.Len), func(row int32) bool { return !isFound[row] })), err
}

// indexChild gives the child an index on its key once scans for it have cost about what building one does.
// Declaring the key builds none, since most tables never lose a parent, and loading them would pay for it.
func (l *link) indexChild() error {
	const scansPerBuild, fewRows = 8, 1024
	child := l.childRows()
	if child.Rows() <= fewRows || l.conversions != nil || indexOrder(child, l.Slots) != nil || l.Scans.Add(1) <= scansPerBuild {
		return nil
	}
	l.Scans.Store(0)
	indexed, err := child.WithIndexes(l.Context, append(child.Indexes(), state.IndexSpec{Slots: l.Slots}))
	if err != nil {
		return err
	}
	object := *l.Root.Object(l.Stored.ID)
	object.Table = indexed
	l.Root = l.Root.With(l.Stored.ID, &object)
	return nil
}

// indexOrder returns the positions in slots in the order in which an index starts with them, or nil if none does.
func indexOrder(table *state.Table, slots []int) []int {
	for _, index := range table.Indexes() {
		var order []int
		for _, slot := range index.Slots[:min(len(slots), len(index.Slots))] {
			order = append(order, slices.Index(slots, slot))
		}
		if len(order) == len(slots) && !slices.Contains(order, -1) {
			return order
		}
	}
	return nil
}

// finder finds a table's rows by their values in some slots, through an index if there is one.
type finder struct {
	table    *state.Table
	keySlots []int
	// convert, unless it is nil, must be applied to those values first.
	convert func(*vector.Batch) (*vector.Batch, error)
}

// find passes on some slots of the rows that have one of the wanted keys, each with the position of that.
func (f finder) find(ctx context.Context, wanted *vector.Batch, slots []int, emit func(*vector.Batch, []int32) error) error {
	if wanted.Len == 0 {
		return nil
	}
	if order := indexOrder(f.table, f.keySlots); order != nil && f.convert == nil {
		return f.table.Lookup(vector.Pick(f.keySlots, order), keys.Of(wanted.Len, vector.Pick(wanted.Cols, order)...), slots, emit)
	}
	var set keys.Set
	firsts := set.Add(keys.Of(wanted.Len, wanted.Cols...), make([]int32, wanted.Len))
	return f.table.Scan(append(slices.Clip(f.keySlots), state.RowID), nil, func(b *vector.Batch) (err error) {
		values := b.WithCols(b.Cols[:len(f.keySlots)])
		if f.convert != nil {
			if values, err = f.convert(values); err != nil {
				return err
			}
		}
		numbers := make([]int32, b.Len)
		set.Find(keys.Of(b.Len, values.Cols...), numbers)
		var ids []int64
		var owners []int32
		for row, number := range numbers {
			if number >= 0 {
				ids, owners = append(ids, b.Cols[len(f.keySlots)].Words[row]), append(owners, firsts[number])
			}
		}
		return cmp.Or(settings.Canceled(ctx), f.table.Fetch(ids, slots, func(rows *vector.Batch, positions []int32) error {
			return emit(rows, vector.Pick(owners, positions))
		}))
	})
}

func distinctRows(rows *vector.Batch) []int32 {
	return new(keys.Set).Add(keys.Of(rows.Len, rows.Cols...), make([]int32, rows.Len))
}

// violation is the error for the first of some keys, which the parent has lost or has never had.
func (l *link) violation(orphans *vector.Batch, isLost bool) error {
	values := make([]string, len(orphans.Cols))
	for i, col := range orphans.Cols {
		values[i] = string(expr.AppendText(nil, col.As(l.types[i]), 0, l.Env.Zone))
	}
	if isLost {
		return l.Child.Violated(l.Name, sqlerr.New(sqlerr.ForeignKeyViolation,
			"update or delete on table %q violates foreign key constraint %q on table %q: key (%s)=(%s) is still referenced",
			l.Table, l.Name, l.Child.Name, strings.Join(l.Columns, ", "), strings.Join(values, ", ")))
	}
	return l.Child.Violated(l.Name, sqlerr.New(sqlerr.ForeignKeyViolation,
		"insert or update on table %q violates foreign key constraint %q: key (%s)=(%s) is not present in table %q",
		l.Child.Name, l.Name, strings.Join(l.Child.NamesOfSlots(l.Slots), ", "), strings.Join(values, ", "), l.Table))
}
