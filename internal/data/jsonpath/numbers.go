package jsonpath

import (
	"math"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func isNumber(item jsonb.Value) bool { return item.TypeName() == "number" }

func numberOf(item jsonb.Value) decimal.Decimal {
	number, _ := decimal.Parse(string(item)) // a stored number is valid
	return number
}

func emitNumber(emit receiver, number decimal.Decimal, err error) error {
	if err != nil {
		return err
	}
	return emit(jsonb.Value(number.String()))
}

func (c context) sign(n *node, emit receiver) error {
	items, err := c.sequence(n.left, true)
	for i := 0; i < len(items) && err == nil; i++ {
		switch {
		case !isNumber(items[i]):
			err = sqlerr.New(numberNotFound, "operand of unary jsonpath operator %s is not a numeric value", n.text)
		case n.text == "-":
			err = emitNumber(emit, numberOf(items[i]).Neg(), nil)
		default:
			err = emit(items[i])
		}
	}
	return err
}

func (c context) arithmetic(n *node, emit receiver) error {
	var operands [2]decimal.Decimal
	for i, operand := range [...]*node{n.left, n.right} {
		items, err := c.sequence(operand, true)
		if err != nil {
			return err
		} else if len(items) != 1 || !isNumber(items[0]) {
			return sqlerr.New(singletonRequired, "an operand of jsonpath operator %s is not a single numeric value", n.op)
		}
		operands[i] = numberOf(items[0])
	}
	result, err := calculate(n.op, operands[0], operands[1])
	return emitNumber(emit, result, err)
}

func calculate(operator op, a, b decimal.Decimal) (decimal.Decimal, error) {
	switch operator {
	case "+":
		return decimal.Fit(decimal.Add(a, b))
	case "-":
		return decimal.Fit(decimal.Sub(a, b))
	case "*":
		return decimal.Fit(decimal.Mul(a, b))
	case "/":
		return decimal.Div(a, b)
	}
	return decimal.Mod(a, b)
}

var numericMethods = map[string]func(decimal.Decimal) decimal.Decimal{
	"abs": decimal.Decimal.Abs, "floor": decimal.Floor, "ceiling": decimal.Ceil,
}

func (c context) method(name string, item jsonb.Value, emit receiver) error {
	switch {
	case name == "type":
		return emit(jsonb.String(item.TypeName()))
	case name == "size" && item.IsArray():
		return emitNumber(emit, decimal.FromInt(int64(item.Len())), nil)
	case name == "size" && c.isLax:
		return emit("1")
	case name == "size":
		return c.misfit(arrayNotFound, "jsonpath item method .size() can only be applied to an array")
	case name == "keyvalue":
		return c.pairs(item, emit)
	case name == "double":
		return double(item, emit)
	case !isNumber(item):
		return sqlerr.New(notNumeric, "jsonpath item method .%s() can only be applied to a numeric value", name)
	}
	return emitNumber(emit, numericMethods[name](numberOf(item)), nil)
}

func double(item jsonb.Value, emit receiver) error {
	const floatDigits = 15
	value, err := strconv.ParseFloat(strings.TrimSpace(item.Text()), 64)
	switch {
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		return sqlerr.New(notNumeric, "jsonpath item method .double() needs a finite number, or a string that has one")
	case isNumber(item):
		return emit(item)
	}
	number, err := decimal.FromFloat(value, floatDigits)
	return emitNumber(emit, number, err)
}

// pairs is .keyvalue(). An object's id is where its text first occurs in the document.
func (c context) pairs(item jsonb.Value, emit receiver) error {
	if !item.IsObject() {
		return sqlerr.New(objectNotFound, "jsonpath item method .keyvalue() can only be applied to an object")
	}
	id := jsonb.Value(strconv.Itoa(strings.Index(string(c.Document), string(item))))
	err := c.Meter.Spend(len(c.Document))
	for member := range item.Members() {
		if err != nil {
			break
		}
		err = emit(jsonb.Object([]jsonb.Member{
			{Key: "id", Value: id}, {Key: "key", Value: jsonb.String(member.Key)}, {Key: "value", Value: member.Value},
		}))
	}
	return err
}
