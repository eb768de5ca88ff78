package session

import (
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// set runs SET or RESET. SET LOCAL lasts until the end of the transaction, so
// outside a block it only checks its value.
func (x *execution) set(node *sqlparse.Set) error {
	if node.Discard {
		if err := x.discard(); err != nil {
			return err
		}
	}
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

// discard drops the session's temporary objects.
func (x *execution) discard() error {
	if x.block != nil {
		return sqlerr.New(sqlerr.ActiveTransaction, "DISCARD ALL cannot run inside a transaction block")
	}
	return x.Close()
}

func (x *execution) applySet(to *settings.Settings, node *sqlparse.Set) (*settings.Settings, error) {
	switch {
	case len(node.Values) != 0:
		return to.With(node.Name, node.Values...)
	case node.Name == "all":
		return x.defaults, nil
	}
	return to.Reset(node.Name, x.defaults)
}

func (x *execution) show(node *sqlparse.Show) error {
	names, types := resultOf(node, nil)
	if node.Name != "all" {
		value, err := x.Setting(node.Name)
		if err != nil {
			return err
		}
		return x.out.setRows(names, types, []any{value})
	}
	var rows [][]any
	for _, name := range settings.Names() {
		value, err := x.Setting(name)
		if err != nil {
			return err
		}
		rows = append(rows, []any{settings.Spelling(name), value})
	}
	return x.out.setRows(names, types, rows...)
}

// Setting returns what SHOW prints, even in a transaction that has failed.
func (s *Session) Setting(name string) (string, error) {
	if strings.EqualFold(name, "transaction_read_only") {
		return settings.OnOrOff(s.checkWritable("") != nil), nil
	}
	return s.settings.Show(name)
}

// SetDefault gives a new session's setting the value that it starts with, and that RESET goes back to.
func (s *Session) SetDefault(name, value string) error {
	changed, err := s.defaults.WithText(name, value)
	if err == nil {
		s.settings, s.defaults = changed, changed
	}
	return err
}
