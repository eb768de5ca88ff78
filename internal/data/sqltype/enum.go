package sqltype

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// An enum's value is the position of its label. Positions are far apart, so a label can be added between two
// others while every stored value, key and minimum stays as it is. The labels are in vector.Type.User.

func init() {
	define(Definition{
		Kind: vector.Enum, Name: "enum",
		Text:    TextForm{Append: appendLabel, Parse: parseLabel},
		Catalog: CatalogRow{Category: 'E', Align: 'i', Storage: 'p'},
	})
}

// LabelAt returns where in labels the one with a position is.
func LabelAt(labels []vector.Label, position int64) (at int, found bool) {
	return slices.BinarySearchFunc(labels, position, func(label vector.Label, position int64) int {
		return cmp.Compare(label.Position, position)
	})
}

func appendLabel(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
	if enum := v.Type.User; enum != nil {
		if enum.IsSet {
			return appendMembers(dst, enum, v.Words[i])
		}
		if at, found := LabelAt(enum.Labels, v.Words[i]); found {
			return append(dst, enum.Labels[at].Text...)
		}
	}
	return fmt.Appendf(dst, "(unknown label %d)", v.Words[i])
}

func parseLabel(v *vector.Vector, text string, _ *time.Location, _ *datetime.ZoneBook) error {
	if v.Type.IsInline() {
		return parseInline(v, text)
	}
	position, found := v.Type.User.Positions[text]
	if !found {
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input value for enum %s: %q", v.Type, text)
	}
	v.AppendWord(position)
	return nil
}

// widestSpacing is the distance between labels that are declared together. Being a power of two, it packs into no bits.
const widestSpacing = 1 << 48

// NewLabels returns the labels of a new enum.
func NewLabels(texts []string) []vector.Label {
	spacing := min(widestSpacing, int64(1)<<(61-bits.Len(uint(len(texts)))))
	labels := make([]vector.Label, len(texts))
	for i, text := range texts {
		labels[i] = vector.Label{Text: text, Position: int64(i) * spacing, Serial: i}
	}
	return labels
}

// InsertLabel returns a copy of labels with another at an index. It reports false if no position is left there.
func InsertLabel(labels []vector.Label, at int, text string) ([]vector.Label, bool) {
	const bound, halvedDownTo, smallStep = 1<<62 - 1, 1 << 32, 32
	below, above := vector.Label{Position: -bound, Serial: -1}, vector.Label{Position: bound, Serial: -1}
	if at > 0 {
		below = labels[at-1]
	}
	if at < len(labels) {
		above = labels[at]
	}
	gap := above.Position - below.Position
	step := min(gap/2, widestSpacing)
	if gap <= halvedDownTo {
		// Labels tend to come in runs, as before one that stays last, so most room is left on the older one's side.
		step = max(gap/smallStep, 1)
	}
	position := below.Position + step
	if above.Serial > below.Serial {
		position = above.Position - step
	}
	return slices.Insert(slices.Clone(labels), at, vector.Label{Text: text, Position: position, Serial: len(labels)}), gap > 1
}
