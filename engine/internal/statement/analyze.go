package statement

import "github.com/deltaloom/deltaloom/sqlparse"

// analyze only checks the names, since statistics are always current.
type analyze struct{ node *sqlparse.Analyze }

func (analyze) command() string     { return "ANALYZE" }
func (analyze) access(*Conn) access { return reads }

func (a analyze) run(x *execution, _ *compiled) error {
	for _, name := range a.node.Tables {
		if _, err := x.resolver().Find(name); err != nil {
			return err
		}
	}
	return nil
}
