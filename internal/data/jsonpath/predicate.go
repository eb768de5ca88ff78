package jsonpath

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
)

// truth is ordered so that && is the lesser of two, and || the greater.
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// unlessMismatch makes a mismatch unknown, and passes other errors on.
func unlessMismatch(err error) (truth, error) {
	if IsMismatch(err) {
		return unknown, nil
	}
	return unknown, err
}

func (c context) test(n *node) (truth, error) {
	switch n.op {
	case "&&", "||":
		left, err := c.test(n.left)
		if err != nil || left == truthOf(n.op == "||") {
			return left, err
		}
		right, err := c.test(n.right)
		if n.op == "||" {
			return max(left, right), err
		}
		return min(left, right), err
	case opNot:
		outcome, err := c.test(n.left)
		return yes - outcome, err
	case opIsUnknown:
		outcome, err := c.test(n.left)
		return truthOf(outcome == unknown), err
	case opExists:
		found, err := c.exists(n.left)
		if err != nil {
			return unlessMismatch(err)
		}
		return truthOf(found), nil
	}
	return c.testPairs(n)
}

// testPairs is true if any pair of the operands' items is. In a strict path, one that is unknown comes before that.
func (c context) testPairs(n *node) (truth, error) {
	lefts, err := c.sequence(n.left, true)
	rights := []jsonb.Value{""}
	if n.right != nil && err == nil {
		rights, err = c.sequence(n.right, n.op != opPrefix)
	}
	if err != nil {
		return unlessMismatch(err)
	}
	result := no
	for _, left := range lefts {
		for _, right := range rights {
			outcome, err := c.testPair(n, left, right)
			if err != nil || outcome == yes && c.isLax || outcome == unknown && !c.isLax {
				return outcome, err
			}
			result = max(result, outcome)
		}
	}
	return result, nil
}

func (c context) testPair(n *node, left, right jsonb.Value) (truth, error) {
	isString := func(item jsonb.Value) bool { return item.TypeName() == "string" }
	switch err := c.Meter.Spend(1); {
	case err != nil:
		return unknown, err
	case n.op == opLikeRegex && isString(left):
		found, err := c.Matches(left.Text(), n.text, regexpFlags(n.flags))
		return truthOf(found), err
	case n.op == opPrefix && isString(left) && isString(right):
		return truthOf(strings.HasPrefix(left.Text(), right.Text())), nil
	case n.op == opLikeRegex, n.op == opPrefix:
		return unknown, nil
	}
	return compare(n.op, left, right), nil
}

// regexpFlags translates those of XQuery, where s lets a dot match a newline and m lets ^ and $ match at one.
func regexpFlags(flags string) string {
	translated := "p"
	switch dotAll, multiline := strings.Contains(flags, "s"), strings.Contains(flags, "m"); {
	case strings.Contains(flags, "q"):
		translated = "q"
	case dotAll && multiline:
		translated = "w"
	case dotAll:
		translated = "s"
	case multiline:
		translated = "n"
	}
	if strings.Contains(flags, "i") {
		return translated + "i"
	}
	return translated
}

func compare(operator op, left, right jsonb.Value) truth {
	order := 0
	switch sameType := left.TypeName() == right.TypeName(); {
	case !sameType && (left == jsonb.Null || right == jsonb.Null):
		return truthOf(operator == "!=")
	case !sameType || !left.IsScalar():
		return unknown
	case isNumber(left):
		order = decimal.Cmp(numberOf(left), numberOf(right))
	default: // As text, false comes before true too.
		order = strings.Compare(left.Text(), right.Text())
	}
	if operator == "!=" {
		return truthOf(order != 0)
	}
	return truthOf(strings.Contains(string(operator), [...]string{"<", "=", ">"}[order+1]))
}
