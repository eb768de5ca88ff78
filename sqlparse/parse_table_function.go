package sqlparse

import "github.com/deltaloom/deltaloom/internal/sqlerr"

func (p *parser) tableFunc(name ObjectName) *TableFunc {
	return p.withFunctionAlias(p.functionInFrom(name))
}

func (p *parser) functionInFrom(name ObjectName) *TableFunc {
	function := &TableFunc{Place: name.Place, Call: &Call{Place: name.Place, Name: name.Name}, File: p.fileCall(name)}
	if function.File == nil {
		function.Call = p.call(name)
	}
	if call := function.Call; call.Over != nil || call.Filter != nil || call.WithinGroup != nil {
		failSyntax(call.Place, "a function in FROM cannot have OVER, FILTER or WITHIN GROUP")
	}
	return function
}

func (p *parser) rowsFrom() *TableFunc {
	p.expect("rows", "from")
	functions := parenthesized(p, func() *TableFunc {
		function := p.functionInFrom(p.objectName())
		if function.File != nil {
			fail(function.Place, sqlerr.Unsupported("%s in ROWS FROM", function.Call.Name))
		}
		if p.accept("as") {
			function.Definitions = parenthesized(p, p.typedName)
		}
		return function
	})
	functions[0].Beside = functions[1:]
	return p.withFunctionAlias(functions[0])
}

func (p *parser) typedName() TypedName { return TypedName{Ident: p.ident(), Type: p.typeName()} }

// withFunctionAlias parses WITH ORDINALITY and an alias, whose columns may have types.
func (p *parser) withFunctionAlias(function *TableFunc) *TableFunc {
	function.Ordinality = p.accept("with", "ordinality")
	if p.at("as", "(") {
		p.advance()
	} else if function.Alias = p.aliasName(); function.Alias.Name == "" || !p.at("(") {
		return function
	} else if after := p.peek(2).key(); after == "," || after == ")" {
		function.Alias.Columns = p.optionalIdents()
		return function
	}
	if function.Ordinality || len(function.Beside) > 0 || function.Definitions != nil || function.File != nil {
		failSyntax(p.tok.place, "a column definition list can follow only one function that returns records, without WITH ORDINALITY")
	}
	function.Definitions = parenthesized(p, p.typedName)
	return function
}

func (p *parser) tableSample() *TableSample {
	sample := &TableSample{Place: p.tok.place, Method: p.objectName().Name}
	p.expect("(")
	sample.Percent = p.expr()
	p.expect(")")
	if p.acceptPhrase("repeatable", "(") {
		sample.Seed = p.expr()
		p.expect(")")
	}
	return sample
}
