package sqlparse

// objectsWithoutComments exist here at most in name, so that there is nowhere to keep a comment.
var objectsWithoutComments = []string{"aggregate", "database", "domain", "extension", "function", "procedure", "routine"}

func (p *parser) comment(place Place) Statement {
	p.expect("on")
	if kind := p.acceptAny(objectsWithoutComments...); kind != "" {
		p.skipStatement()
		return &Inert{Place: place, Command: "COMMENT", Notice: "a comment on this " + kind + " is not kept"}
	}
	p.refuse("COMMENT ON", unsupportedObjects...)
	node := &Comment{Place: place}
	switch p.acceptAny("column", "constraint", "type") {
	case "column":
		name := p.columnName()
		node.Kind, node.Name, node.Part = ColumnObject, name.Table, name.Column
	case "constraint":
		node.Kind, node.Part = ConstraintObject, p.ident()
		p.expect("on")
		node.Name = p.objectName()
	case "type":
		node.Kind, node.Name = TypeObject, p.objectName()
	default:
		node.Kind = p.objectKind()
		node.Name = p.nameOf(node.Kind)
	}
	p.expect("is")
	if !p.accept("null") {
		node.Text = p.stringLiteral()
	}
	return node
}
