package server

import "github.com/deltaloom/deltaloom/sqlparse"

// savepoint is what the server keeps of one, so that rolling back to it closes the portals made since.
type savepoint struct {
	name        string
	firstPortal uint64
}

// followSavepoints follows a statement that has succeeded.
func (c *conn) followSavepoints(s *statement) {
	if !s.controls(sqlparse.Savepoint, sqlparse.Release, sqlparse.RollbackTo) {
		return
	}
	node := s.node.(*sqlparse.Transaction)
	if node.Kind == sqlparse.Savepoint {
		c.savepoints = append(c.savepoints, savepoint{node.Name, c.bound})
		return
	}
	at := len(c.savepoints) - 1
	for c.savepoints[at].name != node.Name {
		at--
	}
	if node.Kind == sqlparse.RollbackTo {
		for name, p := range c.portals.named {
			if p.number >= c.savepoints[at].firstPortal {
				c.portals.remove(name)
			}
		}
		at++
	}
	c.savepoints = c.savepoints[:at]
}
