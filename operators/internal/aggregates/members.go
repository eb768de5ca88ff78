package aggregates

import (
	"bytes"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// Members describes the ordered multiset of a function's input rows that is
// kept for each group, for functions whose result alone cannot be undone.
type Members struct {
	Types []vector.Type
	// Args is the number of leading columns that are arguments.
	Args int
	// Order comes first, and the arguments break its ties.
	Order []plan.SortKey
	// SkipsNulls leaves out rows whose first argument is NULL.
	SkipsNulls bool
}

func newMembers(call plan.AggregateCall, input []vector.Type) *Members {
	m := &Members{
		Types: vector.Pick(input, InputColumns(call)), Args: len(call.Args),
		SkipsNulls: call.Func != plan.First && call.Func != plan.ArrayAgg,
	}
	for i, key := range call.OrderBy[:len(m.Types)-m.Args] {
		key.Column = m.Args + i
		m.Order = append(m.Order, key)
	}
	return m
}

// Keys returns the key of each member row under its group.
func (m *Members) Keys(groups []*vector.Vector, rows *vector.Batch) keys.Keys {
	parts := append(keys.Ascending(groups...), plan.KeyParts(rows, m.Order)...)
	return keys.Encode(rows.Len, append(parts, keys.WholeRow(rows.Cols[:m.Args]...)...))
}

// compare orders two member rows as their keys would.
func (m *Members) compare(a []*vector.Vector, i int, b []*vector.Vector, j int) int {
	for _, key := range m.Order {
		x, y := a[key.Column], b[key.Column]
		order := keys.Compare(x, i, y, j)
		if x.IsNull(i) || y.IsNull(j) {
			if key.NullsFirst {
				order = -order
			}
		} else if key.Descending {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	for col := range m.Args {
		if order := keys.Compare(a[col], i, b[col], j); order != 0 {
			return order
		}
	}
	for col := range m.Args {
		if !vector.Identical(a[col], i, b[col], j) {
			return bytes.Compare(a[col].Identity(nil, i), b[col].Identity(nil, j))
		}
	}
	return 0
}

// MemberReader reads the members of the groups in a Merge.
type MemberReader struct {
	Cursor *state.Cursor
	// Groups holds the groups' key columns, and Keys their keys.
	Groups *vector.Batch
	Keys   keys.Keys
	// RowsRead counts the members visited.
	RowsRead int64
}

func (r *MemberReader) span(group int) (from, until keys.Key) {
	if len(r.Groups.Cols) == 0 {
		return from, state.End
	}
	return r.Keys.At(group), r.Keys.At(group).PrefixEnd()
}

// reseat replaces the extreme in best of each of the given groups, which may have
// been retracted, with the nearest member that is left. It calls emptied if none is.
func (r *MemberReader) reseat(m *Members, groups []int32, best []*vector.Vector, largest bool, emptied func(group int)) error {
	if len(groups) == 0 {
		return nil
	}
	// Starting at the old extreme skips whatever was cancelled beyond it earlier.
	starts := m.Keys(r.Groups.Take(groups).Cols, vector.NewBatch(best...).Take(groups))
	for i, group := range groups {
		if from, until := r.span(int(group)); largest {
			r.Cursor.Backward(from, starts.At(i).PrefixEnd())
		} else {
			r.Cursor.Forward(starts.At(i), until)
		}
		if r.RowsRead++; !r.Cursor.Valid() {
			emptied(int(group))
			continue
		}
		for col, values := range best {
			r.Cursor.CopyValue(values, int(group), col)
		}
	}
	return r.Cursor.Err()
}

// listing is array_agg or string_agg. It lists a group's members again whenever they change.
type listing struct {
	members *Members
	result  vector.Type
}

// longestListing bounds one value, which has to fit in memory.
const longestListing = 256 << 20

func (f listing) StateTypes() []vector.Type                             { return []vector.Type{f.result} }
func (f listing) NewAccumulator() Accumulator                           { return f }
func (f listing) Result(state []*vector.Vector) (*vector.Vector, error) { return state[0], nil }
func (f listing) Add([]int32, *vector.Batch)                            {}
func (f listing) Grow(int)                                              {}
func (f listing) MemorySize() int                                       { return 0 }

func (f listing) Merge(m *Merge, _ []*vector.Vector) ([]*vector.Vector, error) {
	out, cursor := vector.New(f.result, len(m.Groups)), m.Members.Cursor
	var value []byte
	for group := range m.Groups {
		rows := vector.EmptyBatch(f.members.Types[:f.members.Args])
		for cursor.Forward(m.Members.span(group)); cursor.Valid(); cursor.Next() {
			cursor.AppendRow(rows, cursor.Weight())
		}
		m.Members.RowsRead += int64(rows.Len)
		value = value[:0]
		for i, copies := range rows.Weights {
			for n := range copies {
				if f.result.Kind == vector.Array {
					value = rows.Cols[0].Identity(value, i)
				} else if i == 0 && n == 0 {
					value = append(value, rows.Cols[0].Bytes(i)...)
				} else {
					value = append(append(value, rows.Cols[1].Bytes(i)...), rows.Cols[0].Bytes(i)...)
				}
				if len(value) > longestListing {
					return nil, sqlerr.New(sqlerr.LimitExceeded, "an aggregated array or string is larger than 256 MiB")
				}
			}
		}
		if out.SetBytes(group, value); rows.Len == 0 {
			out.SetNull(group)
		}
	}
	return []*vector.Vector{out}, cursor.Err()
}
