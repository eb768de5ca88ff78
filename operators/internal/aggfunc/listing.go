package aggfunc

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// listing is array_agg or string_agg. It lists a group's members again whenever they change.
type listing struct {
	members *Members
	result  vector.Type
}

// IsList reports whether f's state is a list, which Merge may leave out.
func IsList(f Function) bool {
	_, is := f.(listing)
	return is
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
	out := vector.NewNulls(f.result, m.Members.Keys.Len())
	member := vector.EmptyBatch(f.members.Types[:f.members.Args])
	group := 0
	for ; group < out.Len() && len(out.Data) < m.ListBytes; group++ {
		if err := f.list(out, group, m.Members, member); err != nil {
			return nil, err
		}
	}
	m.Unlisted = out.Len() - group
	return []*vector.Vector{out}, nil
}

// list sets a group's value in out. member is room for one member at a time.
func (f listing) list(out *vector.Vector, group int, r *MemberReader, member *vector.Batch) error {
	start, cursor := len(out.Data), r.Cursor
	for cursor.Forward(r.span(group)); cursor.Valid(); cursor.Next() {
		r.RowsRead++
		for i, col := range member.Cols {
			col.Words, col.Data = append(col.Words[:0], 0), col.Data[:0]
			cursor.CopyValue(col, 0, i)
		}
		for range cursor.Weight() {
			switch {
			case f.result.Kind == vector.Array:
				out.Data = member.Cols[0].Identity(out.Data, 0)
			case out.Nulls[group]:
				out.Data = append(out.Data, member.Cols[0].Bytes(0)...)
			default:
				out.Data = append(append(out.Data, member.Cols[1].Bytes(0)...), member.Cols[0].Bytes(0)...)
			}
			out.Nulls[group] = false
			if len(out.Data)-start > longestListing {
				return sqlerr.New(sqlerr.LimitExceeded, "an aggregated array or string is larger than 256 MiB")
			}
		}
	}
	if len(out.Data) > start {
		out.Words[group] = vector.Ref(start, len(out.Data)-start)
	}
	return cursor.Err()
}
