package sqltype

// missingType is one of PostgreSQL's types that is not implemented, and so is refused by name.
type missingType struct {
	// substitute is the type to use in its place, and now is as in a Definition.
	substitute, now string
}

var missing = map[string]missingType{
	"bit":     {substitute: "bytea"},
	"char":    {substitute: "varchar"},
	"macaddr": {substitute: "text"},
	"money":   {substitute: "numeric"},
	"name":    {substitute: "text"},
	"oid":     {substitute: "bigint"},
	"timetz":  {substitute: "timestamptz", now: "current_time"},
	"varbit":  {substitute: "bytea"},
	"xml":     {substitute: "text"},
}
