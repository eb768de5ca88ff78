package statement

import (
	"github.com/deltaloom/deltaloom/engine/internal/session"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// control is BEGIN, COMMIT, ROLLBACK or a statement about savepoints.
type control struct{ node *sqlparse.Transaction }

func (c control) command() string   { return session.CommandOf(c.node) }
func (control) access(*Conn) access { return controls }

func (c control) run(x *execution, _ *compiled) error {
	var outcome session.Outcome
	err := x.Control(x.ctx, c.node, &outcome)
	x.out.Command, x.out.Version = outcome.Command, outcome.Version
	return sqlerr.Locate(err, c.node.Pos())
}
