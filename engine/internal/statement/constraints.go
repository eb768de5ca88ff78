package statement

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/write"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

func (x *execution) enforcer() *write.Enforcer {
	enforcer := &write.Enforcer{Snapshot: x.tx.Snapshot, Context: x.ctx, Env: &x.env}
	if x.effects.suspects != nil {
		enforcer.Suspects = *x.effects.suspects
	}
	return enforcer
}

// enforce adds a table's change to the transaction, with all that its foreign keys make of it.
func (x *execution) enforce(table *write.Table, object *state.Object) error {
	enforcer, before := x.enforcer(), x.tx.Root
	if err := enforcer.Follow(table, object); err != nil {
		return err
	}
	if x.effects.suspects != nil {
		*x.effects.suspects = enforcer.Suspects
	} else if err := enforcer.Settle(x.Deferral()); err != nil {
		return err
	}
	for id := range enforcer.Root.Differences(before) {
		x.tx.SetRows(id, enforcer.Root.Object(id))
	}
	return nil
}

type setConstraints struct{ node *sqlparse.SetConstraints }

func (setConstraints) command() string     { return "SET CONSTRAINTS" }
func (setConstraints) access(*Conn) access { return noSnapshot }

func (s setConstraints) run(x *execution, _ *compiled) error {
	var references []*catalog.Reference
	for _, name := range s.node.Names {
		named, err := x.constraintsNamed(name, s.node.Deferred)
		if err != nil {
			return sqlerr.Locate(err, name.Pos())
		}
		references = append(references, named...)
	}
	if !x.InTransaction() {
		x.out.Warnings = []string{"SET CONSTRAINTS can only be used in transaction blocks"}
		return nil
	} else if s.node.Names != nil && references == nil {
		return nil
	}
	return x.enforcer().SetConstraints(x.Deferral(), references, s.node.Deferred)
}

// constraintsNamed returns the deferrable foreign keys with a name, in the first schema that has such a constraint.
func (x *execution) constraintsNamed(name sqlparse.ObjectName, mustBeDeferrable bool) (named []*catalog.Reference, err error) {
	for _, schema := range x.namespace().Schemas(name.Schema) {
		tables := slices.DeleteFunc(x.tx.Catalog.InSchema(schema), func(table *catalog.Entry) bool { return !table.HasConstraint(name.Name) })
		for _, table := range tables {
			if r := x.tx.Catalog.Reference(table.ID, name.Name); r != nil && r.Deferrable {
				named = append(named, r)
			} else if mustBeDeferrable {
				return nil, sqlerr.New(sqlerr.WrongObjectType, "constraint %q is not deferrable", name.Name)
			}
		}
		if len(tables) > 0 {
			return named, nil
		}
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "constraint %q does not exist", name.Name)
}
