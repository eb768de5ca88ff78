package sqlparse

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// withOptions parses WITH (name = value, ...), if it comes next.
func (p *parser) withOptions() []Option {
	if !p.accept("with") {
		return nil
	}
	return p.namedOptions()
}

// namedOptions parses (name [= value], ...).
func (p *parser) namedOptions() []Option {
	options := parenthesized(p, func() Option {
		option := Option{Place: p.tok.place, Value: "true"}
		if option.Name = p.dottedName(); p.accept("=") {
			option.Value = p.optionValue()
		}
		return option
	})
	refuseRepeats(options, sqlerr.InvalidParameterValue)
	return options
}

// utilityOption parses one entry of the (name [value], ...) of COPY and EXPLAIN.
func (p *parser) utilityOption() Option {
	option := Option{Place: p.tok.place}
	option.Name = strings.ToLower(p.label())
	switch {
	case p.atAny(",", ")"):
		option.Value = "true"
	case p.at("("):
		option.List = parenthesized(p, p.optionValue)
	case p.accept("*"):
		option.Value = "*"
	default:
		option.Value = p.optionValue()
	}
	return option
}

func refuseRepeats(options []Option, code string) {
	seen := make(map[string]bool, len(options))
	for _, option := range options {
		if seen[option.Name] {
			fail(option.Place, sqlerr.New(code, "option %q specified more than once", option.Name))
		}
		seen[option.Name] = true
	}
}

// dottedName parses the name of an option or a setting.
func (p *parser) dottedName() string {
	parts := []string{p.label()}
	for p.accept(".") {
		parts = append(parts, p.label())
	}
	return strings.ToLower(strings.Join(parts, "."))
}

// optionValue parses a string, a word or a signed number.
func (p *parser) optionValue() string {
	if p.atLabel() || p.tok.kind == tokenString {
		return p.take()
	}
	sign := strings.TrimPrefix(p.acceptAny("-", "+"), "+")
	if p.tok.kind != tokenInteger && p.tok.kind != tokenDecimal {
		p.unexpectedWanting("a value")
	}
	return sign + p.take()
}
