package statement

import (
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// set is SET, RESET or DISCARD ALL.
type set struct{ node *sqlparse.Set }

func (set) access(*Conn) access { return noSnapshot }

func (s set) command() string {
	switch {
	case s.node.Discard:
		return "DISCARD ALL"
	case s.node.Reset:
		return "RESET"
	}
	return "SET"
}

func (s set) run(x *execution, _ *compiled) (err error) {
	if s.node.Discard {
		err = x.discard()
	}
	if err == nil {
		err = x.Set(s.node)
	}
	return sqlerr.Locate(err, s.node.Pos())
}

// discard drops the session's temporary objects.
func (x *execution) discard() error {
	if x.InTransaction() {
		return sqlerr.New(sqlerr.ActiveTransaction, "DISCARD ALL cannot run inside a transaction block")
	}
	x.ForgetValues()
	return x.Close()
}
