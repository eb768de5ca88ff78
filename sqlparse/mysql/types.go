package mysql

import (
	"cmp"
	"fmt"
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// integerBits has the width of each integer type. BOOLEAN is one of them.
var integerBits = map[string]int{
	"bool": 8, "boolean": 8, "tinyint": 8, "int1": 8, "smallint": 16, "int2": 16, "mediumint": 24,
	"int3": 24, "int": 32, "integer": 32, "int4": 32, "bigint": 64, "int8": 64,
}

// plainTypes take no length along.
var plainTypes = map[string]string{
	"double": "float8", "double precision": "float8", "real": "float8", "float8": "float8", "float4": "float4",
	"tinytext": "text", "text": "text", "mediumtext": "text", "longtext": "text", "year": "mysql.year(4)",
	"varbinary": "bytea", "tinyblob": "bytea", "blob": "bytea", "mediumblob": "bytea", "longblob": "bytea",
	"date": "date", "json": "jsonb",
}

// limits keep a column, which stands as #, within the values that MySQL's type has.
var limits = map[string]string{
	"tinytext": "octet_length(#) <= 255", "text": "octet_length(#) <= 65535", "mediumtext": "octet_length(#) <= 16777215",
	"tinyblob": "octet_length(#) <= 255", "blob": "octet_length(#) <= 65535", "mediumblob": "octet_length(#) <= 16777215",
	"year":      "# = 0 OR # BETWEEN 1901 AND 2155",
	"time":      "# > '-839:00:00' AND # < '839:00:00'",
	"timestamp": "# >= '1970-01-01 00:00:00+00' AND # < '2038-01-19 03:14:08+00'",
}

// columnType returns the type of a column, and a condition on # if the type alone takes more than MySQL's.
func columnType(column vt.ColumnType) (typeName, limit string) {
	name := strings.ToLower(column.Type)
	refuseIf(bool(column.Zerofill), "ZEROFILL")
	if bits, ok := integerBits[name]; ok {
		return integerType(bits, bool(column.Unsigned))
	}
	switch {
	case name == "enum" || name == "set":
		return "mysql." + name + "(" + commas(column.EnumValues, label) + ")", ""
	case name == "binary":
		limit = "octet_length(#) = " + size(column.Length, "1")
	case name == "varbinary":
		limit = "octet_length(#) <= " + size(column.Length, "1")
	case name == "year":
		refuseIf(size(column.Length, "4") != "4", "YEAR with other than four digits")
		limit = limits[name]
	case bool(column.Unsigned):
		limit = "# >= 0"
	case column.Length == nil || name == "time" || name == "timestamp":
		limit = limits[name]
	}
	return sizedType(name, column.Length, column.Scale), limit
}

func label(text string) string { return sqlparse.QuoteString(strings.TrimRight(text, " ")) }

func integerType(bits int, unsigned bool) (typeName, limit string) {
	switch {
	case bits == 64:
		return "int8", when(unsigned, "# >= 0")
	case unsigned:
		limit = fmt.Sprintf("# BETWEEN 0 AND %d", int64(1)<<bits-1)
		bits++
	case bits%16 != 0:
		limit = fmt.Sprintf("# BETWEEN %d AND %d", -1<<(bits-1), 1<<(bits-1)-1)
	}
	switch {
	case bits <= 16:
		return "int2", limit
	case bits <= 32:
		return "int4", limit
	}
	return "int8", limit
}

func size(value *vt.SQLVal, otherwise string) string {
	if value == nil {
		return otherwise
	}
	return string(value.Val)
}

func sizedType(name string, length, scale *vt.SQLVal) string {
	switch name {
	case "decimal", "dec", "numeric", "fixed":
		return "numeric(" + size(length, "10") + ", " + size(scale, "0") + ")"
	case "char", "character", "nchar":
		return "mysql.char(" + size(length, "1") + ")"
	case "varchar", "character varying", "nvarchar":
		return "varchar(" + size(length, "1") + ")"
	case "binary":
		return "mysql.binary(" + size(length, "1") + ")"
	case "time":
		return "mysql.time(" + size(length, "0") + ")"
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

func hasCollation(typeName string) bool {
	name, _, _ := strings.Cut(typeName, "(")
	return name == "text" || name == "varchar" || name == "mysql.char" || name == "mysql.enum" || name == "mysql.set"
}

// defaultCollations has that of each character set.
var defaultCollations = map[string]string{
	"utf8mb4": "utf8mb4_general_ci", "utf8mb3": "utf8mb3_general_ci", "utf8": "utf8mb3_general_ci",
	"ascii": "ascii_general_ci", "latin1": "latin1_swedish_ci",
}

// collationOf returns what a definition's CHARACTER SET and COLLATE come to, which is "" if it has neither.
func collationOf(charset, collation string) string {
	if charset == "" || collation != "" {
		return strings.ToLower(collation)
	}
	collation = defaultCollations[strings.ToLower(charset)]
	if collation == "" {
		refuse("character set %q", charset)
	}
	return collation
}

func columnCollation(column vt.ColumnType, tableCollation string) string {
	collation := cmp.Or(collationOf(column.Charset, column.Collate), tableCollation)
	if column.BinaryCollate {
		charset, _, _ := strings.Cut(cmp.Or(collation, "utf8mb4"), "_")
		return charset + "_bin"
	}
	return cmp.Or(collation, sqlparse.InheritedCollation)
}

func (l *lowering) cast(e *vt.ConvertExpr) string {
	value := l.value(e.Expr)
	if strings.EqualFold(e.Type.Type, "unsigned") {
		return call("unsigned", value)
	}
	return value + "::" + strings.Join(castTargets(e.Type), "::")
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
	if to.Charset != "" {
		requireUTF8(to.Charset)
	}
	switch name := strings.ToLower(to.Type); {
	case name == "signed", name == "unsigned":
		return []string{"int8"}
	case (name == "char" || name == "nchar") && to.Length == nil:
		return []string{"text"}
	case name == "char", name == "nchar":
		return []string{sizedType("varchar", to.Length, nil), "text"}
	case name == "binary" && to.Length == nil:
		return []string{"bytea"}
	case name == "binary", name == "year":
		return []string{refuse("CAST to %s%s", strings.ToUpper(name), when(name == "binary", " with a length"))}
	default:
		return []string{sizedType(name, to.Length, to.Scale)}
	}
}
