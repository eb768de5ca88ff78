package sqlparse

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var serialTypes = map[string]string{
	"smallserial": "int2", "serial2": "int2",
	"serial": "int4", "serial4": "int4",
	"bigserial": "int8", "serial8": "int8",
}

func (p *parser) createTable(node *CreateTable) *CreateTable {
	node.IfNotExists = p.ifNotExists()
	node.Name = p.objectName()
	p.refuse("CREATE TABLE ...", "of", "partition of")
	if p.at("(") && (p.peek(1).key() == ")" || p.peek(2).key() != "," && p.peek(2).key() != ")") {
		p.tableElements(node)
		node.Options = p.storageClauses()
		return node
	}
	node.ColumnNames = p.optionalIdents()
	node.Options = p.storageClauses()
	p.expect("as")
	p.refuse("CREATE TABLE AS", "execute")
	node.As = p.query()
	if p.accept("with") {
		node.NoData = p.accept("no")
		p.expect("data")
	}
	return node
}

func (p *parser) tableElements(node *CreateTable) {
	p.expect("(")
	for more := !p.at(")"); more; more = p.accept(",") {
		p.refuse("CREATE TABLE ...", "like")
		if p.atTableConstraint() {
			node.Constraints = append(node.Constraints, p.tableConstraint())
			continue
		}
		column, constraints := p.columnDef()
		node.Columns = append(node.Columns, *column)
		node.Constraints = append(node.Constraints, constraints...)
	}
	p.expect(")")
}

func (p *parser) atTableConstraint() bool {
	return p.atAny("constraint", "primary", "unique", "check", "foreign") ||
		p.at("exclude", "(") || p.at("exclude", "using")
}

func (p *parser) tableConstraint() Constraint {
	constraint := Constraint{Place: p.tok.place}
	if p.accept("constraint") {
		constraint.Name = p.name()
	}
	p.refuse("", "exclude")
	if p.accept("foreign", "key") {
		constraint.Kind, constraint.Columns = ForeignKey, parenthesized(p, p.ident)
		constraint.Parent = p.parent()
		return constraint
	}
	if p.constraintKind(&constraint); constraint.Kind != Check {
		constraint.Columns = parenthesized(p, p.ident)
		p.indexClauses()
	}
	p.constraintAttributes()
	return constraint
}

// parent parses as much of REFERENCES as MySQL's dumps have.
func (p *parser) parent() *Parent {
	p.expect("references")
	parent := &Parent{Table: p.objectName(), Columns: p.optionalIdents()}
	for p.accept("on") {
		words := []string{"", "on", p.expectAny("delete", "update"), p.expectAny("cascade", "restrict", "set", "no")}
		if last := words[len(words)-1]; last == "set" || last == "no" {
			words = append(words, p.expectAny("null", "default", "action"))
		}
		parent.Actions += strings.ToUpper(strings.Join(words, " "))
	}
	if len(parent.Columns) == 0 {
		p.unsupported("FOREIGN KEY")
	}
	p.refuse("FOREIGN KEY ...", "match", "deferrable", "initially", "not")
	return parent
}

// constraintKind parses PRIMARY KEY, UNIQUE or CHECK (condition).
func (p *parser) constraintKind(constraint *Constraint) {
	switch p.expectAny("primary", "unique", "check") {
	case "primary":
		p.expect("key")
		p.indexClauses()
	case "unique":
		constraint.Kind = Unique
		p.indexClauses()
	default:
		p.expect("(")
		constraint.Kind, constraint.Check = Check, p.sourceExpr(p.expr)
		p.expect(")")
	}
}

// constraintAttributes accepts the attributes that state the default.
func (p *parser) constraintAttributes() {
	for more := true; more; more = p.accept("not", "deferrable") || p.accept("initially", "immediate") {
		p.refuse("a constraint that is", "deferrable", "initially deferred", "not valid", "no inherit")
	}
}

func (p *parser) sourceExpr(rule func() Expr) *SourceExpr {
	expr, text := stored(p, rule)
	return &SourceExpr{Expr: expr, Text: text}
}

// columnBuilder is a column whose clauses are being parsed.
type columnBuilder struct {
	ColumnDef
	constraints []Constraint
	nullable    bool // NULL was written
}

func (p *parser) columnDef() (*ColumnDef, []Constraint) {
	name := p.ident()
	column := &columnBuilder{ColumnDef: ColumnDef{Place: name.Place, Name: name.Name, Type: p.typeName()}}
	if p.atIntervalUnit(column.Type) {
		p.unsupported("a column of type INTERVAL with a unit")
	}
	p.refuse("a column with", "compression", "options")
	if integer, ok := serialTypes[column.Type.Name]; ok {
		if column.Type.Array {
			fail(column.Type.Place, sqlerr.Unsupported("an array of serial"))
		}
		column.Type.Name, column.NotNull = integer, true
		column.Identity = &Identity{Start: 1, Increment: 1}
	}
	for p.atAny("not", "null", "default", "primary", "unique", "check", "constraint", "generated", "collate", "references") || p.at("on", "update") {
		p.columnClause(column)
	}
	if column.NotNull && column.nullable {
		failSyntax(column.Place, "conflicting NULL/NOT NULL declarations for column %q", column.Name)
	}
	return &column.ColumnDef, column.constraints
}

func (p *parser) columnClause(column *columnBuilder) {
	constraint := Constraint{Place: p.tok.place}
	if p.accept("constraint") {
		constraint.Name = p.name()
	}
	if p.atAny("default", "generated") && (column.Default != nil || column.Identity != nil) {
		failSyntax(p.tok.place, "multiple default values specified for column %q", column.Name)
	}
	switch {
	case p.at("references"):
		p.unsupported("FOREIGN KEY (REFERENCES)")
	case p.acceptPhrase("not", "null"):
		column.NotNull = true
	case p.accept("null"):
		column.nullable = true
	case p.accept("default"):
		column.Default = p.sourceExpr(p.restrictedExpr)
	case column.OnUpdate == nil && p.accept("on", "update"):
		column.OnUpdate = p.sourceExpr(p.restrictedExpr)
	case p.accept("generated"):
		column.Identity, column.NotNull = p.identity(), true
	case p.accept("collate"):
		column.Collation = p.collation()
	default:
		p.constraintKind(&constraint)
		p.constraintAttributes()
		constraint.Columns = []Ident{{Place: column.Place, Name: column.Name}}
		column.constraints = append(column.constraints, constraint)
	}
}

func (p *parser) identity() *Identity {
	identity := &Identity{Start: 1, Increment: 1, Always: p.expectAny("always", "by") == "always"}
	if !identity.Always {
		p.expect("default")
	}
	p.expect("as")
	if p.at("(") {
		p.unsupported("a generated column")
	}
	p.expect("identity")
	if p.accept("(") {
		p.sequenceOptions(identity)
	}
	return identity
}

func (p *parser) sequenceOptions(identity *Identity) {
	started := false
	for !p.accept(")") {
		p.refuse("an identity column with", "minvalue", "maxvalue", "cycle", "sequence name", "owned by", "restart", "as")
		switch p.expectAny("start", "increment", "no", "cache", "auto_increment") {
		case "auto_increment": // how a dump spells MySQL's flavour
			identity.AutoIncrement = true
		case "start":
			p.accept("with")
			identity.Start, started = p.integer(64), true
		case "increment":
			p.accept("by")
			if identity.Increment = p.integer(64); identity.Increment == 0 {
				fail(p.previous.place, sqlerr.New(sqlerr.InvalidParameterValue, "INCREMENT must not be zero"))
			}
		case "no":
			p.expectAny("minvalue", "maxvalue", "cycle")
		case "cache": // it only permits gaps
			p.integer(64)
		}
	}
	if !started && identity.Increment < 0 {
		identity.Start = -1
	}
}
