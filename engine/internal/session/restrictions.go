package session

import (
	"github.com/deltaloom/deltaloom/internal/files"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Restrictions are what a session may not do. No statement lifts them.
type Restrictions struct {
	ReadOnly, NoFiles bool
}

func (s *Session) checkWritable(command string) error {
	switch {
	case s.ReadOnly:
		return sqlerr.New(sqlerr.ReadOnlyTransaction, "cannot execute %s in a read-only session", command)
	case s.block != nil && s.block.readOnly, s.block == nil && s.settings.ReadOnly:
		return sqlerr.New(sqlerr.ReadOnlyTransaction, "cannot execute %s in a read-only transaction", command)
	}
	return nil
}

// fileAccess is asked at every use of a file, because a plan that reads one is never cached or stored.
func (s *Session) fileAccess() files.Access {
	access := s.db.Files
	access.Denied = access.Denied || s.NoFiles
	return access
}
