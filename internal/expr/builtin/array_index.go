package builtin

import (
	"math"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// elementOffsets returns where each element of array argument k starts and where the last ends, or nil.
func (r *row) elementOffsets(k int) []int32 {
	offsets := indexOf(r, r.text(k), indexKind{name: "offsets"}, func() *[]int32 {
		array, offsets := r.flat(k), []int32{0}
		for at := 0; at < len(array); {
			at += vector.IdentityLength(array[at:])
			offsets = append(offsets, int32(at))
		}
		return &offsets
	})
	if offsets == nil {
		return nil
	}
	return *offsets
}

// skipElements returns the offset after up to n elements of an array, and how many those were.
func skipElements(array []byte, n int) (offset, skipped int) {
	for ; skipped < n && offset < len(array); skipped++ {
		offset += vector.IdentityLength(array[offset:])
	}
	return offset, skipped
}

func (r *row) cardinality() int {
	if offsets := r.elementOffsets(0); offsets != nil {
		return len(offsets) - 1
	}
	_, count := skipElements(r.flat(0), math.MaxInt)
	return count
}

// elementRange returns the bounds in r.flat(0) of the elements from one position through another, counted from 1.
func (r *row) elementRange(lower, upper int) (from, to int) {
	lower = max(lower, 1)
	if upper < lower {
		return 0, 0
	}
	if offsets := r.elementOffsets(0); offsets != nil {
		last := len(offsets) - 1
		return int(offsets[min(lower-1, last)]), int(offsets[min(upper, last)])
	}
	from, _ = skipElements(r.flat(0), lower-1)
	length, _ := skipElements(r.flat(0)[from:], upper-lower+1)
	return from, from + length
}

func subscript(c *Call) (*vector.Vector, error) {
	out := vector.WithCapacity(c.Type, c.Len)
	for r := (&row{Call: c}); r.i < c.Len; r.i++ {
		// In a plain list, a NULL subscript finds nothing because it is 0.
		position := r.int(1)
		if len(c.Args) > 2 || vector.HasShape(r.bytes(0)) {
			position = r.subscripted()
		}
		if from, to := r.elementRange(position, position); from < to {
			out.AppendIdentity(r.flat(0)[from:to])
		} else {
			out.AppendNull()
		}
		if err := c.Check(); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// elementSet holds the keys of an array's elements.
type elementSet struct {
	// subscripts has the first at which each key is. NULL has a key too.
	subscripts map[string]int
	hasNull    bool
}

func newElementSet(elements *vector.Vector) *elementSet {
	set := &elementSet{subscripts: make(map[string]int, elements.Len())}
	var key []byte
	for e := elements.Len() - 1; e >= 0; e-- {
		key = keys.Append(key[:0], elements, e)
		set.subscripts[string(key)] = e + 1
		set.hasNull = set.hasNull || elements.IsNull(e)
	}
	return set
}

// find returns the first subscript whose element is not distinct from v[i], or 0.
func (s *elementSet) find(v *vector.Vector, i int) int {
	var key [32]byte
	return s.subscripts[string(keys.Append(key[:0], v, i))]
}

// elementSet returns the set of array argument k, or nil if it is not worth building.
func (r *row) elementSet(k int) *elementSet {
	return indexOf(r, r.text(k), indexKind{name: "set " + r.collation(k).String(), elem: r.Args[k].Type.Elem}, func() *elementSet { return newElementSet(r.elements(k)) })
}

// hasElements reports whether array argument k has all the elements of the other, or else any of them.
func (r *row) hasElements(k int, all bool) bool {
	set := r.elementSet(k)
	if set == nil {
		set = newElementSet(r.elements(k))
	}
	// Only as much of the other is read as decides the answer.
	element := vector.New(r.Args[1-k].Type.Element(), 0)
	for rest := r.flat(1 - k); len(rest) > 0; {
		element.Words, element.Nulls, element.Data = element.Words[:0], nil, element.Data[:0]
		rest = element.AppendIdentity(rest)
		if found := !element.IsNull(0) && set.find(element, 0) > 0; found != all {
			return found
		}
	}
	return all
}

// Quantified returns the kernel that applies test to a value and each element of an array. decisive
// is the outcome, 1 for ANY and 0 for ALL, that one element is enough for.
func Quantified(operator string, test Kernel, decisive int64) Kernel {
	seeksEqual := operator == "=" && decisive == 1 || operator == "<>" && decisive == 0
	return func(c *Call) (*vector.Vector, error) {
		var elements *vector.Vector
		var array int64
		return eachRow(c, false, func(r *row) error {
			if r.isNull(1) {
				return r.putNull()
			} else if r.text(1) == "" {
				return r.putWord(decisive ^ 1)
			}
			x, i := r.arg(0)
			if seeksEqual && x.Type.Kind == r.Args[1].Type.Elem {
				if set := r.elementSet(1); set != nil {
					found := set.find(x, i) > 0
					if x.IsNull(i) || !found && set.hasNull {
						return r.putNull()
					}
					return r.putBool(found == (decisive == 1))
				}
			}
			if elements == nil || array != r.word(1) {
				elements, array = r.elements(1), r.word(1)
			}
			return r.testEach(test, x.Slice(i, i+1), elements, decisive)
		})
	}
}

func (r *row) testEach(test Kernel, x, elements *vector.Vector, decisive int64) error {
	each := *r.Call
	each.Args, each.Len = []*vector.Vector{x, elements}, elements.Len()
	outcomes, err := test(&each)
	if r.Effort = each.Effort; err != nil {
		return err
	}
	isUnknown := false
	for e, outcome := range outcomes.Words {
		if outcomes.IsNull(e) {
			isUnknown = true
		} else if outcome == decisive {
			return r.putWord(decisive)
		}
	}
	if isUnknown {
		return r.putNull()
	}
	return r.putWord(decisive ^ 1)
}
