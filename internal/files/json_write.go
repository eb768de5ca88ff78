package files

import (
	"math"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// jsonRows returns a function that appends a row as an object on a line of its own.
func jsonRows(names []string) func([]byte, *vector.Batch, int, *time.Location) []byte {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = string(jsonb.String(name)) + ":"
	}
	return func(dst []byte, b *vector.Batch, row int, zone *time.Location) []byte {
		dst = append(dst, '{')
		for i, col := range b.Cols {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = append(dst, keys[i]...)
			// As jsonb, 1e300 would be written out in full.
			if kind := col.Type.Kind; !col.IsNull(row) && (kind.IsInteger() || kind.IsFloat() && math.Abs(col.Float(row)) <= math.MaxFloat64) {
				dst = sqltype.AppendText(dst, col, row, zone)
			} else {
				dst = append(dst, sqltype.JSON(col, row, zone)...)
			}
		}
		return append(dst, "}\n"...)
	}
}
