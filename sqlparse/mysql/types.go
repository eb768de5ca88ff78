package mysql

import (
	"fmt"
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// integerBits has the width of each integer type. BOOLEAN is one of them.
var integerBits = map[string]int{
	"bool": 8, "boolean": 8, "tinyint": 8, "int1": 8, "smallint": 16, "int2": 16, "year": 16, "mediumint": 24,
	"int3": 24, "int": 32, "integer": 32, "int4": 32, "bigint": 64, "int8": 64,
}

// plainTypes take no length along.
var plainTypes = map[string]string{
	"double": "float8", "double precision": "float8", "real": "float8", "float8": "float8", "float4": "float4",
	"tinytext": "text", "text": "text", "mediumtext": "text", "longtext": "text",
	"binary": "bytea", "varbinary": "bytea", "tinyblob": "bytea", "blob": "bytea", "mediumblob": "bytea",
	"longblob": "bytea", "date": "date", "time": "interval", "json": "jsonb",
}

// columnType returns the type of a column, and the end of a condition that
// keeps its values within MySQL's, if the type alone does not.
func columnType(column vt.ColumnType) (typeName, limit string) {
	name := strings.ToLower(column.Type)
	refuseIf(bool(column.Zerofill), "ZEROFILL")
	if bits, ok := integerBits[name]; ok {
		return integerType(bits, bool(column.Unsigned))
	}
	if name == "enum" {
		return "text", "IN (" + commas(column.EnumValues, sqlparse.QuoteString) + ")"
	}
	return sizedType(name, column.Length, column.Scale), when(bool(column.Unsigned), ">= 0")
}

func integerType(bits int, unsigned bool) (typeName, limit string) {
	switch {
	case bits == 64:
		return "int8", when(unsigned, ">= 0")
	case unsigned:
		limit = fmt.Sprintf("BETWEEN 0 AND %d", int64(1)<<bits-1)
		bits++
	case bits%16 != 0:
		limit = fmt.Sprintf("BETWEEN %d AND %d", -1<<(bits-1), 1<<(bits-1)-1)
	}
	switch {
	case bits <= 16:
		return "int2", limit
	case bits <= 32:
		return "int4", limit
	}
	return "int8", limit
}

func sizedType(name string, length, scale *vt.SQLVal) string {
	size := func(value *vt.SQLVal, otherwise string) string {
		if value == nil {
			return otherwise
		}
		return string(value.Val)
	}
	switch name {
	case "decimal", "dec", "numeric", "fixed":
		return "numeric(" + size(length, "10") + ", " + size(scale, "0") + ")"
	case "char", "character", "nchar", "varchar", "character varying", "nvarchar":
		return "varchar(" + size(length, "1") + ")" // MySQL reads a CHAR without its padding
	case "datetime":
		return "timestamp(" + size(length, "0") + ")"
	case "timestamp":
		return "timestamptz(" + size(length, "0") + ")"
	}
	refuseIf(scale != nil, strings.ToUpper(name)+" with a scale")
	if name == "float" {
		return "float(" + size(length, "24") + ")"
	}
	plain, ok := plainTypes[name]
	refuseIf(!ok, "the type "+strings.ToUpper(name))
	return plain
}

func (l *lowering) cast(e *vt.ConvertExpr) string {
	return l.value(e.Expr) + "::" + strings.Join(castTargets(e.Type), "::")
}

// tryCast lowers the arguments of the marker that stands for TRY_CAST.
func (l *lowering) tryCast(args []vt.Expr) string {
	var cast *vt.ConvertExpr
	if len(args) == 1 {
		cast, _ = args[0].(*vt.ConvertExpr)
	}
	refuseIf(cast == nil, "TRY_CAST without a type")
	value := l.value(cast.Expr)
	for _, target := range castTargets(cast.Type) {
		value = "try_cast(" + value + " AS " + target + ")"
	}
	return value
}

// castTargets lists the types that a cast goes through.
func castTargets(to *vt.ConvertType) []string {
	switch name := strings.ToLower(to.Type); name {
	case "signed", "unsigned":
		return []string{"int8"}
	case "char", "nchar":
		if to.Length == nil {
			return []string{"text"}
		}
		return []string{sizedType(name, to.Length, nil), "text"}
	case "binary", "year":
		return []string{refuse("CAST to %s", strings.ToUpper(name))}
	default:
		return []string{sizedType(name, to.Length, to.Scale)}
	}
}
