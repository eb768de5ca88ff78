package session

import (
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// builds reports whether a statement may spend long on a dynamic table, and changes no base table.
func (s *Session) builds(statement sqlparse.Statement) bool {
	switch node := statement.(type) {
	case *sqlparse.CreateDynamicTable, *sqlparse.Refresh:
		return true
	case *sqlparse.CreateView:
		return node.OrReplace
	case *sqlparse.Explain:
		return node.Analyze && s.builds(node.Statement)
	case *sqlparse.Alter:
		resolver := s.resolverOf(s.db.Visible())
		entry := resolver.Lookup(node.Name.Schema, node.Name.Name)
		return entry != nil && entry.Dynamic != nil && slices.ContainsFunc(node.Actions, func(action sqlparse.AlterAction) bool {
			return action.Kind == sqlparse.ReplaceQuery || action.Kind == sqlparse.SetOptions || action.Kind == sqlparse.ResetOptions
		})
	}
	return false
}

// transactOnline is transact for a body that only restructures. Outside a transaction
// block it holds the writer lock just to commit, and may run more than once.
func (s *Session) transactOnline(ctx context.Context, out *Output, body func(*execution) error) error {
	if s.block != nil || s.checkWritable(out.Command) != nil {
		return s.transact(ctx, true, out, body)
	}
	return s.transact(ctx, false, out, func(x *execution) error {
		fresh := Output{Command: out.Command, Zone: out.Zone}
		return x.tx.EditOnline(x.ctx, func() error {
			*out = fresh
			return body(x)
		})
	})
}

// Edit commits what edit does, and builds dynamic tables without holding up writers. It calls
// edit again, in the end under the writer lock, if they change what that rests on meanwhile.
func (s *Session) Edit(ctx context.Context, out *Output, edit func(*ddl.Editor) error) error {
	return s.transactOnline(ctx, out, func(x *execution) error {
		x.pin()
		editor := x.editor()
		if err := edit(editor); err != nil {
			return err
		}
		x.tx.Restructure(editor.Snapshot)
		return nil
	})
}
