// Package jsonpath is the SQL/JSON path language, as PostgreSQL 15 reads, prints and runs it.
package jsonpath

import (
	"math"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
)

// Path is a parsed path. It is safe for concurrent use.
type Path struct {
	root     *node
	isStrict bool
}

// op is what a node does. An operator's is its symbol.
type op string

const (
	opRoot     op = "$"
	opCurrent  op = "@"
	opLast     op = "last"
	opLiteral  op = "literal"
	opVariable op = "variable"

	opKey       op = "key"
	opAnyKey    op = ".*"
	opAnyDepth  op = ".**"
	opAnyIndex  op = "[*]"
	opIndex     op = "index"
	opFilter    op = "filter"
	opMethod    op = "method"
	opSign      op = "sign"
	opNot       op = "!"
	opExists    op = "exists"
	opIsUnknown op = "is unknown"
	opLikeRegex op = "like_regex"
	opPrefix    op = "starts with"
)

// deepest stands for LAST as a level of .**.
const deepest = math.MaxInt32

// node gives some items, each of which next then takes.
type node struct {
	op op
	// text is a literal as JSON, a sign, a pattern, or the name of a key, variable or method.
	text, flags string
	left, right *node
	// subscripts are ranges, whose end may be nil.
	subscripts [][2]*node
	// from and to are the levels of .**.
	from, to int
	next     *node
}

// The priorities of operators.
const (
	orPriority = iota
	andPriority
	comparisonPriority
	sumPriority
	productPriority
	signPriority
	operandPriority
)

func (o op) priority() int {
	switch o {
	case "||":
		return orPriority
	case "&&":
		return andPriority
	case "==", "!=", "<", "<=", ">", ">=", opPrefix:
		return comparisonPriority
	case "+", "-":
		return sumPriority
	case "*", "/", "%":
		return productPriority
	case opSign:
		return signPriority
	}
	return operandPriority
}

func (o op) isPredicate() bool {
	return o.priority() <= comparisonPriority || o == opNot || o == opExists || o == opIsUnknown || o == opLikeRegex
}

// isPredicate reports whether n is a condition, rather than a value made of one.
func (n *node) isPredicate() bool { return n.next == nil && n.op.isPredicate() }

// String returns the path as PostgreSQL prints it, which Parse reads as the same path.
func (p *Path) String() string {
	if p.isStrict {
		return "strict " + p.root.format(true)
	}
	return p.root.format(true)
}

func (n *node) format(inParentheses bool) string {
	text := n.formatOwn()
	isLoose := n.op.priority() < operandPriority || n.op == opLikeRegex
	isNumber := n.op == opLiteral && jsonb.Value(n.text).TypeName() == "number"
	if isLoose && inParentheses || n.next != nil && (isLoose || isNumber || n.op.isPredicate()) {
		text = "(" + text + ")"
	}
	for step := n.next; step != nil; step = step.next {
		text += step.formatOwn()
	}
	return text
}

func (n *node) formatOwn() string {
	operand := func(of *node) string { return of.format(of.op.priority() <= n.op.priority()) }
	switch n.op {
	case opLiteral:
		return n.text
	case opVariable:
		return "$" + quoted(n.text)
	case opKey:
		return "." + quoted(n.text)
	case opMethod:
		return "." + n.text + "()"
	case opAnyDepth:
		return n.formatLevels()
	case opIndex:
		return n.formatSubscripts()
	case opFilter:
		return "?(" + n.left.format(false) + ")"
	case opNot:
		return "!(" + n.left.format(false) + ")"
	case opExists:
		return "exists (" + n.left.format(false) + ")"
	case opIsUnknown:
		return "(" + n.left.format(false) + ") is unknown"
	case opSign:
		return n.text + operand(n.left)
	case opLikeRegex:
		if n.flags != "" {
			return operand(n.left) + " like_regex " + quoted(n.text) + " flag " + quoted(n.flags)
		}
		return operand(n.left) + " like_regex " + quoted(n.text)
	}
	if n.right == nil {
		return string(n.op)
	}
	return operand(n.left) + " " + string(n.op) + " " + operand(n.right)
}

func quoted(text string) string { return string(jsonb.String(text)) }

func (n *node) formatLevels() string {
	level := func(depth int) string {
		if depth == deepest {
			return "last"
		}
		return strconv.Itoa(depth)
	}
	switch {
	case n.from == 0 && n.to == deepest:
		return ".**"
	case n.from == n.to:
		return ".**{" + level(n.from) + "}"
	}
	return ".**{" + level(n.from) + " to " + level(n.to) + "}"
}

func (n *node) formatSubscripts() string {
	texts := make([]string, len(n.subscripts))
	for i, span := range n.subscripts {
		texts[i] = span[0].format(false)
		if span[1] != nil {
			texts[i] += " to " + span[1].format(false)
		}
	}
	return "[" + strings.Join(texts, ",") + "]"
}
