package sqlparse

func (p *parser) createEnum(place Place) Statement {
	node := &CreateEnum{Place: place, Name: p.objectName()}
	if !p.accept("as", "enum") {
		p.unsupported("CREATE TYPE, other than AS ENUM,")
	}
	if !p.accept("(", ")") {
		node.Labels = parenthesized(p, p.enumLabel)
	}
	return node
}

func (p *parser) enumLabel() Ident {
	place := p.tok.place
	return Ident{Place: place, Name: p.stringLiteral()}
}

func (p *parser) alterType(place Place) Statement {
	name := p.objectName()
	p.refuse("ALTER TYPE ...",
		"add attribute", "drop attribute", "alter attribute", "rename attribute", "drop value")
	action := AlterAction{Place: p.tok.place}
	switch p.expectAny("add", "rename", "set") {
	case "add":
		p.addValue(&action)
	case "set":
		p.expect("schema")
		action.Kind, action.NewName = SetSchema, p.ident()
	default:
		if p.expectAny("to", "value") == "to" {
			action.Kind, action.NewName = RenameTo, p.ident()
			break
		}
		action.Kind, action.Name = RenameValue, p.enumLabel()
		p.expect("to")
		action.NewName = p.enumLabel()
	}
	return &Alter{Place: place, Kind: TypeObject, Name: name, Actions: []AlterAction{action}}
}

func (p *parser) addValue(action *AlterAction) {
	p.expect("value")
	action.Kind, action.IfNotExists = AddValue, p.ifNotExists()
	action.NewName = p.enumLabel()
	switch p.acceptAny("before", "after") {
	case "before":
		action.Kind, action.Name = AddValueBefore, p.enumLabel()
	case "after":
		action.Kind, action.Name = AddValueAfter, p.enumLabel()
	}
}
