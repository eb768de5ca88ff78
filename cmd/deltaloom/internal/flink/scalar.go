package flink

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// longestExpression stops rules that repeat an argument from growing without bound when they nest.
const longestExpression = 1 << 20

// scalar translates an expression over columns.
func (t *translator) scalar(e *expr.Expr, columns []value) value {
	switch e.Op {
	case expr.OpColumn:
		return columns[e.Index]
	case expr.OpConst:
		return t.constant(e.Value)
	}
	return call{t, e, each(e.Args, func(arg *expr.Expr) value { return t.scalar(arg, columns) })}.translate()
}

func (t *translator) constant(v *vector.Vector) value {
	d := typeOf(v.Type, t.numericScale)
	if v.IsNull(0) {
		return d.null()
	}
	if d.kind == vector.Numeric {
		number := v.Decimal(0)
		whole, _, _ := strings.Cut(strings.TrimLeft(number.String(), "-0"), ".")
		d = decimalType(len(whole), number.Scale, false)
	}
	text := string(expr.AppendText(nil, v, 0, time.UTC))
	if problem := d.cannotHold(v, 0); problem != "" {
		t.refuse("the constant %s, %s", text, problem)
	}
	switch {
	case d.kind == vector.Bool:
		return d.of(strings.ToUpper(strconv.FormatBool(v.Words[0] != 0)))
	case d.kind == vector.Int4 && v.Words[0] >= 0:
		return d.of(text)
	case d.kind.IsInteger() || d.kind == vector.Numeric:
		return d.cast(text)
	case d.kind == vector.Bytea:
		return d.cast("X" + quoteText(text[len(`\x`):]))
	case d.kind == vector.TimestampTZ:
		text = strings.TrimSuffix(text, "+00")
	}
	return d.cast(quoteText(text))
}

// call is an operation whose arguments have been translated.
type call struct {
	*translator
	e    *expr.Expr
	args []value
}

// A rule translates a call, or refuses it.
type rule func(call) value

// rules is the allow-list. A key is a call's signature, or its name for any arguments.
var rules = map[string]rule{}

func init() {
	for _, family := range []map[string]rule{logicRules, numberRules, textRules, timeRules, castRules} {
		for keys, translate := range family {
			for key := range strings.SplitSeq(keys, "; ") {
				rules[key] = translate
			}
		}
	}
}

// ruleKey returns the key of the call's rule, if it has one.
func (c call) ruleKey() string {
	if signature := c.signature(); rules[signature] != nil {
		return signature
	}
	return c.name()
}

func (c call) translate() value {
	translate := rules[c.ruleKey()]
	if translate == nil {
		return c.refuse("")
	}
	result := translate(c)
	if len(result.sql) > longestExpression {
		return c.refuse("nested so deeply")
	}
	return result
}

// template is a rule for SQL that has the call's type, with $1 for its first argument.
func template(sql string) rule {
	return func(c call) value { return c.resultType().of(fill(sql, c.args...)) }
}

// converted is template for SQL whose type needs Flink's CAST.
func converted(sql string) rule {
	return func(c call) value { return c.resultType().cast(fill(sql, c.args...)) }
}

func (c call) resultType() dataType { return typeOf(c.e.Type, c.numericScale) }

// class names a kind, together with those that rules treat alike.
func class(kind vector.Kind) string {
	switch {
	case kind.IsInteger():
		return "int"
	case kind.IsFloat():
		return "float"
	case kind.IsString() || kind == vector.Unknown:
		return "text"
	case kind == vector.Timestamp:
		return "timestamp"
	case kind == vector.TimestampTZ:
		return "timestamptz"
	case kind == vector.Array:
		return "array"
	}
	return kind.Type().String()
}

func (c call) name() string {
	switch c.e.Op {
	case expr.OpCall:
		return c.e.Name
	case expr.OpHostCall:
		// No rule may take it for the built-in function of that name.
		return "public." + c.e.Name
	}
	return strings.ToUpper(string(c.e.Op))
}

// signature is like "left(text, int)", or "date::text" for a cast.
func (c call) signature() string {
	classes := strings.Join(each(c.e.Args, func(arg *expr.Expr) string { return class(arg.Type.Kind) }), ", ")
	if c.e.Op == expr.OpCast {
		return classes + "::" + class(c.e.Type.Kind)
	}
	return c.name() + "(" + classes + ")"
}

// spellings has the names that a user knows for calls that plans name otherwise.
var spellings = map[string]string{"~~": "LIKE", "!~~": "NOT LIKE", "~~*": "ILIKE", "!~~*": "NOT ILIKE", "similar_to_escape": "SIMILAR TO"}

// refuse records that the call cannot be translated, under a condition that may be empty.
func (c call) refuse(condition string) value {
	name, types := c.name(), strings.Join(each(c.e.Args, func(arg *expr.Expr) string { return arg.Type.Declaration() }), ", ")
	if spelling, ok := spellings[name]; ok {
		name = spelling
	}
	what := "the function " + name + "(" + types + ")"
	if c.e.Op == expr.OpCast {
		what = "the cast from " + types + " to " + c.e.Type.Declaration()
	} else if c.e.Op == expr.OpTryCast {
		what = "try_cast from " + types + " to " + c.e.Type.Declaration()
	} else if name[0] < 'a' || name[0] > 'z' {
		what = "the operator " + name + " on " + types
	}
	c.translator.refuse("%s", strings.TrimSpace(what+" "+condition))
	return c.resultType().null()
}

// constantArg returns argument i if it is a constant other than NULL.
func (c call) constantArg(i int) (*vector.Vector, bool) {
	arg := c.e.Args[i]
	return arg.Value, arg.Op == expr.OpConst && !arg.Value.IsNull(0)
}

// comparing guards a rule that compares its arguments.
func comparing(translate rule) rule {
	return func(c call) value {
		if slices.ContainsFunc(c.args, value.isOpaque) {
			return c.refuse("")
		}
		return translate(c)
	}
}
