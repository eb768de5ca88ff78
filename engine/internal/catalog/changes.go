package catalog

import (
	"cmp"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

const (
	// FollowedRetention is the change_retention of a relation that is followed without having one.
	FollowedRetention    = 24 * time.Hour
	defaultRetentionSize = 256 << 20
	// firstChangesID starts the ids that stand for one statement's calls of changes.
	firstChangesID = 1 << 49
)

// ChangeOptions names the options of ChangeRetention, which tables and dynamic tables both have.
var ChangeOptions = []string{"change_retention", "change_retention_size"}

// ChangeRetention says how much history a relation keeps beyond its last few changes.
type ChangeRetention struct {
	Time time.Duration
	// Size is in bytes, or 0 for the default.
	Size int64
}

// Set gives one of ChangeOptions a value.
func (c *ChangeRetention) Set(option sqlparse.Option) (err error) {
	if option.Name == "change_retention" {
		c.Time, err = IntervalOption(option)
	} else {
		c.Size, err = settings.ParseBytes(option.Name, option.Value)
	}
	return sqlerr.Locate(err, option.Pos())
}

// Reset gives one of ChangeOptions its default.
func (c *ChangeRetention) Reset(option sqlparse.Option) {
	if option.Name == "change_retention" {
		c.Time = 0
	} else {
		c.Size = 0
	}
}

// ForState returns the retention with its defaults filled in.
func (c ChangeRetention) ForState() state.Retention {
	if c.Time == 0 {
		return state.Retention{}
	}
	return state.Retention{Time: max(c.Time.Microseconds(), 1), Bytes: cmp.Or(c.Size, defaultRetentionSize)}
}

// SameShape reports whether two entries have the same columns, whatever their names.
func (e *Entry) SameShape(other *Entry) bool {
	return slices.EqualFunc(e.Columns, other.Columns, func(a, b Column) bool { return a.Slot == b.Slot && a.Type.Same(b.Type) })
}

// RequireHistory refuses a relation that has no history.
func RequireHistory(entry *Entry) error {
	if entry.Kind == Table || entry.Kind == DynamicTable {
		return nil
	}
	return sqlerr.New(sqlerr.WrongObjectType, "%s has no history: only tables and dynamic tables do", entry)
}

// ChangesCall is one call of changes in a statement.
type ChangesCall struct {
	// ID is what the plan scans.
	ID    uint64
	Entry *Entry
	Since sqlparse.Expr
}

// IsChangesCall reports whether an id that a plan scans is that of a ChangesCall.
func IsChangesCall(id uint64) bool { return id >= firstChangesID }

// Changes describes the result of a call of changes, and adds the call to ChangesCalls.
func (r *Resolver) Changes(name string, since sqlparse.Expr) (*planner.Relation, error) {
	entry, err := r.FindText(name)
	if err == nil {
		err = RequireHistory(entry)
	}
	if err != nil {
		return nil, err
	}
	const guessedRows = 1000
	relation := &planner.Relation{ID: firstChangesID + uint64(len(r.ChangesCalls)), Name: "changes", Kind: planner.SystemTable, Rows: guessedRows}
	columns := append(slices.Clone(entry.Columns), Column{Name: "_weight", Type: vector.Int8.Type()}, Column{Name: "_version", Type: vector.Int8.Type()})
	for slot, column := range columns {
		relation.Columns = append(relation.Columns, planner.Column{Name: column.Name, Slot: slot, Type: column.Type})
	}
	r.ChangesCalls = append(r.ChangesCalls, ChangesCall{ID: relation.ID, Entry: entry, Since: since})
	return relation, nil
}
