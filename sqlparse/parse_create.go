package sqlparse

// unsupportedObjects are the other kinds of object that PostgreSQL creates,
// alters or drops.
var unsupportedObjects = []string{
	"access method", "aggregate", "cast", "collation", "constraint trigger", "conversion", "database",
	"default conversion", "default privileges", "domain", "event trigger", "extension",
	"foreign data wrapper", "foreign table", "function", "group", "language", "large object", "operator",
	"owned", "policy", "procedural language", "procedure", "publication", "recursive view", "role", "routine",
	"rule", "sequence", "server", "statistics", "subscription", "system", "tablespace", "text search",
	"transform", "trigger", "trusted", "unlogged", "user",
}

func (p *parser) create(place Place) Statement {
	if p.accept("type") {
		return p.createEnum(place)
	}
	orReplace := p.acceptPhrase("or", "replace")
	temporary := p.acceptAny("local", "global") != "" || p.atAny("temporary", "temp")
	if temporary {
		p.expectAny("temporary", "temp")
	}
	p.refuse("CREATE", unsupportedObjects...)
	kindPlace := p.tok.place
	unique := p.accept("unique")
	kind := p.objectKind()
	isDynamic := kind == DynamicTableObject || kind == MaterializedViewObject
	switch {
	case unique && kind != IndexObject:
		failSyntax(kindPlace, "UNIQUE does not apply to CREATE %s", kind)
	case orReplace && kind != ViewObject && !isDynamic:
		failSyntax(kindPlace, "OR REPLACE does not apply to CREATE %s", kind)
	case temporary && kind != ViewObject && kind != TableObject:
		failSyntax(kindPlace, "TEMPORARY does not apply to CREATE %s", kind)
	}
	switch kind {
	case TableObject:
		return p.createTable(&CreateTable{Place: place, Temporary: temporary})
	case ViewObject:
		return p.createView(&CreateView{Place: place, OrReplace: orReplace, Temporary: temporary})
	case IndexObject:
		return p.createIndex(&CreateIndex{Place: place, Unique: unique})
	case SchemaObject:
		return p.createSchema(&CreateSchema{Place: place})
	}
	node := &CreateDynamicTable{Place: place, OrReplace: orReplace, Materialized: kind == MaterializedViewObject}
	return p.createDynamicTable(node)
}

func (p *parser) objectKind() ObjectKind {
	switch p.expectAny("table", "view", "dynamic", "materialized", "index", "schema") {
	case "table":
		return TableObject
	case "view":
		return ViewObject
	case "dynamic":
		p.expect("table")
		return DynamicTableObject
	case "materialized":
		p.expect("view")
		return MaterializedViewObject
	case "index":
		return IndexObject
	}
	return SchemaObject
}

func (p *parser) ifNotExists() bool {
	if !p.accept("if", "not") {
		return false
	}
	p.expect("exists")
	return true
}

func (p *parser) sourceQuery() SourceQuery {
	query, text := stored(p, p.query)
	return SourceQuery{Query: query, Text: text}
}

func (p *parser) createView(node *CreateView) *CreateView {
	node.Name, node.Columns = p.objectName(), p.optionalIdents()
	if p.at("with") {
		p.unsupported("CREATE VIEW with options")
	}
	p.expect("as")
	node.As = p.sourceQuery()
	p.refuse("", "with check option", "with local check option", "with cascaded check option")
	return node
}

func (p *parser) createDynamicTable(node *CreateDynamicTable) *CreateDynamicTable {
	node.IfNotExists = p.ifNotExists()
	node.Name, node.Columns = p.objectName(), p.optionalIdents()
	node.Options = p.storageClauses()
	p.expect("as")
	node.As = p.sourceQuery()
	if p.at("with", "no") {
		p.unsupported("WITH NO DATA in place of the option auto_refresh_enable = 'false'")
	}
	p.acceptPhrase("with", "data")
	return node
}

// storageClauses parses what stands between a table's columns and AS.
func (p *parser) storageClauses() []Option {
	p.refuse("CREATE TABLE ...", "inherits", "partition by", "using", "with oids")
	p.accept("without", "oids")
	options := p.withOptions()
	p.accept("on", "commit", "preserve", "rows")
	p.refuse("", "on commit drop", "on commit delete rows", "tablespace")
	return options
}

func (p *parser) createIndex(node *CreateIndex) *CreateIndex {
	p.refuse("CREATE INDEX", "concurrently")
	if node.IfNotExists = p.ifNotExists(); node.IfNotExists || !p.at("on") {
		node.Name = p.name()
	}
	p.expect("on")
	node.Table = p.tableName()
	if p.accept("using") && p.acceptAny("btree", "hash") == "" {
		p.unsupported("index method " + p.spelling(&p.tok))
	}
	node.Columns = parenthesized(p, p.indexColumn)
	p.indexClauses()
	if p.at("where") {
		p.unsupported("a partial index")
	}
	return node
}

func (p *parser) indexColumn() Ident {
	if p.at("(") || p.atFunctionName() {
		p.unsupported("an index on an expression")
	}
	column := p.ident()
	p.refuse("an index column with", "collate")
	if p.atName() && !p.at("nulls") {
		p.unsupported("an operator class")
	}
	p.acceptAny("asc", "desc")
	if p.accept("nulls") {
		p.expectAny("first", "last")
	}
	return column
}

// indexClauses parses what may follow the columns of an index or a key.
func (p *parser) indexClauses() {
	p.accept("nulls", "distinct")
	p.refuse("an index with", "include", "nulls not distinct", "tablespace", "using index")
	if p.at("with", "(") {
		p.unsupported("an index with storage parameters")
	}
}

func (p *parser) createSchema(node *CreateSchema) *CreateSchema {
	node.IfNotExists = p.ifNotExists()
	if !p.at("authorization") {
		node.Name = p.name()
	}
	if p.accept("collate") {
		node.Collation = p.collation()
	}
	p.refuse("CREATE SCHEMA ...", "authorization", "create", "grant")
	return node
}
