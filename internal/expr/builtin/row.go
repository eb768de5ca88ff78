package builtin

import (
	"math"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// maxValueSize is the most bytes that a function's result takes.
const maxValueSize = 256 << 20

var errValueTooLarge = sqlerr.New(sqlerr.LimitExceeded, "a value would take more than 256 MiB")

func invalidParameter(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// row is a cursor over a call. Its getters read argument k of the current row.
// Its put methods set the result, and its try methods do so unless given an error.
type row struct {
	*Call
	i   int
	out *vector.Vector

	// memo is what was last compiled, from memoKey and, if a regular expression, memoFlags.
	memoKey, memoFlags string
	memo               any

	// met has the large values that earlier rows have asked for the index of, and lastIndex the latest that was found.
	met       map[indexKey]*valueIndex
	lastKey   indexKey
	lastIndex *valueIndex
	searched  jsonb.Value
}

type rowFunc func(r *row) error

// The first sampleRows results tell how many bytes to reserve for the rest, up to mostReserved.
const (
	sampleRows   = 32
	mostReserved = 4 << 20
)

func eachRow(c *Call, strict bool, compute rowFunc) (*vector.Vector, error) {
	r := &row{Call: c, out: vector.New(c.Type, c.Len)}
	if strict {
		r.out.Nulls = slices.Clone(anyNull(c))
	}
	for r.i = 0; r.i < c.Len; r.i++ {
		if r.i == sampleRows {
			expected := len(r.out.Data) / sampleRows * c.Len
			r.out.Data = slices.Grow(r.out.Data, min(expected+expected/8, mostReserved))
		}
		if r.out.IsNull(r.i) {
			continue
		}
		if err := compute(r); err != nil {
			return nil, err
		} else if err := c.Check(); err != nil {
			return nil, err
		}
	}
	return r.out, nil
}

// anyNull marks the rows with a NULL argument. It may return an argument's own Nulls.
func anyNull(c *Call) []bool {
	var nulls []bool
	for _, arg := range c.Args {
		switch {
		case arg.Len() != c.Len:
			if arg.IsNull(0) {
				return slices.Repeat([]bool{true}, c.Len)
			}
		case nulls == nil:
			nulls = arg.Nulls
		case arg.Nulls != nil:
			nulls = slices.Clone(nulls)
			for i, null := range arg.Nulls {
				nulls[i] = nulls[i] || null
			}
		}
	}
	return nulls
}

// withNulls makes the rows of out NULL that have a NULL argument.
func withNulls(c *Call, out *vector.Vector) *vector.Vector {
	out.Nulls = anyNull(c)
	for i, null := range out.Nulls {
		out.Words[i] &= bit(null) - 1
	}
	return out
}

// words is an argument as a tight loop reads it. The mask is 0 for a constant.
type words struct {
	values []int64
	mask   int
}

func wordsOf(v *vector.Vector) words { return words{v.Words, -int(bit(v.Len() > 1))} }

func (w words) at(i int) int64 { return w.values[i&w.mask] }

func (w words) float(i int) float64 { return math.Float64frombits(uint64(w.at(i))) }

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// wordLoop computes the usual rows from the first and last arguments' words,
// without regard to NULLs, and returns the rows that need more care.
type wordLoop func(out []int64, a, b words) (rest []int32)

// tight runs loop, and then careful for what that left. careful may not return NULL.
func tight(loop wordLoop, careful rowFunc) Kernel {
	return func(c *Call) (*vector.Vector, error) {
		out := vector.New(c.Type, c.Len)
		rest := loop(out.Words, wordsOf(c.Args[0]), wordsOf(c.Args[len(c.Args)-1]))
		withNulls(c, out)
		if len(rest) == 0 {
			return out, nil
		}
		r := &row{Call: c, out: out}
		for _, i := range rest {
			if r.i = int(i); out.IsNull(r.i) {
				continue
			}
			if err := careful(r); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
}

// prepared returns what compile makes of key, and reuses that while rows have the same key.
func prepared[T any](r *row, key string, compile func(string) (T, error)) (T, error) {
	if r.memo == nil || r.memoKey != key {
		value, err := compile(key)
		if err != nil {
			return value, err
		}
		r.memoKey, r.memo = key, value
	}
	return r.memo.(T), nil
}

func (r *row) arg(k int) (*vector.Vector, int) {
	v := r.Args[k]
	return v, min(r.i, len(v.Words)-1)
}

func (r *row) has(k int) bool { return k < len(r.Args) }

func (r *row) isNull(k int) bool {
	v, i := r.arg(k)
	return v.IsNull(i)
}

func (r *row) word(k int) int64 {
	v, i := r.arg(k)
	return v.Words[i]
}

func (r *row) int(k int) int { return int(r.word(k)) }

func (r *row) intOr(k, absent int) int {
	if !r.has(k) {
		return absent
	}
	return r.int(k)
}

func (r *row) float(k int) float64 { return math.Float64frombits(uint64(r.word(k))) }

func (r *row) text(k int) string {
	v, i := r.arg(k)
	return v.Text(i)
}

func (r *row) textOr(k int, absent string) string {
	if !r.has(k) {
		return absent
	}
	return r.text(k)
}

func (r *row) decimal(k int) decimal.Decimal {
	v, i := r.arg(k)
	return v.Decimal(i)
}

func (r *row) interval(k int) datetime.Interval {
	v, i := r.arg(k)
	return v.Interval(i)
}

func (r *row) elements(k int) *vector.Vector {
	v, i := r.arg(k)
	return v.Elements(i)
}

// appendOutput appends the text form of argument k.
func (r *row) appendOutput(dst []byte, k int) []byte {
	v, i := r.arg(k)
	return sqltype.AppendText(dst, v, i, r.Zone)
}

func (r *row) putNull() error {
	r.out.SetNull(r.i)
	return nil
}

func (r *row) putWord(word int64) error {
	r.out.Words[r.i] = word
	return nil
}

func (r *row) putInt(value int) error { return r.putWord(int64(value)) }

func (r *row) putBool(value bool) error { return r.putWord(bit(value)) }

func (r *row) putFloat(value float64) error { return r.putWord(int64(math.Float64bits(value))) }

func (r *row) putDecimal(value decimal.Decimal) error {
	r.out.SetDecimal(r.i, value)
	if value.Large == nil {
		return nil
	}
	// Short arguments can take long, as in factorial(30000).
	return r.Effort.Spend(value.Large.BitLen())
}

func (r *row) putValue(source *vector.Vector, i int) error {
	r.out.Set(r.i, source, i)
	return nil
}

// putAppended takes data, which is r.out.Data with the result appended.
func (r *row) putAppended(data []byte) error {
	start := len(r.out.Data)
	switch {
	case len(data)-start > maxValueSize:
		return errValueTooLarge
	case len(data) > vector.MaxDataSize:
		return vector.ErrTooLarge
	case len(data) > start:
		r.out.Data, r.out.Words[r.i] = data, vector.Ref(start, len(data)-start)
	}
	return nil
}

func (r *row) putText(value string) error { return r.putAppended(append(r.out.Data, value...)) }

func (r *row) putElements(elements *vector.Vector) error { return r.putArray(nil, elements) }

func (r *row) putArray(shape vector.Shape, elements *vector.Vector) error {
	data := shape.AppendTo(r.out.Data)
	for e := range elements.Len() {
		if data = elements.Identity(data, e); r.tooLarge(data) {
			return errValueTooLarge
		}
	}
	return r.putAppended(data)
}

// tooLarge reports whether a result that is being appended to r.out.Data is past the limit.
func (r *row) tooLarge(data []byte) bool { return len(data)-len(r.out.Data) > maxValueSize }

func (r *row) tryWord(word int64, err error) error {
	r.out.Words[r.i] = word
	return err
}

func (r *row) tryDecimal(value decimal.Decimal, err error) error {
	if err != nil {
		return err
	}
	return r.putDecimal(value)
}

func (r *row) tryInterval(value datetime.Interval, err error) error {
	r.out.SetInterval(r.i, value)
	return err
}

func (r *row) tryText(value string, err error) error {
	if err != nil {
		return err
	}
	return r.putText(value)
}

func (r *row) tryAppended(data []byte, err error) error {
	if err != nil {
		return err
	}
	return r.putAppended(data)
}

func (r *row) tryElements(elements *vector.Vector, err error) error {
	if err != nil {
		return err
	}
	return r.putElements(elements)
}

func (r *row) nullOr(err error) error {
	r.out.SetNull(r.i)
	return err
}

// zoneOf returns the zone in which the calendar of timestamp argument k is reckoned.
func (c *Call) zoneOf(k int) *time.Location {
	if c.Args[k].Type.Kind == vector.TimestampTZ {
		return c.Zone
	}
	return nil
}
