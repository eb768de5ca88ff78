package files

import (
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
			dst = appendOnOneLine(dst, col, row, zone)
		}
		return append(dst, "}\n"...)
	}
}

func appendOnOneLine(dst []byte, col *vector.Vector, row int, zone *time.Location) []byte {
	start := len(dst)
	dst = sqltype.AppendJSON(dst, col, row, zone, ", ")
	// A value of type json keeps its line breaks, which can only stand between its tokens.
	for i := start; i < len(dst); i++ {
		if dst[i] == '\n' || dst[i] == '\r' {
			dst[i] = ' '
		}
	}
	return dst
}
