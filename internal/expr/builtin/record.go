package builtin

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func init() { ownFunctions = append(ownFunctions, catalog.addRecords) }

func (c catalog) addRecords() {
	// The first argument has the names of the fields.
	c.define("row(text[], any...?) record", Total|FailsRarely|CalledOnNull, buildRecord)
	// The last argument has the type of the field, whose position counts from 0.
	for _, t := range []string{"anyelement", "anyarray"} {
		c.define(forType(t, "row_field(record, int4, T) T"), CalledOnNull, func(r *row) error {
			v, i := r.arg(0)
			value, err := fieldOf(v, i, r.int(1), r.Type)
			if err != nil {
				return err
			}
			return r.putValue(value, 0)
		})
	}
	for name, wanted := range map[string]bool{"row_is_null": true, "row_is_not_null": false} {
		c.define(name+"(record) bool", Total|CalledOnNull, func(r *row) error {
			v, i := r.arg(0)
			for _, field := range v.Fields(i) {
				if field.Value.IsNull(0) != wanted {
					return r.putBool(false)
				}
			}
			return r.putBool(wanted || !v.IsNull(i))
		})
	}
}

func buildRecord(r *row) error {
	type layout struct {
		names  *vector.Vector
		labels []*vector.Vector
	}
	fields, err := prepared(r, r.text(0), func(string) (l layout, err error) {
		l = layout{r.elements(0), make([]*vector.Vector, len(r.Args)-1)}
		if l.names.Len() != len(l.labels) {
			return l, invalidParameter("a row needs one name for each field")
		}
		for f, arg := range r.Args[1:] {
			if shown, differs := vector.LabelType(arg.Type); differs && err == nil {
				l.labels[f], err = Cast(arg.Type, shown, false)(&Call{Args: []*vector.Vector{arg}, Len: arg.Len(), Type: shown})
			}
		}
		return l, err
	})
	data := r.out.Data
	for f := 0; f < len(fields.labels) && err == nil && !r.tooLarge(data); f++ {
		v, i := r.arg(f + 1)
		data = vector.AppendField(data, fields.names.Text(f), v, i, fields.labels[f])
	}
	return r.tryAppended(data, err)
}

// fieldOf returns the field of v[i] at a position, which must have a type. That of a NULL record is NULL.
func fieldOf(v *vector.Vector, i, position int, t vector.Type) (*vector.Vector, error) {
	if v.IsNull(i) {
		return vector.NewNulls(t, 1), nil
	}
	for at, field := range v.Fields(i) {
		if actual := field.Value.Type; at == position && actual.Kind == t.Kind && actual.Elem == t.Elem {
			return field.Value, nil
		}
	}
	return nil, sqlerr.New(sqlerr.DatatypeMismatch, "field %d of a record does not have type %s", position+1, t)
}
