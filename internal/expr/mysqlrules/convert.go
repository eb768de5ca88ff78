package mysqlrules

import (
	"math"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/collation"
	"github.com/deltaloom/deltaloom/internal/data/mysqlvalue"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// DefaultCollation is that of literals, and of text that is made from other values.
const DefaultCollation = collation.General

// Text returns a value as a string.
func (r Rules) Text(e *expr.Expr) (_ *expr.Expr, err error) {
	defer catch(&err)
	return text(e), nil
}

// Selected returns a value as a column of a query, whose type has to say what a literal's form does.
func (r Rules) Selected(e *expr.Expr) (_ *expr.Expr, err error) {
	defer catch(&err)
	switch {
	case e.Type.Kind == vector.Unknown:
		return text(e), nil
	case e.Op == expr.OpConst && e.Type == numericType:
		return cast(e, commonType([]*expr.Expr{e})), nil
	}
	return e, nil
}

func textType(id collation.ID) vector.Type { return vector.Text.Type().Collated(id) }

func text(e *expr.Expr) *expr.Expr {
	switch c := classOf(e); {
	case e.Type.Kind.IsString():
		return e
	case c == labelled:
		return cast(e, textType(e.Type.Collation()))
	case c == document:
		return cast(e, textType(collation.Bin))
	case c == binary:
		e = call("convert_from", e, expr.Text("UTF8"))
	case c >= approximate && c != foreign, e.Type.Kind == vector.Bool, e.Type.IsMySQL():
		e = call("mysql_text", e)
	}
	return cast(e, textType(DefaultCollation))
}

func collated(e *expr.Expr, id collation.ID) *expr.Expr {
	if e.Type.Collation() == id {
		return e
	}
	return cast(e, textType(id))
}

// collationOf returns the collation for an operation on some values. That of a column wins over that of a
// constant. A column that compares by bytes has said so, or is older than collations, so it wins over all others.
func collationOf(args []*expr.Expr) collation.ID {
	if id, found := expr.NamedCollation(args...); found {
		return id
	}
	ofColumns, ofConstants := collation.Bytes, DefaultCollation
	for _, arg := range args {
		id := arg.Type.Collation()
		switch {
		case classOf(arg) == document:
			ofColumns = collation.Bin
		case !arg.Type.Kind.IsString() && classOf(arg) != labelled:
		case len(expr.Columns(arg)) == 0:
			ofConstants = collation.Stronger(ofConstants, id)
		case id == collation.Bytes:
			return id
		default:
			ofColumns = collation.Stronger(ofColumns, id)
		}
	}
	if ofColumns == collation.Bytes {
		return ofConstants
	}
	return ofColumns
}

func texts(args ...*expr.Expr) []*expr.Expr {
	id := collationOf(args)
	return each(args, func(arg *expr.Expr) *expr.Expr { return collated(text(arg), id) })
}

func isBinary(e *expr.Expr) bool { return classOf(e) == binary }

func bytes(e *expr.Expr) *expr.Expr {
	switch classOf(e) {
	case binary:
		return e
	case open:
		return cast(e, bytesType)
	}
	return call("mysql_bytes", text(e))
}

// stringArguments returns args for a function of text, and what makes a text that it gives the right kind of string.
func stringArguments(args ...*expr.Expr) (converted []*expr.Expr, restore func(*expr.Expr) *expr.Expr) {
	if !slices.ContainsFunc(args, isBinary) {
		id := collationOf(args)
		return texts(args...), func(e *expr.Expr) *expr.Expr { return collated(e, id) }
	}
	converted = each(args, func(arg *expr.Expr) *expr.Expr { return call("mysql_bytes_as_characters", bytes(arg)) })
	return converted, func(e *expr.Expr) *expr.Expr { return call("mysql_characters_as_bytes", e) }
}

// spelling returns text that is about to be read as a number, a datetime or a time.
func (r Rules) spelling(e *expr.Expr, of string) *expr.Expr {
	switch classOf(e) {
	case binary:
		e = call("mysql_bytes_as_characters", e)
	case document:
		is := func(literal string) *expr.Expr { return call("=", r.Repeat(e), expr.Literal(literal)) }
		e = choose(is("true"), expr.Text("1"), is("false"), expr.Text("0"), call("mysql_json_unquote", e))
	}
	if r.Strict {
		return call("mysql_strict", text(e), expr.Text(of))
	}
	return text(e)
}

// hexadecimal is the Name of a constant such as 0x41, which is bytes unless it is used as a number.
const hexadecimal = "hexadecimal"

func isHexadecimal(e *expr.Expr) bool { return e.Op == expr.OpConst && e.Name == hexadecimal }

// readsAsText reports whether a value becomes a number by being parsed.
func readsAsText(e *expr.Expr) bool {
	c := classOf(e)
	return c == textual || c == document || c == binary && !isHexadecimal(e)
}

// number returns an integer, a numeric or a float.
func (r Rules) number(e *expr.Expr) *expr.Expr {
	switch c := classOf(e); {
	case e.Type.Kind == vector.Bool, c == open && e.Op == expr.OpConst:
		return cast(e, int4Type)
	case c.isNumber():
		return e
	case readsAsText(e):
		return call("mysql_double", r.spelling(e, "number"))
	case c == binary:
		var value int64
		for _, b := range e.Value.Bytes(0) {
			if value>>55 != 0 {
				refuse("a hexadecimal number above 2^63 - 1")
			}
			value = value<<8 | int64(b)
		}
		return large(value)
	case c == labelled:
		return call("mysql_label_number", e)
	case c == open, c == foreign:
		return cast(e, numericType)
	}
	return digitsOfTime(e)
}

// digitsOfTime returns 2024-03-09 as 20240309, and 01:02:03 as 10203.
func digitsOfTime(e *expr.Expr) *expr.Expr {
	punctuation := "-: "
	if classOf(e) == duration {
		punctuation = ":"
	}
	number := cast(call("translate", call("mysql_text", e), expr.Text(punctuation), expr.Text("")), numericType)
	switch digits, isFixed := mysqlvalue.Digits(e.Type); {
	case !isFixed:
		return number
	case digits > 0:
		return shown(number, digits)
	}
	return cast(number, int8Type)
}

func (r Rules) float(e *expr.Expr) *expr.Expr {
	if classOf(e) != open {
		e = unrounded(r.number(e))
	}
	return cast(e, floatType)
}

// decimal returns a numeric with all the digits that are known.
func (r Rules) decimal(e *expr.Expr) *expr.Expr {
	if classOf(e) == approximate {
		return call("mysql_decimal", call("mysql_text", cast(e, floatType)))
	}
	if readsAsText(e) {
		return call("mysql_decimal", r.spelling(e, "number"))
	}
	if e = unrounded(r.number(e)); e.Type.Kind == vector.Numeric {
		return e
	}
	return cast(e, numericType)
}

// integer returns a bigint. It rounds a number, and cuts off the fraction of a text.
func (r Rules) integer(e *expr.Expr) *expr.Expr {
	switch {
	case e.Op == expr.OpCall && e.Name == "mysql_unsigned":
		return e.Args[0]
	case readsAsText(e):
		return call("mysql_integer", r.spelling(e, "number"))
	case classOf(e) >= duration:
		e = call("trunc", r.decimal(e))
	case classOf(e) != open:
		e = unrounded(r.number(e))
	}
	return cast(e, int8Type)
}

// count returns an integer for a length or a position, which may as well be held to 32 bits.
func (r Rules) count(e *expr.Expr) *expr.Expr {
	if kind := e.Type.Kind; kind != vector.Int2 && kind != vector.Int4 {
		e = call("mysql_least", call("mysql_greatest", r.integer(e), large(-math.MaxInt32)), large(math.MaxInt32))
	}
	return cast(e, int4Type)
}

// dateSpelling returns the text that a value which is no date is read from as one.
func dateSpelling(e *expr.Expr) *expr.Expr {
	switch c := classOf(e); {
	case c == duration:
		return refuse("a TIME in place of a date")
	case isYear(e.Type):
		return refuse("a YEAR in place of a date")
	case c == document:
		return call("mysql_json_unquote", e)
	case c.isNumber():
		return call("mysql_date_digits", Rules{}.decimal(e))
	}
	return text(e)
}

// datetime returns a timestamp without a zone, which is NULL for what is no date.
func (r Rules) datetime(e *expr.Expr) *expr.Expr {
	switch c := classOf(e); {
	case e.Type.Kind == vector.Timestamp:
		return e
	case c == open, c.hasDate():
		return cast(e, timestampType)
	}
	return call("mysql_datetime", r.spelling(dateSpelling(e), "datetime"))
}

// time returns an interval.
func (r Rules) time(e *expr.Expr) *expr.Expr {
	switch c := classOf(e); {
	case e.Type.Kind == vector.Interval:
		return e
	case c == duration, c == open && e.Op == expr.OpConst:
		return cast(e, intervalType)
	case c.hasDate():
		return cast(cast(r.datetime(e), vector.Time.Type()), intervalType)
	}
	return call("mysql_time", r.spelling(e, "time"))
}

// json returns a document. Text has to spell one.
func json(e *expr.Expr) *expr.Expr {
	if c := classOf(e); c != document && c != open {
		e = text(e)
	}
	return cast(e, vector.JSONB.Type())
}

// jsonMember returns a value that to_jsonb writes as MySQL does.
func jsonMember(e *expr.Expr) *expr.Expr {
	if c := classOf(e); c == binary || c == duration || c == moment {
		return text(e)
	}
	return e
}
