package pgcatalog

import (
	"maps"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (v *View) typeOID(name sqlparse.TypeName) int64 {
	if domain := v.resolver().LookupMacro(sqlparse.DomainObject, name.Name); domain != nil {
		return domain.OID()
	}
	t, _ := v.resolver().TypeOf(name) // what is not found is unknown
	return int64(sqltype.OID(t))
}

// domains has the rows of pg_type for them.
func (v *View) domains() (rows []row) {
	for _, macro := range v.Catalog.Macros() {
		domain := macro.Parse()
		if domain == nil || macro.Kind != sqlparse.DomainObject {
			continue
		}
		base, _ := v.resolver().TypeOf(domain.Type) // what is not found is unknown
		r := typeOf(base).row()
		maps.Copy(r, row{
			"oid": macro.OID(), "typname": macro.Name, "typnamespace": v.objects().schemaOIDs[macro.Schema], "typtype": "d",
			"typbasetype": v.typeOID(domain.Type), "typtypmod": sqltype.Typmod(base), "typnotnull": domain.NotNull, "typarray": 0, "typelem": 0,
		})
		rows = append(rows, r)
	}
	return rows
}

func (v *View) sqlFunctions() (rows []row) {
	const sqlLanguageOID = 14
	for _, macro := range v.Catalog.Macros() {
		function := macro.Parse()
		if function == nil || macro.Kind != sqlparse.FunctionObject {
			continue
		}
		if function.Columns != nil {
			function.Type.Name = "record"
		}
		rows = append(rows, row{
			"oid": macro.OID(), "proname": macro.Name, "pronamespace": v.objects().schemaOIDs[macro.Schema], "proowner": roleOID,
			"prolang": sqlLanguageOID, "prokind": "f", "proisstrict": function.Strict, "proretset": function.IsSet,
			"pronargs": len(function.Params), "prorettype": v.typeOID(function.Type), "prosrc": macro.Text,
			"prosupport": "-", "provolatile": "v", "proparallel": "u",
		})
	}
	return rows
}
