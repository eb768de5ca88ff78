package session

import (
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Set runs SET or RESET. SET LOCAL lasts until the end of the transaction, so
// outside a block it only checks its value.
func (s *Session) Set(node *sqlparse.Set) error {
	changed, err := s.applySet(s.Settings, node)
	switch {
	case err != nil:
		return err
	case s.block != nil && !node.Local:
		s.Settings = changed
		s.block.after, err = s.applySet(s.block.after, node)
	case s.block != nil || !node.Local:
		s.Settings = changed
	}
	return err
}

func (s *Session) applySet(to *settings.Settings, node *sqlparse.Set) (*settings.Settings, error) {
	switch {
	case len(node.Values) != 0:
		return to.With(node.Name, node.Values...)
	case node.Name == "all":
		return s.defaults, nil
	}
	return to.Reset(node.Name, s.defaults)
}

// Setting returns what SHOW prints, even in a transaction that has failed.
func (s *Session) Setting(name string) (string, error) {
	if strings.EqualFold(name, "transaction_read_only") {
		return settings.OnOrOff(s.CheckWritable("") != nil), nil
	}
	return s.Settings.Show(name)
}

// SetDefault gives a new session's setting the value that it starts with, and that RESET goes back to.
func (s *Session) SetDefault(name, value string) error {
	changed, err := s.defaults.WithText(name, value)
	if err == nil {
		s.Settings, s.defaults = changed, changed
	}
	return err
}
