package keys

import "github.com/deltaloom/deltaloom/internal/data/vector"

// What follows each element of an array or field of a record.
const (
	noMore = iota
	oneMore
	shapeFollows
)

// appendArray orders arrays by their elements, and then by their shapes.
func appendArray(dst []byte, v *vector.Vector, i int) []byte {
	elements := v.Elements(i)
	for e := range elements.Words {
		dst = Append(append(dst, oneMore), elements, e)
	}
	shape := v.Shape(i)
	if shape == nil {
		return append(dst, noMore)
	}
	// No byte lies between noMore and oneMore. So the shape comes after one more element, the least that there can be.
	dst = append(dst, oneMore, 0)
	if kind := v.Type.Elem; kind.IsWord() || kind.IsFloat() {
		dst = append(dst, make([]byte, 7)...)
	}
	dst = append(dst, shapeFollows, byte(len(shape)))
	for _, d := range shape {
		dst = appendWord(dst, int64(d.Length))
	}
	for _, d := range shape {
		dst = appendWord(dst, int64(d.Lower))
	}
	return dst
}

// appendRecord orders records by their fields. Those that cannot be compared are kept apart by their kinds.
func appendRecord(dst []byte, v *vector.Vector, i int) []byte {
	for _, field := range v.Fields(i) {
		t := field.Value.Type
		dst = Append(append(dst, byte(widest(t.Kind)), byte(widest(t.Elem))), field.Value, 0)
	}
	return append(dst, noMore)
}

// widest returns one kind for all of those whose keys are alike.
func widest(kind vector.Kind) vector.Kind {
	switch {
	case kind.IsInteger():
		return vector.Int8
	case kind.IsFloat():
		return vector.Float8
	case kind.IsString():
		return vector.Text
	}
	return kind
}
