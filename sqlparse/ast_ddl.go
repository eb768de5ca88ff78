package sqlparse

// CreateTable is CREATE TABLE, with either Columns or As.
type CreateTable struct {
	Place
	Name        ObjectName
	Temporary   bool
	IfNotExists bool
	Columns     []ColumnDef
	// Constraints holds those written on a column too, in the order of the text.
	Constraints []Constraint
	Options     []Option

	As          *Query
	ColumnNames []Ident // CREATE TABLE t (a, b) AS
	NoData      bool    // WITH NO DATA
}

// ColumnDef defines a column. A serial column arrives as its integer type with
// NotNull and an Identity that is not Always.
type ColumnDef struct {
	Place
	Name      string
	Type      TypeName
	NotNull   bool        // written, or implied by Identity; not set by PRIMARY KEY
	Default   *SourceExpr // may be nil
	OnUpdate  *SourceExpr // may be nil
	Identity  *Identity   // may be nil
	Collation string      // may be empty
}

// InheritedCollation gives a column the collation of its table, or else of its schema, or else MySQL's default.
const InheritedCollation = "inherited"

// Identity is GENERATED ALWAYS|BY DEFAULT AS IDENTITY, with defaults filled in.
type Identity struct {
	Always           bool
	Start, Increment int64
	// AutoIncrement is MySQL's flavour: inserting NULL also generates a value,
	// and inserting a larger value moves the counter past it.
	AutoIncrement bool
}

// ConstraintKind is the kind of a Constraint.
type ConstraintKind uint8

// The kinds of constraint.
const (
	PrimaryKey ConstraintKind = iota
	Unique
	Check
	ForeignKey
)

// Constraint is a PRIMARY KEY, UNIQUE, CHECK or FOREIGN KEY constraint.
type Constraint struct {
	Place
	Name string // may be empty
	Kind ConstraintKind
	// Columns are the key, or for a CHECK written on a column, that column.
	Columns []Ident
	Check   *SourceExpr
	Parent  *Parent // for a ForeignKey
}

// Parent is what follows REFERENCES.
type Parent struct {
	Table   ObjectName
	Columns []Ident
	// Actions is the text of ON DELETE and ON UPDATE, each after a space.
	Actions string
}

// CreateView is CREATE VIEW.
type CreateView struct {
	Place
	Name      ObjectName
	OrReplace bool
	Temporary bool
	Columns   []Ident
	As        SourceQuery
}

// CreateDynamicTable is CREATE DYNAMIC TABLE or CREATE MATERIALIZED VIEW.
type CreateDynamicTable struct {
	Place
	Name         ObjectName
	Materialized bool // written as MATERIALIZED VIEW
	OrReplace    bool
	IfNotExists  bool
	Columns      []Ident
	Options      []Option
	As           SourceQuery
}

// CreateIndex is CREATE INDEX over plain columns. Sort directions and the
// methods btree and hash change no result, so they have no field.
type CreateIndex struct {
	Place
	Name        string // may be empty
	Table       ObjectName
	Unique      bool
	IfNotExists bool
	Columns     []Ident
}

// CreateSchema is CREATE SCHEMA.
type CreateSchema struct {
	Place
	Name        string
	IfNotExists bool
	Collation   string // may be empty
}

// CreateEnum is CREATE TYPE ... AS ENUM.
type CreateEnum struct {
	Place
	Name   ObjectName
	Labels []Ident
}

// ObjectKind is the kind of object that DROP or ALTER names, as SQL spells it.
type ObjectKind string

// The kinds of object.
const (
	TableObject            ObjectKind = "TABLE"
	ViewObject             ObjectKind = "VIEW"
	DynamicTableObject     ObjectKind = "DYNAMIC TABLE"
	MaterializedViewObject ObjectKind = "MATERIALIZED VIEW"
	IndexObject            ObjectKind = "INDEX"
	SchemaObject           ObjectKind = "SCHEMA"
	TypeObject             ObjectKind = "TYPE"
)

// Drop is DROP. A schema's own name is in ObjectName.Name.
type Drop struct {
	Place
	Kind     ObjectKind
	Names    []ObjectName
	IfExists bool
	Cascade  bool
}

// Alter is ALTER. RenameTo, RenameColumn, SetSchema and ReplaceQuery always
// come alone.
type Alter struct {
	Place
	Kind     ObjectKind
	Name     ObjectName
	IfExists bool
	Actions  []AlterAction
}

// AlterKind is what an AlterAction does.
type AlterKind string

// The actions of ALTER, each with the fields of AlterAction that it uses.
// The values are for messages.
const (
	SetOptions     AlterKind = "SET"                        // Options
	ResetOptions   AlterKind = "RESET"                      // Options, names only
	RenameTo       AlterKind = "RENAME TO"                  // NewName
	SetSchema      AlterKind = "SET SCHEMA"                 // NewName
	ReplaceQuery   AlterKind = "AS"                         // As
	AddColumn      AlterKind = "ADD COLUMN"                 // Column, Constraints, IfNotExists
	DropColumn     AlterKind = "DROP COLUMN"                // Name, IfExists, Cascade
	RenameColumn   AlterKind = "RENAME COLUMN"              // Name, NewName
	SetDefault     AlterKind = "ALTER COLUMN SET DEFAULT"   // Name, Default
	DropDefault    AlterKind = "ALTER COLUMN DROP DEFAULT"  // Name
	SetNotNull     AlterKind = "ALTER COLUMN SET NOT NULL"  // Name
	DropNotNull    AlterKind = "ALTER COLUMN DROP NOT NULL" // Name
	AddConstraint  AlterKind = "ADD CONSTRAINT"             // Constraints, exactly one
	DropConstraint AlterKind = "DROP CONSTRAINT"            // Name, IfExists, Cascade
	AddValue       AlterKind = "ADD VALUE"                  // NewName, IfNotExists
	AddValueBefore AlterKind = "ADD VALUE BEFORE"           // NewName, IfNotExists, Name
	AddValueAfter  AlterKind = "ADD VALUE AFTER"            // NewName, IfNotExists, Name
	RenameValue    AlterKind = "RENAME VALUE"               // Name, NewName
)

// AlterAction is one action of ALTER.
type AlterAction struct {
	Place
	Kind          AlterKind
	Name, NewName Ident
	IfExists      bool
	IfNotExists   bool
	Cascade       bool
	Options       []Option
	Column        *ColumnDef
	Constraints   []Constraint
	Default       *SourceExpr
	As            *SourceQuery
}

func (*CreateTable) statement()        {}
func (*CreateView) statement()         {}
func (*CreateDynamicTable) statement() {}
func (*CreateIndex) statement()        {}
func (*CreateSchema) statement()       {}
func (*CreateEnum) statement()         {}
func (*Drop) statement()               {}
func (*Alter) statement()              {}
