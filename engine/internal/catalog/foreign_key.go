package catalog

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// ForeignKey is one that a dump has declared while their checks were off. Nothing enforces it.
// It is kept so that a statement which would need it is refused, and gives no other result than in MySQL.
type ForeignKey struct {
	Name  string
	Slots []int
	// The parent goes by names, as it may be created later. Schema is empty for that of the key's own table.
	Schema, Table string
	Columns       []string
	// Actions is the text of ON DELETE and ON UPDATE.
	Actions string
}

// Referrer is a foreign key with the table that has it.
type Referrer struct {
	ForeignKey
	Child *Entry
}

// ForeignKeyNamed returns where a key is in ForeignKeys, or -1.
func (e *Entry) ForeignKeyNamed(name string) int {
	return slices.IndexFunc(e.ForeignKeys, func(key ForeignKey) bool { return key.Name == name })
}

// Referrers lists the foreign keys whose parent is a table.
func (c *Catalog) Referrers(parent *Entry) (referrers []Referrer) {
	if c.foreignKeys == 0 {
		return nil
	}
	for _, child := range c.named {
		for _, key := range child.ForeignKeys {
			if key.Table == parent.Name && cmp.Or(key.Schema, child.Schema) == parent.Schema {
				referrers = append(referrers, Referrer{key, child})
			}
		}
	}
	return referrers
}

// Refusal is the error for an action that would need the key.
func (r Referrer) Refusal(action string) *sqlerr.Error {
	err := sqlerr.Unsupported("%s under the FOREIGN KEY %q of %s", action, r.Name, r.Child)
	return sqlerr.WithHint(err, "drop that constraint, or SET foreign_key_checks = 0 to write without checks or cascades")
}
