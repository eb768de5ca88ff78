package pgcatalog

import (
	"cmp"

	"github.com/deltaloom/deltaloom/engine/internal/admin/dump"
	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/sqlparse"
)

var actionLetters = map[sqlparse.Action]string{
	sqlparse.NoAction: "a", sqlparse.Restrict: "r", sqlparse.Cascade: "c", sqlparse.SetToNull: "n", sqlparse.SetToDefault: "d",
}

// parentKey returns the index that a foreign key refers to, or nil.
func (v *View) parentKey(r *catalog.Reference) *relation {
	if r.Parent == nil || r.Parent.KeyOn(r.ParentSlots) == nil {
		return nil
	}
	return v.objects().relationByName[[2]string{r.Parent.Schema, r.Parent.KeyOn(r.ParentSlots).Name}]
}

// referenceColumns returns the columns of pg_constraint that are about a foreign key.
func (v *View) referenceColumns(r *catalog.Reference) row {
	columns := row{
		"condeferrable": r.Deferrable, "condeferred": r.Deferred, "convalidated": !r.NotValid, "confmatchtype": "s",
		"confupdtype": actionLetters[r.OnUpdate], "confdeltype": actionLetters[r.OnDelete],
		"confkey": attnums(r.ParentSlots), "confdelsetcols": attnums(r.SetSlots),
	}
	if r.MatchFull {
		columns["confmatchtype"] = "f"
	}
	if r.Parent != nil {
		columns["confrelid"] = r.Parent.OID()
	}
	if key := v.parentKey(r); key != nil {
		columns["conindid"] = key.oid
	}
	return columns
}

func (v *View) referenceDefinition(r *catalog.Reference) string {
	parent := sqlparse.QuoteIdent(r.Schema) + "." + sqlparse.QuoteIdent(r.Table)
	if r.Parent != nil {
		parent = v.nameOfRelation(r.Parent.OID())
	}
	return dump.ForeignKey(r.Child, r.ForeignKey, parent)
}

func (v *View) referentialConstraints() []row {
	return collect(v.objects().constraints, func(c *constraint) row {
		r := c.reference
		if r == nil {
			return nil
		}
		described := row{
			"constraint_catalog": databaseName, "constraint_schema": c.entry.Schema, "constraint_name": c.name, "match_option": "NONE",
			"update_rule": cmp.Or(string(r.OnUpdate), "NO ACTION"), "delete_rule": cmp.Or(string(r.OnDelete), "NO ACTION"),
		}
		if r.MatchFull {
			described["match_option"] = "FULL"
		}
		if key := v.parentKey(r); key != nil && key.index.Constraint {
			described["unique_constraint_catalog"], described["unique_constraint_schema"] = databaseName, key.entry.Schema
			described["unique_constraint_name"] = key.name
		}
		return described
	})
}
