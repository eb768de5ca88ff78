package planner

import "github.com/deltaloom/deltaloom/planner/internal/schema"

// The descriptions that the engine gives of what it stores.
type (
	// Catalog finds relations by name.
	Catalog = schema.Catalog
	// Relation is anything that FROM can name.
	Relation = schema.Relation
	// Kind is the kind of a relation.
	Kind = schema.Kind
	// Column is one column of a relation.
	Column = schema.Column
	// Identity says whether a column takes its values from a sequence.
	Identity = schema.Identity
	// Key is a set of columns on which no two rows agree.
	Key = schema.Key
)

// The kinds of relation.
const (
	Table        = schema.Table
	DynamicTable = schema.DynamicTable
	View         = schema.View
	SystemTable  = schema.SystemTable
)

// The kinds of identity.
const (
	NoIdentity        = schema.NoIdentity
	IdentityByDefault = schema.IdentityByDefault
	IdentityAlways    = schema.IdentityAlways
	AutoIncrement     = schema.AutoIncrement
)
