package sqltype

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// nullLength stands in place of the length of a NULL.
const nullLength = math.MaxUint32

var bigEndian = binary.BigEndian

// Size returns the length of a type's binary form, or -1 if that varies.
func Size(t vector.Type) int16 { return cmp.Or(Of(t.Kind).Binary.Size, -1) }

// AppendBinary appends the binary form of v[i], which is not NULL.
func AppendBinary(dst []byte, v *vector.Vector, i int) []byte {
	return Of(v.Type.Kind).Binary.Append(dst, v, i)
}

// AppendField appends the length of v[i], or -1 for NULL, and then its binary form.
func AppendField(dst []byte, v *vector.Vector, i int) []byte {
	start := len(dst)
	if dst = bigEndian.AppendUint32(dst, nullLength); !v.IsNull(i) {
		dst = AppendBinary(dst, v, i)
		bigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	}
	return dst
}

// ParseBinary appends to v the value whose binary form is data, and checks it as reading its text would.
func ParseBinary(v *vector.Vector, data []byte) error {
	form := &Of(v.Type.Kind).Binary
	if form.Size != 0 && int(form.Size) != len(data) {
		return malformedBinary(v.Type)
	}
	return form.Parse(v, data)
}

// storedAsBinary is the form of the types that are stored as they are sent.
func storedAsBinary(size int16) BinaryForm {
	return BinaryForm{
		Size:   size,
		Append: func(dst []byte, v *vector.Vector, i int) []byte { return append(dst, v.Bytes(i)...) },
		Parse: func(v *vector.Vector, data []byte) error {
			v.AppendBytes(data)
			return nil
		},
	}
}

func appendBinaryWord(dst []byte, v *vector.Vector, i int) []byte {
	return bigEndian.AppendUint64(dst, uint64(v.Words[i]))
}

func malformedBinary(t vector.Type) error {
	return sqlerr.New("22P03", "incorrect binary data format for type %s", t)
}
