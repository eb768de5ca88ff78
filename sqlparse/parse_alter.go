package sqlparse

import "github.com/deltaloom/deltaloom/internal/sqlerr"

var unsupportedAlterActions = []string{
	"attach partition", "cluster on", "depends on", "detach partition", "disable", "enable", "force",
	"inherit", "no", "not of", "of", "owner to", "replica identity", "validate constraint",
	"alter constraint", "set access method", "set logged", "set tablespace", "set unlogged", "set without",
}

func (p *parser) drop(place Place) Statement {
	p.refuse("DROP", unsupportedObjects...)
	node := &Drop{Place: place, Kind: TypeObject}
	if !p.accept("type") {
		node.Kind = p.objectKind()
	}
	p.refuse("DROP "+string(node.Kind), "concurrently")
	node.IfExists = p.accept("if", "exists")
	node.Names = list(p, func() ObjectName { return p.nameOf(node.Kind) })
	node.Cascade = p.cascade()
	return node
}

func (p *parser) nameOf(kind ObjectKind) ObjectName {
	if kind == SchemaObject {
		name := p.ident()
		return ObjectName{Place: name.Place, Name: name.Name}
	}
	return p.objectName()
}

func (p *parser) cascade() bool { return p.acceptAny("cascade", "restrict") == "cascade" }

func (p *parser) alter(place Place) Statement {
	if p.accept("type") {
		return p.alterType(place)
	}
	p.refuse("ALTER", unsupportedObjects...)
	node := &Alter{Place: place, Kind: p.objectKind()}
	p.refuse("ALTER "+string(node.Kind), "all in tablespace")
	if node.IfExists = p.accept("if", "exists"); node.Kind == TableObject {
		node.Name = p.tableName()
	} else {
		node.Name = p.nameOf(node.Kind)
	}
	action := AlterAction{Place: p.tok.place}
	switch {
	case p.accept("rename"):
		p.rename(&action)
	case p.accept("set", "schema"):
		action.Kind, action.NewName = SetSchema, p.ident()
	case p.accept("as"):
		query := p.sourceQuery()
		action.Kind, action.As = ReplaceQuery, &query
	default:
		node.Actions = list(p, p.alterAction)
		return node
	}
	node.Actions = []AlterAction{action}
	return node
}

func (p *parser) rename(action *AlterAction) {
	p.refuse("RENAME", "constraint")
	action.Kind = RenameTo
	if !p.at("to") {
		p.accept("column")
		action.Kind, action.Name = RenameColumn, p.ident()
	}
	p.expect("to")
	action.NewName = p.ident()
}

func (p *parser) alterAction() AlterAction {
	action := AlterAction{Place: p.tok.place}
	p.refuse("ALTER ...", unsupportedAlterActions...)
	switch p.expectAny("add", "drop", "alter", "set", "reset") {
	case "add":
		p.add(&action)
	case "drop":
		if action.Kind = DropColumn; p.acceptAny("constraint", "column") == "constraint" {
			action.Kind = DropConstraint
		}
		action.IfExists = p.accept("if", "exists")
		action.Name, action.Cascade = p.ident(), p.cascade()
	case "alter":
		p.alterColumn(&action)
	case "set":
		action.Kind, action.Options = SetOptions, p.namedOptions()
	case "reset":
		action.Kind, action.Options = ResetOptions, parenthesized(p, func() Option {
			place := p.tok.place
			return Option{Place: place, Name: p.dottedName()}
		})
	}
	return action
}

func (p *parser) add(action *AlterAction) {
	if p.atTableConstraint() {
		action.Kind, action.Constraints = AddConstraint, []Constraint{p.tableConstraint()}
		return
	}
	p.accept("column")
	action.Kind, action.IfNotExists = AddColumn, p.ifNotExists()
	action.Column, action.Constraints = p.columnDef()
}

func (p *parser) alterColumn(action *AlterAction) {
	p.accept("column")
	action.Name = p.ident()
	p.refuse("ALTER COLUMN ...", "type", "set data type", "set statistics", "set storage", "set compression",
		"set generated", "set increment", "set start", "add generated", "drop identity", "drop expression",
		"restart", "reset", "options")
	if p.at("set", "(") {
		fail(action.Place, sqlerr.Unsupported("ALTER COLUMN with options"))
	}
	set := p.expectAny("set", "drop") == "set"
	switch isDefault := p.expectAny("default", "not") == "default"; {
	case isDefault && set:
		action.Kind, action.Default = SetDefault, p.sourceExpr(p.expr)
	case isDefault:
		action.Kind = DropDefault
	case set:
		p.expect("null")
		action.Kind = SetNotNull
	default:
		p.expect("null")
		action.Kind = DropNotNull
	}
}
