package pgcatalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/pgvalue"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// pgType has PostgreSQL's facts about a type that is not an array.
type pgType struct {
	oid, arrayOID int64
	name          string
	// kind is Unknown for a type that only casts can name.
	kind   vector.Kind
	length int
	// letters are its typcategory, typalign and typstorage.
	letters string
}

// stored describes a type that a column can have.
func stored(name string, kind vector.Kind, letters string) pgType {
	return pgType{int64(pgvalue.OID(kind.Type())), int64(pgvalue.OID(vector.ArrayOf(kind))), name, kind, int(pgvalue.Size(kind.Type())), letters}
}

var pgTypes = []pgType{
	stored("bool", vector.Bool, "Bcp"),
	stored("bytea", vector.Bytea, "Uix"),
	{charOID, 1002, "char", vector.Unknown, 1, "Zcp"},
	{19, 1003, "name", vector.Unknown, 64, "Scp"},
	stored("int8", vector.Int8, "Ndp"),
	stored("int2", vector.Int2, "Nsp"),
	stored("int4", vector.Int4, "Nip"),
	stored("text", vector.Text, "Six"),
	{26, 1028, "oid", vector.Unknown, 4, "Nip"},
	stored("float4", vector.Float4, "Nip"),
	stored("float8", vector.Float8, "Ndp"),
	stored("varchar", vector.Varchar, "Six"),
	stored("date", vector.Date, "Dip"),
	stored("timestamp", vector.Timestamp, "Ddp"),
	stored("timestamptz", vector.TimestampTZ, "Ddp"),
	stored("interval", vector.Interval, "Tdp"),
	stored("numeric", vector.Numeric, "Nim"),
	{2205, 2210, "regclass", vector.Unknown, 4, "Nip"},
	{2206, 2211, "regtype", vector.Unknown, 4, "Nip"},
	stored("uuid", vector.UUID, "Ucp"),
	stored("jsonb", vector.JSONB, "Uix"),
	{4089, 4090, "regnamespace", vector.Unknown, 4, "Nip"},
	{4096, 4097, "regrole", vector.Unknown, 4, "Nip"},
}

const (
	charOID             = 18
	defaultCollationOID = 100
	cCollationOID       = 950
)

// typeOrArray is a pgType or an array of it.
type typeOrArray struct {
	pgType
	isArray bool
}

func findType(matches func(pgType) bool, isArray bool) (t typeOrArray, found bool) {
	at := slices.IndexFunc(pgTypes, matches)
	if at < 0 {
		return t, false
	}
	return typeOrArray{pgTypes[at], isArray}, true
}

func typeOf(t vector.Type) typeOrArray {
	found, _ := findType(func(p pgType) bool { return p.kind != vector.Unknown && (p.kind == t.Kind || p.kind == t.Elem) }, t.Kind == vector.Array)
	return found
}

func typeWithOID(oid int64) (typeOrArray, bool) {
	t, found := findType(func(p pgType) bool { return p.oid == oid || p.arrayOID == oid }, false)
	t.isArray = t.arrayOID == oid
	return t, found
}

// typeNamed returns the oid of a type as SQL writes it.
func typeNamed(_ *View, text string) (int64, error) {
	parsed, err := sqlparse.ParseExpr("NULL::" + text)
	cast, isCast := parsed.(*sqlparse.Cast)
	if err == nil && isCast {
		_, isCast = cast.X.(*sqlparse.Literal)
	}
	if !isCast {
		return 0, sqlerr.New(sqlerr.SyntaxError, "invalid type name %q", text)
	}
	name, isArrayName := strings.CutPrefix(cast.Type.Name, "_")
	t, found := findType(func(p pgType) bool { return p.name == name }, cast.Type.Array || isArrayName)
	if !found {
		if _, err := expr.LookupType(name, nil); sqlerr.CodeOf(err) == sqlerr.FeatureNotSupported {
			return 0, err
		}
		return 0, sqlerr.New(sqlerr.UndefinedObject, "type %q does not exist", text)
	}
	return t.id(), nil
}

func (t typeOrArray) id() int64 {
	if t.isArray {
		return t.arrayOID
	}
	return t.oid
}

func (t typeOrArray) typname() string {
	if t.isArray {
		return "_" + t.name
	}
	return t.name
}

func (t typeOrArray) collation() int {
	switch {
	case t.kind.IsString():
		return defaultCollationOID
	case t.name == "name":
		return cCollationOID
	}
	return 0
}

// layout says how PostgreSQL would store the type, which drivers and psql take for granted.
func (t typeOrArray) layout() (length int, byValue bool, align, storage string) {
	align = t.letters[1:2]
	if !t.isArray {
		return t.length, t.length > 0 && t.length <= 8, align, t.letters[2:]
	}
	if align != "d" {
		align = "i"
	}
	return -1, false, align, "x"
}

// functionPrefix starts the names of the functions that read and write the type.
func (t typeOrArray) functionPrefix() string {
	switch {
	case t.isArray:
		return "array_"
	case t.kind >= vector.Date || t.kind == vector.Numeric:
		return t.name + "_"
	}
	return t.name
}

// format spells the type with packed modifiers.
func (t typeOrArray) format(typmod int64) string {
	name := t.kind.Type().String()
	switch size := typmod - pgvalue.ModifierHeader; {
	case t.name == "char":
		name = `"char"`
	case t.kind == vector.Unknown:
		name = t.name
	case t.kind == vector.Numeric && size >= 0:
		name += fmt.Sprintf("(%d,%d)", size>>16, (size&0x7ff^0x400)-0x400)
	case t.kind == vector.Varchar && size > 0:
		name += fmt.Sprintf("(%d)", size)
	case (t.kind == vector.Timestamp || t.kind == vector.TimestampTZ) && typmod >= 0:
		name = vector.Type{Kind: t.kind, Precision: int32(typmod) + 1}.String()
	}
	if t.isArray {
		name += "[]"
	}
	return name
}

func types(*View) (rows []row) {
	for _, p := range pgTypes {
		rows = append(rows, typeOrArray{p, false}.row(), typeOrArray{p, true}.row())
	}
	return rows
}

func (t typeOrArray) row() row {
	prefix := t.functionPrefix()
	r := row{
		"oid": t.id(), "typname": t.typname(), "typnamespace": postgresOID, "typowner": roleOID, "typtype": "b",
		"typisdefined": true, "typdelim": ",", "typtypmod": -1, "typcollation": t.collation(),
		"typinput": prefix + "in", "typoutput": prefix + "out", "typreceive": prefix + "recv", "typsend": prefix + "send",
		"typsubscript": "-", "typmodin": "-", "typmodout": "-", "typanalyze": "-",
	}
	r["typlen"], r["typbyval"], r["typalign"], r["typstorage"] = t.layout()
	if t.name == "name" {
		r["typelem"] = charOID
	}
	if t.isArray {
		r["typcategory"], r["typelem"] = "A", t.oid
	} else {
		r["typcategory"], r["typarray"] = t.letters[:1], t.arrayOID
		r["typispreferred"] = slices.Contains([]string{"bool", "text", "oid", "float8", "timestamptz", "interval"}, t.name)
	}
	return r
}

// operatorClass returns the one way in which an index orders a kind.
func operatorClass(kind vector.Kind) (oid int, name string) {
	const firstOID = 10000
	switch kind {
	case vector.Array:
		return firstOID, "array_ops"
	case vector.Varchar:
		kind = vector.Text
	}
	return firstOID + int(kind), typeOf(kind.Type()).name + "_ops"
}

func operatorClasses(*View) (rows []row) {
	const anyArrayOID = 2277
	for kind := vector.Bool; kind <= vector.Array; kind++ {
		oid, name := operatorClass(kind)
		r := row{"oid": oid, "opcname": name, "opcmethod": btreeOID, "opcnamespace": postgresOID, "opcowner": roleOID, "opcdefault": true}
		if r["opcintype"] = anyArrayOID; kind != vector.Array {
			r["opcintype"] = typeOf(kind.Type()).oid
		}
		if kind != vector.Varchar {
			rows = append(rows, r)
		}
	}
	return rows
}

// typeFunction returns the name under which pg_type lists a function. No others are in the catalog.
func typeFunction(text string) (string, error) {
	name := strings.TrimPrefix(strings.ToLower(text), "pg_catalog.")
	for _, r := range types(nil) {
		if slices.Contains([]any{r["typinput"], r["typoutput"], r["typreceive"], r["typsend"]}, any(name)) {
			return name, nil
		}
	}
	return "", sqlerr.Unsupported("a cast of %q, which does not read or write a type, to regproc", text)
}
