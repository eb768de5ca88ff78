package builtin

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// These functions take the labels from their argument's type, so its value may be NULL.
func init() {
	ownFunctions = append(ownFunctions, func(c catalog) {
		c.define("enum_first(anyenum) anyelement", CalledOnNull, func(r *row) error { return putLabel(r, 0) })
		c.define("enum_last(anyenum) anyelement", CalledOnNull, func(r *row) error {
			return putLabel(r, len(r.Type.User.Labels)-1)
		})
		c.define("enum_range(anyenum, anyenum?) anyarray", CalledOnNull, enumRange)
	})
}

func putLabel(r *row, at int) error {
	labels := r.Type.User.Labels
	if len(labels) == 0 {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "enum %s contains no values", r.Type)
	}
	return r.putWord(labels[at].Position)
}

func enumRange(r *row) error {
	elements := vector.New(r.Type.Element(), 0)
	for _, label := range r.Type.User.Labels {
		isOutside := r.has(1) && (!r.isNull(0) && label.Position < r.word(0) || !r.isNull(1) && label.Position > r.word(1))
		if !isOutside {
			elements.AppendWord(label.Position)
		}
	}
	return r.putElements(elements)
}
