package builtin

import (
	"cmp"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// This file has the type json, whose functions keep text as it was written and space what they build as PostgreSQL does.

func init() {
	ownFunctions = append(ownFunctions, catalog.addWrittenReaders, catalog.addWrittenBuilders)
	declareCast(vector.JSON, vector.JSONB, CastRule{Kernel: fromString})
	declareCast(vector.JSONB, vector.JSON, CastRule{Traits: Total, Kernel: relabel})
}

func (r *row) written(k int) jsonb.Written { return jsonb.AsWritten(r.text(k)) }

// putWritten is putFound for json.
func (r *row) putWritten(value jsonb.Written, found bool) error {
	switch asText := r.Type.Kind == vector.Text; {
	case !found || asText && value == jsonb.Written(jsonb.Null):
		return r.putNull()
	case asText:
		return r.tryText(value.Text())
	}
	return r.putText(string(value))
}

func (c catalog) addWrittenReaders() {
	field := func(r *row) error { return r.putWritten(r.written(0).Field(r.text(1))) }
	element := func(r *row) error { return r.putWritten(r.written(0).Element(r.int(1))) }
	for signature, read := range map[string]rowFunc{
		"->(json, text) json": field, "->>(json, text) text": field,
		"->(json, int4) json": element, "->>(json, int4) text": element,
		"#>(json, text[]) json": followWritten, "#>>(json, text[]) text": followWritten,
		"json_extract_path(json, text...) json": followWritten, "json_extract_path_text(json, text...) text": followWritten,
	} {
		c.define(signature, Total|FailsRarely, read)
	}
	c.total("json_typeof(json) text", func(r *row) error { return r.putText(r.written(0).TypeName()) })
	c.fallible("json_array_length(json) int4", func(r *row) error {
		elements, _ := r.written(0).Elements()
		return r.tryWord(int64(len(elements)), r.wantJSON("array"))
	})
	c.fallible("json_strip_nulls(json) json", func(r *row) error { return r.tryAppended(r.written(0).AppendWithoutNulls(r.out.Data)) })
	c.set("json_array_elements(json) value json", 0, eachWritten("array", false, true))
	c.set("json_array_elements_text(json) value text", 0, eachWritten("array", false, true))
	c.set("json_each(json) key text, value json", 0, eachWritten("object", true, true))
	c.set("json_each_text(json) key text, value text", 0, eachWritten("object", true, true))
	c.set("json_object_keys(json) text", 0, eachWritten("object", true, false))
	// json_to_record and its kin call this for each column, whose type the last argument has.
	for _, t := range []string{"anyelement", "anyarray"} {
		c.kernel(forType(t, "json_column(json, text, T) T"), CalledOnNull, columnOfObjects)
	}
}

func followWritten(r *row) error {
	value := r.written(0)
	path, found := r.steps()
	for i := 0; i < len(path) && found; i++ {
		if err := r.Check(); err != nil {
			return err
		}
		value, found = value.Step(path[i])
	}
	return r.putWritten(value, found)
}

func eachWritten(typeName string, keys, values bool) func(x *expansion) error {
	return func(x *expansion) error {
		if err := x.wantJSON(typeName); err != nil {
			return err
		}
		for key, value := range x.written(0).Members() {
			var err error
			if keys {
				err = x.appendMember(x.cols[0], key)
			}
			switch last := x.cols[len(x.cols)-1]; {
			case !values || err != nil:
			case last.Type.Kind == vector.JSON:
				last.AppendText(string(value))
			default:
				err = x.appendMember(last, value)
			}
			if err == nil {
				err = x.added()
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func columnOfObjects(c *Call) (*vector.Vector, error) {
	out := vector.WithCapacity(c.Type, c.Len)
	for r := (&row{Call: c}); r.i < c.Len; r.i++ {
		value := jsonb.Written(jsonb.Null)
		if !r.isNull(0) {
			if err := cmp.Or(r.wantJSON("object"), c.Check()); err != nil {
				return nil, err
			}
			found, _ := r.written(0).Field(r.text(1))
			value = cmp.Or(found, value)
		}
		if err := c.appendMember(out, value); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// appendMember converts a part of a document to the type of out, by way of its text.
func (c *Call) appendMember(out *vector.Vector, value jsonb.Written) (err error) {
	text := string(value)
	switch kind := out.Type.Kind; {
	case value == jsonb.Written(jsonb.Null):
		out.AppendNull()
		return nil
	case kind == vector.Array && value.TypeName() == "array":
		items, _ := value.Elements()
		return sqltype.FromNested(out, items, jsonb.Written.Elements, c.appendMember)
	case !kind.IsJSON():
		if text, err = value.Text(); err != nil {
			return err
		}
	}
	return sqltype.Of(out.Type.Kind).Text.Parse(out, text, c.Zone, c.Zones)
}

func (c catalog) addWrittenBuilders() {
	convert := func(r *row) error {
		v, i := r.arg(0)
		return r.putAppended(sqltype.AppendJSON(r.out.Data, v, i, r.Zone, [...]string{",", ",\n "}[r.intOr(1, 0)]))
	}
	c.total("to_json(any) json", convert)
	c.total("row_to_json(record, bool?) json", convert)
	c.total("array_to_json(anyarray, bool?) json", convert)
	c.define("json_build_array(any...?) json", Total|CalledOnNull, func(r *row) error {
		return r.putListed("[", "]", len(r.Args), func(dst []byte, k int) ([]byte, error) {
			v, i := r.arg(k)
			return sqltype.AppendJSON(dst, v, i, r.Zone, ","), nil
		})
	})
	c.define("json_build_object(any...?) json", CalledOnNull, func(r *row) error {
		if len(r.Args)%2 != 0 {
			return invalidParameter("json_build_object: argument list must have even number of elements")
		}
		return r.putListed("{", "}", len(r.Args)/2, func(dst []byte, pair int) ([]byte, error) {
			keys, k := r.arg(2 * pair)
			values, v := r.arg(2*pair + 1)
			return r.appendPair(dst, keys, k, values, v)
		})
	})
	c.fallible("json_object(text[], text[]?) json", writtenFromArrays)
	c.fallible("jsonb_object(text[]) jsonb", func(r *row) error {
		if err := writtenFromArrays(r); err != nil {
			return err
		}
		return r.tryJSON(jsonb.Parse(r.out.Text(r.i)))
	})
	c.total("json_of_listed(anyarray, bool) json", listedAsArray)
	c.fallible("json_of_pairs(record[]) json", listedAsObject)
}

func (r *row) putListed(opening, closing string, n int, appendItem func(dst []byte, i int) ([]byte, error)) (err error) {
	data := append(r.out.Data, opening...)
	for i := 0; i < n && err == nil && !r.tooLarge(data); i++ {
		if i > 0 {
			data = append(data, ", "...)
		}
		data, err = appendItem(data, i)
	}
	return r.tryAppended(append(data, closing...), err)
}

func (r *row) appendPair(dst []byte, keys *vector.Vector, k int, values *vector.Vector, v int) ([]byte, error) {
	key, err := r.toKey(keys, k)
	return sqltype.AppendJSON(append(append(dst, jsonb.String(key)...), " : "...), values, v, r.Zone, ","), err
}

// writtenFromArrays takes keys and values, or one array in which they take turns.
func writtenFromArrays(r *row) error {
	keys, shape := r.elements(0), r.shape(0)
	values, stride := keys, 2
	if r.has(1) {
		values, stride = r.elements(1), 1
	}
	if len(shape) > stride || len(shape) == 2 && shape[1].Length != 2 || keys.Len()%stride != 0 || keys.Len() != values.Len() {
		return subscriptError("the arrays do not have one value for each key")
	}
	return r.putListed("{", "}", keys.Len()/stride, func(dst []byte, pair int) ([]byte, error) {
		if keys.IsNull(stride * pair) {
			return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
		}
		return r.appendPair(dst, keys, stride*pair, values, stride*pair+stride-1)
	})
}

// listedAsArray finishes json_agg. The second argument puts each element on its own line, as rows and arrays are.
func listedAsArray(r *row) error {
	elements := r.elements(0)
	return r.putListed("[", "]", elements.Len(), func(dst []byte, e int) ([]byte, error) {
		if e > 0 && r.int(1) != 0 && !elements.IsNull(e) {
			dst = append(dst, "\n "...)
		}
		return sqltype.AppendJSON(dst, elements, e, r.Zone, ","), nil
	})
}

// listedAsObject finishes json_object_agg, which lists each key with its value as a record.
func listedAsObject(r *row) error {
	pairs := r.elements(0)
	return r.putListed("{ ", " }", pairs.Len(), func(dst []byte, e int) ([]byte, error) {
		var pair []*vector.Vector
		for _, field := range pairs.Fields(e) {
			pair = append(pair, field.Shown)
		}
		if len(pair) != 2 {
			return nil, invalidParameter("a pair must have two fields")
		}
		return r.appendPair(dst, pair[0], 0, pair[1], 0)
	})
}
