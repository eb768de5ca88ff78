package builtin

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/support/effort"
)

func (c catalog) addJSON() {
	c.addJSONReaders()
	c.addJSONBuilders()
	c.addJSONExpanders()
}

func (r *row) json(k int) jsonb.Value { return jsonb.Value(r.text(k)) }

// document is a jsonb value, or its index.
type document interface {
	Len() int
	Field(key string) (jsonb.Value, bool)
	Element(index int) (jsonb.Value, bool)
	Step(step string) (jsonb.Value, bool)
	Has(key string) bool
	Contains(part jsonb.Value, meter *effort.Meter) (bool, error)
}

// document returns what to search in place of value, which is an argument or a part of one. It lasts until the next call.
func (r *row) document(value jsonb.Value) document {
	if index := indexOf(r, string(value), indexKind{name: "members"}, func() *jsonb.Index { return jsonb.NewIndex(value) }); index != nil {
		return index
	}
	r.searched = value
	return &r.searched // An interface holds a pointer without allocating.
}

// putFound sets a text result, or a jsonb one that is a part of the first argument. As text, JSON's null is NULL.
func (r *row) putFound(value jsonb.Value, found bool) error {
	switch asText := r.Type.Kind == vector.Text; {
	case !found || asText && value == jsonb.Null:
		return r.putNull()
	case asText:
		return r.putText(value.Text())
	}
	from := int(addressOf(string(value)) - addressOf(r.text(0)))
	return r.putPart(from, from+len(value))
}

func (r *row) tryJSON(value jsonb.Value, err error) error { return r.tryText(string(value), err) }

// strings returns the elements of a text array that are not NULL, and whether that is all of them.
func (r *row) strings(k int) (texts []string, complete bool) {
	elements := r.elements(k)
	for e := range elements.Len() {
		if !elements.IsNull(e) {
			texts = append(texts, elements.Text(e))
		}
	}
	return texts, len(texts) == elements.Len()
}

func (c catalog) addJSONReaders() {
	field := func(r *row) error { return r.putFound(r.document(r.json(0)).Field(r.text(1))) }
	element := func(r *row) error {
		if value := r.json(0); value.IsScalar() { // PostgreSQL stores a scalar as an array of one
			return r.putFound(value, r.int(1) == 0 || r.int(1) == -1)
		}
		return r.putFound(r.document(r.json(0)).Element(r.int(1)))
	}
	c.slicing("->(jsonb, text) jsonb", Total, field)
	c.kernel("->>(jsonb, text) text", Total, fieldText(field))
	c.slicing("->(jsonb, int4) jsonb", Total, element)
	c.total("->>(jsonb, int4) text", element)
	c.slicing("subscript(jsonb, int4) jsonb", Total, func(r *row) error {
		return r.putFound(r.document(r.json(0)).Step(strconv.Itoa(r.int(1))))
	})
	c.slicing("subscript(jsonb, text) jsonb", Total, followPath)
	c.slicing("#>(jsonb, text[]) jsonb", Total, followPath)
	c.total("#>>(jsonb, text[]) text", followPath)
	c.slicing("jsonb_extract_path(jsonb, text...) jsonb", Total, followPath)
	c.total("jsonb_extract_path_text(jsonb, text...) text", followPath)
	for k, name := range []string{"@>", "<@"} {
		c.total(name+"(jsonb, jsonb) bool", func(r *row) error {
			found, err := r.document(r.json(k)).Contains(r.json(1-k), &r.Effort)
			return r.tryWord(bit(found), err)
		})
	}
	c.total("? jsonb_exists(jsonb, text) bool", func(r *row) error { return r.putBool(r.document(r.json(0)).Has(r.text(1))) })
	for name, decisive := range map[string]bool{"?| jsonb_exists_any": true, "?& jsonb_exists_all": false} {
		c.total(name+"(jsonb, text[]) bool", func(r *row) error {
			keys, _ := r.strings(1)
			decides := func(key string) bool { return r.document(r.json(0)).Has(key) == decisive }
			return r.putBool(slices.ContainsFunc(keys, decides) == decisive)
		})
	}
	c.total("jsonb_typeof(jsonb) text", func(r *row) error { return r.putText(r.json(0).TypeName()) })
	c.fallible("jsonb_array_length(jsonb) int4", func(r *row) error {
		return r.tryWord(int64(r.document(r.json(0)).Len()), r.wantJSON("array"))
	})
	c.fallible("jsonb_pretty(jsonb) text", func(r *row) error {
		return r.putAppended(r.json(0).AppendIndented(r.out.Data, len(r.out.Data)+maxValueSize))
	})
}

func (r *row) wantJSON(typeName string) error {
	if actual := r.written(0).TypeName(); actual != typeName {
		return invalidParameter("expected a JSON %s but found a JSON %s", typeName, actual)
	}
	return nil
}

// steps returns the arguments after the first, or the array that is the second, and whether none is NULL.
func (r *row) steps() (path []string, complete bool) {
	if r.Args[1].Type.Kind == vector.Array {
		return r.strings(1)
	}
	for k := 1; k < len(r.Args); k++ {
		path = append(path, r.text(k))
	}
	return path, true
}

func followPath(r *row) error {
	value := r.json(0)
	path, found := r.steps()
	for i := 0; i < len(path) && found; i++ {
		if err := r.Check(); err != nil {
			return err
		}
		value, found = r.document(value).Step(path[i])
	}
	return r.putFound(value, found)
}

func (c catalog) addJSONBuilders() {
	c.define("to_jsonb(any) jsonb", Total|FailsRarely, func(r *row) error { return r.tryJSON(r.toJSON(r.arg(0))) })
	c.define("jsonb_build_array(any...?) jsonb", Total|FailsRarely|CalledOnNull, func(r *row) error {
		return r.build(jsonb.Array, len(r.Args), func(i int) (jsonb.Member, error) {
			value, err := r.toJSON(r.arg(i))
			return jsonb.Member{Value: value}, err
		})
	})
	c.define("jsonb_build_object(any...?) jsonb", CalledOnNull, func(r *row) error {
		if len(r.Args)%2 != 0 {
			return invalidParameter("jsonb_build_object: argument list must have even number of elements")
		}
		return r.build(jsonb.Object, len(r.Args)/2, func(i int) (jsonb.Member, error) {
			key, keyErr := r.toKey(r.arg(2 * i))
			value, err := r.toJSON(r.arg(2*i + 1))
			return jsonb.Member{Key: key, Value: value}, cmp.Or(keyErr, err)
		})
	})
	c.fallible("jsonb_object(text[], text[]) jsonb", objectFromArrays)
	c.fallible("jsonb_object_from_arrays(text[], anyarray) jsonb", objectFromArrays)
	c.total("||(jsonb, jsonb) jsonb", func(r *row) error { return r.tryJSON(jsonb.Concat(r.json(0), r.json(1)), nil) })
	c.total("jsonb_strip_nulls(jsonb) jsonb", func(r *row) error { return r.tryJSON(r.json(0).StripNulls(), nil) })
	c.fallible("-(jsonb, text) jsonb", func(r *row) error { return r.tryJSON(r.json(0).Without(r.text(1))) })
	c.fallible("-(jsonb, int4) jsonb", func(r *row) error { return r.tryJSON(r.json(0).WithoutElement(r.int(1))) })
	c.fallible("-(jsonb, text[]) jsonb", func(r *row) error {
		keys, _ := r.strings(1)
		return r.tryJSON(r.json(0).Without(keys...))
	})
	c.fallible("#-(jsonb, text[]) jsonb", func(r *row) error { return r.edit(jsonb.Delete) })
	c.fallible("jsonb_set(jsonb, text[], jsonb, bool?) jsonb", func(r *row) error {
		return r.edit([...]jsonb.Change{jsonb.Replace, jsonb.ReplaceOrAdd}[r.intOr(3, 1)])
	})
	c.fallible("jsonb_insert(jsonb, text[], jsonb, bool?) jsonb", func(r *row) error {
		return r.edit([...]jsonb.Change{jsonb.InsertBefore, jsonb.InsertAfter}[r.intOr(3, 0)])
	})
}

func (r *row) edit(change jsonb.Change) error {
	path, complete := r.strings(1)
	if !complete {
		return sqlerr.New(sqlerr.NullValueNotAllowed, "a path element is null")
	}
	return r.tryJSON(r.json(0).Edit(path, change, jsonb.Value(r.textOr(2, "")), &r.Effort))
}

func (r *row) build(container func([]jsonb.Member) jsonb.Value, n int, member func(i int) (jsonb.Member, error)) (err error) {
	members, size := make([]jsonb.Member, n), 0
	for i := range members {
		if members[i], err = member(i); err != nil {
			return err
		}
		if size += len(members[i].Key) + len(members[i].Value); size > maxValueSize {
			return errValueTooLarge
		}
	}
	return r.tryJSON(container(members), nil)
}

func objectFromArrays(r *row) error {
	keys, values := r.elements(0), r.elements(1)
	if keys.Len() != values.Len() {
		return sqlerr.New(sqlerr.ArraySubscriptError, "mismatched array dimensions")
	}
	return r.build(jsonb.Object, keys.Len(), func(i int) (jsonb.Member, error) {
		key, keyErr := r.toKey(keys, i)
		value, err := r.toJSON(values, i)
		return jsonb.Member{Key: key, Value: value}, cmp.Or(keyErr, err)
	})
}

func (r *row) toKey(v *vector.Vector, i int) (string, error) {
	if kind := v.Type.Kind; v.IsNull(i) || kind == vector.Array || kind == vector.Record || kind.IsJSON() {
		return "", invalidParameter("a key must not be null, an array, a row or JSON")
	}
	if sqltype.IsNumber(v.Type.Kind) {
		return string(sqltype.AppendText(nil, v, i, nil)), nil
	}
	return sqltype.Of(v.Type.Kind).Text.JSON(v, i, r.Zone).Text(), nil
}

func (r *row) toJSON(v *vector.Vector, i int) (jsonb.Value, error) { return sqltype.JSON(v, i, r.Zone) }

func (c catalog) addJSONExpanders() {
	c.set("jsonb_array_elements(jsonb) value jsonb", 0, eachMember("array", false, true))
	c.set("jsonb_array_elements_text(jsonb) value text", 0, eachMember("array", false, true))
	c.set("jsonb_each(jsonb) key text, value jsonb", 0, eachMember("object", true, true))
	c.set("jsonb_each_text(jsonb) key text, value text", 0, eachMember("object", true, true))
	c.set("jsonb_object_keys(jsonb) text", 0, eachMember("object", true, false))
}

func eachMember(typeName string, keys, values bool) func(x *expansion) error {
	return func(x *expansion) error {
		if err := x.wantJSON(typeName); err != nil {
			return err
		}
		for member := range x.json(0).Members() {
			if keys {
				x.cols[0].AppendText(member.Key)
			}
			switch last := x.cols[len(x.cols)-1]; {
			case !values:
			case last.Type.Kind == vector.JSONB:
				last.AppendText(string(member.Value))
			case member.Value == jsonb.Null:
				last.AppendNull()
			default:
				last.AppendText(member.Value.Text())
			}
			if err := x.added(); err != nil {
				return err
			}
		}
		return nil
	}
}
