package jsonpath

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var methods = []string{"abs", "ceiling", "double", "floor", "keyvalue", "size", "type"}

// Parse reads a path.
func Parse(text string) (*Path, error) {
	tokens, err := tokensOf(text)
	if err != nil {
		return nil, err
	} else if len(tokens) == 1 {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type jsonpath: %q", text)
	}
	p := &parser{tokens: tokens}
	path := &Path{isStrict: !p.accept("lax") && p.accept("strict")}
	path.root = p.expression(orPriority)
	p.require(p.tokens[0].kind == endToken)
	return path, p.err
}

// parser keeps the first error, after which it is at the end.
type parser struct {
	tokens []token
	err    error
	// filters and subscripts count those that the parser is in.
	filters, subscripts int
}

func (p *parser) fail(err error) {
	p.err, p.tokens = cmp.Or(p.err, err), []token{{}}
}

func (p *parser) require(isWellFormed bool) {
	switch next := p.tokens[0]; {
	case isWellFormed:
	case next.kind == endToken:
		p.fail(syntaxError("at its end"))
	default:
		p.fail(syntaxError("at or near %q", next.text))
	}
}

func (p *parser) take() token {
	next := p.tokens[0]
	if next.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return next
}

func (p *parser) at(text string) bool {
	next := p.tokens[0]
	return (next.kind == symbolToken || next.kind == wordToken) && strings.EqualFold(next.text, text)
}

func (p *parser) accept(text string) bool {
	found := p.at(text)
	if found {
		p.take()
	}
	return found
}

func (p *parser) expect(text string) { p.require(p.accept(text)) }

func (p *parser) expectKind(kind tokenKind) string {
	p.require(p.tokens[0].kind == kind)
	return p.take().text
}

func (p *parser) value(n *node) *node {
	p.require(!n.isPredicate())
	return n
}

func (p *parser) predicate(n *node) *node {
	p.require(n.isPredicate())
	return n
}

// expression parses operators of at least some priority.
func (p *parser) expression(least int) *node {
	left := p.operand()
	for {
		operator := op(p.tokens[0].text)
		priority := operator.priority()
		switch {
		case least <= comparisonPriority && p.accept("like_regex"):
			left = p.likeRegex(p.value(left))
		case least <= comparisonPriority && p.accept("starts"):
			p.expect("with")
			p.require(p.tokens[0].kind == stringToken || p.tokens[0].kind == variableToken)
			left = &node{op: opPrefix, left: p.value(left), right: p.primary()}
		case p.tokens[0].kind != symbolToken || priority < least || priority > productPriority:
			return left
		default:
			check := p.value
			if priority < comparisonPriority {
				check = p.predicate
			}
			check(left)
			p.take()
			left = &node{op: operator, left: left, right: check(p.expression(priority + 1))}
		}
	}
}

func (p *parser) likeRegex(subject *node) *node {
	n := &node{op: opLikeRegex, left: subject, text: p.expectKind(stringToken)}
	if !p.accept("flag") {
		return n
	}
	const known = "ismxq"
	written := p.expectKind(stringToken)
	if strings.Trim(written, known) != "" {
		p.fail(syntaxError("the flags of like_regex are i, s, m, x and q"))
	} else if strings.Contains(written, "x") && !strings.Contains(written, "q") {
		p.fail(sqlerr.Unsupported("the flag x of like_regex"))
	}
	for _, flag := range known {
		if strings.ContainsRune(written, flag) {
			n.flags += string(flag)
		}
	}
	return n
}

func (p *parser) operand() *node {
	switch {
	case p.at("+"), p.at("-"):
		return signed(p.take().text, p.value(p.operand()))
	case p.accept("!"):
		p.require(p.at("(") || p.at("exists"))
		return &node{op: opNot, left: p.predicate(p.primary())}
	}
	first := p.primary()
	if first.isPredicate() && p.accept("is") {
		p.expect("unknown")
		return &node{op: opIsUnknown, left: first}
	}
	last := first
	for last.next != nil {
		last = last.next
	}
	for ; p.at(".") || p.at("[") || p.at("?"); last = last.next {
		last.next = p.accessor()
	}
	return first
}

// signed makes a sign part of the number after it.
func signed(sign string, operand *node) *node {
	if operand.op != opLiteral || operand.next != nil || jsonb.Value(operand.text).TypeName() != "number" {
		return &node{op: opSign, text: sign, left: operand}
	}
	if sign == "-" {
		operand.text = numberOf(jsonb.Value(operand.text)).Neg().String()
	}
	return operand
}

func (p *parser) primary() *node {
	switch next := p.tokens[0]; {
	case next.kind == stringToken:
		return &node{op: opLiteral, text: quoted(p.take().text)}
	case next.kind == variableToken:
		return &node{op: opVariable, text: p.take().text}
	case next.kind == numberToken:
		return p.number()
	case next.kind == wordToken && slices.Contains([]string{"true", "false", "null"}, next.text):
		return &node{op: opLiteral, text: p.take().text}
	case p.accept("$"):
		return &node{op: opRoot}
	case p.accept("@"):
		if p.filters == 0 {
			p.fail(syntaxError("@ is not allowed in root expressions"))
		}
		return &node{op: opCurrent}
	case p.accept("last"):
		if p.subscripts == 0 {
			p.fail(syntaxError("LAST is allowed only in array subscripts"))
		}
		return &node{op: opLast}
	case p.accept("exists"):
		return &node{op: opExists, left: p.value(p.parenthesized())}
	}
	return p.parenthesized()
}

func (p *parser) number() *node {
	number, err := decimal.Parse(p.take().text)
	if err == nil {
		number, err = decimal.Check(number)
	}
	if err != nil {
		p.fail(err)
	}
	return &node{op: opLiteral, text: number.String()}
}

func (p *parser) parenthesized() *node {
	p.expect("(")
	if p.err != nil {
		return &node{op: opRoot}
	}
	inner := p.expression(orPriority)
	p.expect(")")
	return inner
}

func (p *parser) accessor() *node {
	switch {
	case p.accept("?"):
		p.filters++
		defer func() { p.filters-- }()
		return &node{op: opFilter, left: p.predicate(p.parenthesized())}
	case p.accept("["):
		return p.index()
	}
	p.expect(".")
	switch {
	case p.accept("*"):
		return &node{op: opAnyKey}
	case p.accept("**"):
		return p.levels()
	case p.tokens[0].kind == stringToken:
		return &node{op: opKey, text: p.take().text}
	}
	name := p.expectKind(wordToken)
	if !p.accept("(") {
		return &node{op: opKey, text: name}
	}
	name = strings.ToLower(name)
	if name == "datetime" {
		p.fail(sqlerr.WithHint(sqlerr.Unsupported("the jsonpath method datetime"), "extract the text, and cast that"))
	}
	p.require(slices.Contains(methods, name))
	p.expect(")")
	return &node{op: opMethod, text: name}
}

func (p *parser) index() *node {
	defer p.expect("]")
	if p.accept("*") {
		return &node{op: opAnyIndex}
	}
	n := &node{op: opIndex}
	p.subscripts++
	for more := true; more; more = p.accept(",") {
		span := [2]*node{p.value(p.expression(sumPriority))}
		if p.accept("to") {
			span[1] = p.value(p.expression(sumPriority))
		}
		n.subscripts = append(n.subscripts, span)
	}
	p.subscripts--
	return n
}

func (p *parser) levels() *node {
	n := &node{op: opAnyDepth, to: deepest}
	if !p.accept("{") {
		return n
	}
	level := func() int {
		if p.accept("last") {
			return deepest
		}
		depth, err := strconv.ParseInt(p.expectKind(numberToken), 10, 32)
		p.require(err == nil)
		return int(depth)
	}
	n.from = level()
	n.to = n.from
	if p.accept("to") {
		n.to = level()
	}
	p.expect("}")
	return n
}
