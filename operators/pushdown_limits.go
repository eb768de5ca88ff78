package operators

import (
	"math"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// slotTest says how a slot must compare with some values.
type slotTest struct {
	slot int
	how  comparison
	// slack moves the bound outwards, in units of the slot's words. It is -1 if the value itself is ruled out.
	slack int64
}

// limit is a slotTest whose values and time zone are not known yet.
type limit struct {
	slotTest
	// steps turn a value that the query compares with into one for the slot.
	steps []func(*expr.Expr) *expr.Expr
	// zoneSlack is added to slack outside UTC, where local times are not in the order of their instants.
	zoneSlack int64
}

var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// limitsOn returns what follows for a scan's slots if operand compares, by the named operator, with a value.
func limitsOn(scan *plan.Node, operand *expr.Expr, operator string, value vector.Type) []limit {
	if !plan.KeyCompatible(operand.Type, value) {
		return nil
	}
	if operator == "=" && operand.Op != expr.OpColumn {
		return append(limitsOn(scan, operand, ">=", value), limitsOn(scan, operand, "<=", value)...)
	}
	var l limit
	zoned := false
	for operand.Op != expr.OpColumn {
		zoned = zoned || operand.Type.Kind == vector.TimestampTZ
		if operand, operator = l.undo(operand, operator); operand == nil {
			return nil
		}
	}
	l.slot, l.how = scan.Scan.Slots[operand.Index], equalTo
	switch operator[0] {
	case '<':
		l.how = atMost
	case '>':
		l.how = atLeast
	}
	kind := operand.Type.Kind
	if kind.IsWord() && (operator == "<" || operator == ">") {
		l.slack = -1
	}
	if zoned || kind == vector.TimestampTZ && l.steps != nil {
		if l.zoneSlack = 2; kind != vector.Date {
			l.zoneSlack *= int64(24 * time.Hour / time.Microsecond)
		}
	}
	return []limit{l}
}

// truncationUnits gives the length of each unit of date_trunc.
var truncationUnits = map[string]string{
	"second": "1 second", "minute": "1 minute", "hour": "1 hour", "day": "1 day",
	"week": "7 days", "month": "1 month", "quarter": "3 months", "year": "1 year",
}

// undo restates an inequality on a cast or truncation of a time as one on its
// argument, and adds the steps that the value must take. It returns nil for anything else.
func (l *limit) undo(e *expr.Expr, operator string) (*expr.Expr, string) {
	if !isTime(e.Type) || e.Type.Precision != 0 || len(e.Args) == 0 || !isTime(e.Args[len(e.Args)-1].Type) {
		return nil, ""
	}
	inner := e.Args[len(e.Args)-1]
	// The calls and casts below exist for all times.
	cast := func(value *expr.Expr, to vector.Type) *expr.Expr {
		value, _ = expr.Cast(value, to, expr.Explicit)
		return value
	}
	call := func(name string, args ...*expr.Expr) *expr.Expr {
		value, _ := expr.Call(name, args, nil)
		return value
	}
	add := func(interval string) {
		l.steps = append(l.steps, func(value *expr.Expr) *expr.Expr {
			return call("+", value, cast(expr.Literal(interval), vector.Interval.Type()))
		})
	}
	toInner := func(value *expr.Expr) *expr.Expr { return cast(value, inner.Type.Kind.Type()) }
	switch from, to := inner.Type.Kind, e.Type.Kind; {
	case e.Op == expr.OpCast && from == vector.Date && to != vector.Date && operator == "<":
		add("-1 microsecond")
		l.steps, operator = append(l.steps, toInner), "<="
	case e.Op == expr.OpCast:
		if l.steps = append(l.steps, toInner); from != vector.Date && to == vector.Date && operator == "<=" {
			add("1 day")
			operator = "<"
		}
	case e.Name != "date_trunc" || len(e.Args) != 2 || e.Args[0].Op != expr.OpConst || truncationUnits[strings.ToLower(e.Args[0].Value.Text(0))] == "":
		return nil, ""
	case operator[0] == '<':
		if operator == "<" {
			add("-1 microsecond")
		}
		l.steps = append(l.steps, func(value *expr.Expr) *expr.Expr { return call("date_trunc", e.Args[0], value) })
		add(truncationUnits[strings.ToLower(e.Args[0].Value.Text(0))])
		operator = "<"
	}
	return inner, operator
}

func isTime(t vector.Type) bool {
	return t.Kind == vector.Date || t.Kind == vector.Timestamp || t.Kind == vector.TimestampTZ
}

// convert returns the value that the slot is to be compared with.
func (l limit) convert(value *expr.Expr) *expr.Expr {
	for _, step := range l.steps {
		value = step(value)
	}
	return value
}

// in returns the test for a time zone.
func (l limit) in(env *expr.Env) slotTest {
	if l.zoneSlack != 0 && env.Zone != nil && env.Zone.String() != "UTC" {
		l.slack += l.zoneSlack
	}
	return l.slotTest
}

// shifted adds to a key head, and stops at the ends.
func shifted(head uint64, by int64) uint64 {
	switch sum := head + uint64(by); {
	case by > 0 && sum < head:
		return math.MaxUint64
	case by < 0 && sum > head:
		return 0
	default:
		return sum
	}
}
