package sqlparse

func (p *parser) createSequence(node *CreateSequence) *CreateSequence {
	node.IfNotExists = p.ifNotExists()
	node.Name = p.objectName()
	for !p.atStatementEnd() {
		p.sequenceOption(&node.SequenceOptions)
	}
	return node
}

// identity parses what follows GENERATED.
func (p *parser) identity() *Identity {
	identity := &Identity{Always: p.generatesAlways()}
	p.expect("as", "identity")
	if !p.accept("(") {
		return identity
	}
	for !p.accept(")") {
		switch {
		case p.accept("auto_increment"): // how a dump spells MySQL's flavour
			identity.AutoIncrement = true
		case p.accept("serial"): // and a serial column
			identity.Serial = true
		case p.accept("sequence", "name"):
			identity.Name = p.objectName().Name
		default:
			p.refuse("an identity column with", "owned by", "as")
			p.sequenceOption(&identity.SequenceOptions)
		}
	}
	return identity
}

func (p *parser) generatesAlways() bool {
	if p.accept("always") {
		return true
	}
	p.expect("by", "default")
	return false
}

func (p *parser) sequenceOption(options *SequenceOptions) {
	switch p.expectAny("as", "start", "increment", "minvalue", "maxvalue", "cycle", "no", "cache", "restart", "owned") {
	case "as":
		options.Type = new(p.typeName())
	case "start":
		p.accept("with")
		options.Start = new(p.integer(64))
	case "increment":
		p.accept("by")
		options.Increment = new(p.integer(64))
	case "minvalue":
		options.Min = new(p.integer(64))
	case "maxvalue":
		options.Max = new(p.integer(64))
	case "cycle":
		options.Cycle = new(true)
	case "no":
		switch p.expectAny("minvalue", "maxvalue", "cycle") {
		case "minvalue":
			options.NoMin = true
		case "maxvalue":
			options.NoMax = true
		default:
			options.Cycle = new(false)
		}
	case "cache": // it only permits gaps
		p.integer(64)
	case "restart":
		options.Restart = true
		if p.accept("with") || p.tok.kind == tokenInteger || p.at("-") {
			options.RestartWith = new(p.integer(64))
		}
	case "owned":
		p.expect("by")
		options.OwnedBy = &ColumnName{}
		if !p.accept("none") {
			*options.OwnedBy = p.columnName()
		}
	}
}

// columnName parses a column with its table, which may have a schema and that a database.
func (p *parser) columnName() ColumnName {
	name := ColumnName{Table: ObjectName{Place: p.tok.place, Name: p.name()}}
	p.expect(".")
	name.Column = Ident{Place: p.tok.place, Name: p.label()}
	for p.accept(".") {
		if name.Table.Schema != "" {
			requireOwnDatabase(name.Table.Place, name.Table.Schema)
		}
		name.Table.Schema, name.Table.Name = name.Table.Name, name.Column.Name
		name.Column = Ident{Place: p.tok.place, Name: p.label()}
	}
	return name
}

// alterIdentity parses the options in ALTER COLUMN, each of which but RESTART comes after SET.
func (p *parser) alterIdentity(action *AlterAction) {
	action.Kind, action.Identity = SetSequence, &Identity{}
	for p.at("restart") || p.accept("set") {
		if p.accept("generated") {
			action.Kind, action.Identity.Always = SetGenerated, p.generatesAlways()
			continue
		}
		p.refuse("an identity column with", "owned by", "as")
		p.sequenceOption(&action.Identity.SequenceOptions)
	}
}
