package state

import (
	"cmp"
	"maps"
	"slices"
)

// A refresh that must survive a crash need not write its outcome, if that follows from its inputs. The
// commit names the dynamic table, and recovery offers the inputs as they were then, to refresh it again.

// LoggedRefresh is the last refresh of a dynamic table that the log names.
type LoggedRefresh struct {
	ID uint64
	// Root has the base tables as of the commit, and its version.
	Root     *Root
	Progress []byte
}

// TakeLoggedRefreshes returns, once, the refreshes that the root from Open lacks.
// They must be made again before any later root is stored.
func (s *Store) TakeLoggedRefreshes() []LoggedRefresh {
	logged := slices.SortedFunc(maps.Values(s.loggedRefreshes), func(a, b LoggedRefresh) int { return cmp.Compare(a.ID, b.ID) })
	s.loggedRefreshes = nil
	return logged
}

// IsQuickToRedo reports whether recovery can be asked to repeat the refresh that led from earlier to o.
func (o *Object) IsQuickToRedo(earlier *Object) bool { return o.refreshWork(earlier) <= largestLogged }

// refreshWork counts the rows of the inputs and of the result that changed since earlier.
func (o *Object) refreshWork(earlier *Object) int64 {
	work := o.Derived.ChangedInputs(earlier.Derived)
	if o.Table == nil {
		return work
	}
	if earlier.Table == nil || !o.Table.IsVersionOf(earlier.Table) {
		return work + o.Table.Rows()
	}
	inserted, deleted := o.Table.ChangedSince(earlier.Table)
	return work + inserted + deleted
}

// replay applies commits to a root. It stops at the last refresh of each dynamic table, to note the root as it is then.
func (s *Store) replay(root *Root, commits []loggedCommit) (_ *Root, err error) {
	last := map[uint64]int{}
	for i, commit := range commits {
		for _, change := range commit.changes {
			if root.isDerived(change.id) {
				last[change.id] = i
			}
		}
	}
	done := 0
	for _, at := range slices.Compact(slices.Sorted(maps.Values(last))) {
		if root, err = s.replayWrites(root, commits[done:at+1]); err != nil {
			return nil, err
		}
		done = at + 1
		for _, change := range commits[at].changes {
			if root.isDerived(change.id) {
				s.loggedRefreshes[change.id] = LoggedRefresh{change.id, root, change.progress}
			}
		}
	}
	return s.replayWrites(root, commits[done:])
}

func (r *Root) isDerived(id uint64) bool {
	o := r.Object(id)
	return o != nil && o.Derived != nil
}
