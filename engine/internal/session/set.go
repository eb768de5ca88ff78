package session

import (
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// set runs SET or RESET. SET LOCAL lasts until the end of the transaction, so
// outside a block it only checks its value.
func (x *execution) set(node *sqlparse.Set) error {
	changed, err := x.applySet(x.settings, node)
	switch {
	case err != nil:
		return err
	case x.block != nil && !node.Local:
		x.settings = changed
		x.block.after, err = x.applySet(x.block.after, node)
	case x.block != nil || !node.Local:
		x.settings = changed
	}
	return err
}

func (x *execution) applySet(to *settings.Settings, node *sqlparse.Set) (*settings.Settings, error) {
	switch {
	case len(node.Values) != 0:
		return to.With(node.Name, node.Values...)
	case node.Name == "all":
		return x.db.Defaults, nil
	}
	return to.Reset(node.Name, x.db.Defaults)
}

func (x *execution) show(node *sqlparse.Show) error {
	text := vector.Text.Type()
	if node.Name != "all" {
		value, err := x.settings.Show(node.Name)
		if err != nil {
			return err
		}
		return x.out.setRows([]string{node.Name}, []vector.Type{text}, []any{value})
	}
	var rows [][]any
	for _, name := range settings.Names() {
		value, err := x.settings.Show(name)
		if err != nil {
			return err
		}
		rows = append(rows, []any{name, value})
	}
	return x.out.setRows([]string{"name", "setting"}, []vector.Type{text, text}, rows...)
}
