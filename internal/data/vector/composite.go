package vector

import "encoding/binary"

// IntervalValue is a span of time in PostgreSQL's three independent units.
type IntervalValue struct {
	Months, Days int32
	Micros       int64
}

// Interval returns value i of an interval vector, or zero if it is NULL.
func (v *Vector) Interval(i int) IntervalValue {
	stored := v.Bytes(i)
	if len(stored) == 0 {
		return IntervalValue{}
	}
	return IntervalValue{
		Months: int32(binary.LittleEndian.Uint32(stored)),
		Days:   int32(binary.LittleEndian.Uint32(stored[4:])),
		Micros: int64(binary.LittleEndian.Uint64(stored[8:])),
	}
}

// SetInterval sets value i of an interval vector that is still being filled.
func (v *Vector) SetInterval(i int, value IntervalValue) {
	var stored [16]byte
	binary.LittleEndian.PutUint32(stored[:], uint32(value.Months))
	binary.LittleEndian.PutUint32(stored[4:], uint32(value.Days))
	binary.LittleEndian.PutUint64(stored[8:], uint64(value.Micros))
	v.SetBytes(i, stored[:])
}

// Elements returns the elements of value i of an array vector, row after row if it has several dimensions.
func (v *Vector) Elements(i int) *Vector {
	elements := New(v.Type.Element(), 0)
	for stored := WithoutShape(v.Bytes(i)); len(stored) > 0; {
		stored = elements.AppendIdentity(stored)
	}
	return elements
}

// SetElements sets value i of an array vector that is still being filled.
func (v *Vector) SetElements(i int, elements *Vector) {
	start := len(v.Data)
	for e := range elements.Words {
		v.Data = elements.Identity(v.Data, e)
	}
	v.Words[i] = Ref(start, len(v.Data)-start)
}

// The first byte of an identity.
const (
	identityNull = iota
	identityWord
	identityBytes
	// shapeTag starts an array that has a Shape.
	shapeTag
)

// Identity appends to dst a self-delimiting form of value i that is the same
// for two values only if they are the same to the bit.
func (v *Vector) Identity(dst []byte, i int) []byte {
	if v.IsNull(i) {
		return append(dst, identityNull)
	}
	referenced, ok := v.referenced(i)
	if !ok {
		return binary.AppendVarint(append(dst, identityWord), v.Words[i])
	}
	dst = binary.AppendUvarint(append(dst, identityBytes), uint64(len(referenced)))
	return append(dst, referenced...)
}

// AppendIdentity appends the value whose Identity starts src, and returns the rest of src.
func (v *Vector) AppendIdentity(src []byte) []byte {
	switch src[0] {
	case identityNull:
		v.AppendNull()
		return src[1:]
	case identityWord:
		word, n := binary.Varint(src[1:])
		v.AppendWord(word)
		return src[1+n:]
	}
	length, n := binary.Uvarint(src[1:])
	src = src[1+n:]
	v.AppendWord(v.store(src[:length]))
	return src[length:]
}

// IdentityLength returns the length of the Identity that starts src.
func IdentityLength(src []byte) int {
	if src[0] == identityNull {
		return 1
	}
	number, n := binary.Uvarint(src[1:])
	if src[0] == identityWord {
		return 1 + n
	}
	return 1 + n + int(number)
}

// Identical reports whether a[i] and b[j] are the same to the bit, or both NULL.
func Identical(a *Vector, i int, b *Vector, j int) bool {
	if a.IsNull(i) || b.IsNull(j) {
		return a.IsNull(i) == b.IsNull(j)
	}
	left, leftRefers := a.referenced(i)
	right, rightRefers := b.referenced(j)
	if leftRefers && rightRefers {
		return string(left) == string(right)
	}
	return a.Words[i] == b.Words[j]
}
