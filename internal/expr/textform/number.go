package textform

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// Bits returns the width of an integer or float kind.
func Bits(kind vector.Kind) int {
	switch kind {
	case vector.Int2:
		return 16
	case vector.Int4, vector.Float4:
		return 32
	}
	return 64
}

func outOfRange(kind vector.Kind, text string) error {
	return sqlerr.New(sqlerr.NumericOutOfRange, "value %q is out of range for type %s", text, kind.Type())
}

func parseInt(text string, kind vector.Kind) (int64, error) {
	value, err := strconv.ParseInt(strings.TrimSpace(text), 10, Bits(kind))
	switch {
	case err == nil:
		return value, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, outOfRange(kind, text)
	}
	return 0, malformed(kind, text)
}

// ParseFloat reads a real or a double precision.
func ParseFloat(text string, kind vector.Kind) (float64, error) {
	trimmed := strings.TrimSpace(text)
	value, err := strconv.ParseFloat(trimmed, Bits(kind))
	if errors.Is(err, strconv.ErrSyntax) || strings.IndexByte(trimmed, '_') >= 0 {
		return 0, malformed(kind, text)
	}
	if err != nil || value == 0 && underflows(trimmed) {
		return 0, outOfRange(kind, text)
	}
	return value, nil
}

// underflows reports whether text, which was read as zero, has a digit that is not.
func underflows(text string) bool {
	rest := strings.TrimLeft(text, "+-0.")
	return rest != "" && rest[0]-'1' < 9
}

// appendFloat appends the fewest digits that read back as value.
func appendFloat(dst []byte, value float64, bits int) []byte {
	switch {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	}
	least, limit := 1e-4, 1e15
	if bits == 32 {
		least, limit = float64(float32(1e-4)), 1e6
	}
	switch size := math.Abs(value); {
	case size >= limit:
		return appendLargeFloat(dst, value, bits)
	case size != 0 && size < least:
		return strconv.AppendFloat(dst, value, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, bits)
}

// appendLargeFloat adds digits while those so far lie exactly halfway to the next
// float. Go accepts such a spelling if it rounds to value, and PostgreSQL does not.
func appendLargeFloat(dst []byte, value float64, bits int) []byte {
	const exactBits = 256
	text := strconv.AppendFloat(nil, value, 'e', -1, bits)
	for decimals := bytes.IndexByte(text, 'e') - bytes.IndexAny(text, "123456789") - 1; ; decimals++ {
		exact, _, _ := big.ParseFloat(string(text), 10, exactBits, big.ToNearestEven)
		halfwayBits := uint(54)
		if bits == 32 {
			halfwayBits = 25
		}
		if exact.MinPrec() != halfwayBits {
			return append(dst, text...)
		}
		text = strconv.AppendFloat(text[:0], value, 'e', max(decimals, 1), bits)
	}
}
