package statement

import (
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

type show struct{ node *sqlparse.Show }

func (show) command() string     { return "SHOW" }
func (show) access(*Conn) access { return noSnapshot }

func (s show) columns(*compiled) ([]string, []vector.Type) {
	if s.node.Name == "all" {
		return textColumns("name", "setting")
	}
	return textColumns(settings.Spelling(s.node.Name))
}

func (s show) run(x *execution, _ *compiled) error {
	if s.node.Name != "all" {
		value, err := x.Setting(s.node.Name)
		if err != nil {
			return sqlerr.Locate(err, s.node.Pos())
		}
		return x.setRows(s, []any{value})
	}
	var rows [][]any
	for _, name := range settings.Names() {
		value, err := x.Setting(name)
		if err != nil {
			return err
		}
		rows = append(rows, []any{settings.Spelling(name), value})
	}
	return x.setRows(s, rows...)
}
