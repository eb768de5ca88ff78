package write

import (
	"maps"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// mostSuspects bounds the keys that a transaction remembers. Past it, a constraint's whole table is checked.
const mostSuspects = 1 << 18

// Suspects are keys that have been seen in a child and not in its parent. A copy is not changed by what is added later.
type Suspects struct {
	list []suspect
	keys int
}

type suspect struct {
	constraint
	types []vector.Type
	// keys is nil if there were too many.
	keys *vector.Batch
}

// constraint is a foreign key, with the end of it that a change was at.
type constraint struct {
	child  uint64
	name   string
	isLost bool
}

func (l *link) suspect(orphans *vector.Batch, isLost bool) {
	l.Suspects.add(suspect{constraint{l.Child.ID, l.Name, isLost}, l.types, orphans})
}

func (s *Suspects) add(next suspect) {
	if next.keys != nil && s.keys+next.keys.Len <= mostSuspects {
		s.list, s.keys = append(s.list, next), s.keys+next.keys.Len
		return
	}
	for _, known := range slices.Backward(s.list) {
		if known.keys == nil && known.constraint == next.constraint {
			return
		}
	}
	next.keys = nil
	s.list = append(s.list, next)
}

// Deferral is what a transaction has said in SET CONSTRAINTS, and what it has put off checking.
// A copy is not changed by what happens later.
type Deferral struct {
	// all is nil until ALL is named, and named overrides it.
	all     *bool
	named   map[constraint]bool
	pending Suspects
}

// IsPending reports whether there is something left to check.
func (d *Deferral) IsPending() bool { return len(d.pending.list) > 0 }

func (d *Deferral) defers(r *catalog.Reference) bool {
	if d == nil || !r.Deferrable {
		return false
	}
	if isDeferred, found := d.named[constraint{child: r.Child.ID, name: r.Name}]; found {
		return isDeferred
	}
	if d.all != nil {
		return *d.all
	}
	return r.Deferred
}

// SetConstraints defers some keys, or all if there are none, or else checks them now and from now on.
func (e *Enforcer) SetConstraints(d *Deferral, references []*catalog.Reference, isDeferred bool) error {
	named := map[constraint]bool{}
	if len(references) == 0 {
		d.all = &isDeferred
	} else {
		maps.Copy(named, d.named)
	}
	for _, r := range references {
		named[constraint{child: r.Child.ID, name: r.Name}] = isDeferred
	}
	d.named, e.Suspects, d.pending = named, d.pending, Suspects{}
	return e.Settle(d)
}

// Settle fails if a suspect still has no parent. It leaves to d, which is nil outside a transaction, those that it defers.
func (e *Enforcer) Settle(d *Deferral) error {
	var due []suspect
	for _, s := range e.Suspects.list {
		if r := e.Catalog.Reference(s.child, s.name); r != nil && d.defers(r) {
			d.pending.add(s)
			continue
		}
		at := slices.IndexFunc(due, func(other suspect) bool { return other.constraint == s.constraint })
		if at < 0 {
			at, due = len(due), append(due, suspect{s.constraint, s.types, vector.EmptyBatch(s.types)})
		}
		if merged := &due[at]; merged.keys != nil && s.keys != nil && slices.Equal(merged.types, s.types) {
			merged.keys.Append(s.keys)
		} else {
			merged.keys = nil
		}
	}
	e.Suspects = Suspects{}
	for _, s := range due {
		if err := e.recheck(s); err != nil {
			return err
		}
	}
	return nil
}

func (e *Enforcer) recheck(s suspect) error {
	r := e.Catalog.Reference(s.child, s.name)
	if r == nil {
		return e.validateDeferrable(s.child) // it may have another name by now
	}
	l := e.linkOf(r)
	if s.keys == nil || !slices.Equal(l.types, s.types) {
		return e.Validate(r)
	}
	orphans, err := l.lackingParents(s.keys)
	if err != nil {
		return err
	}
	if orphans, err = l.referredTo(orphans); err != nil || orphans.Len == 0 {
		return err
	}
	return l.violation(orphans, s.isLost)
}

func (e *Enforcer) validateDeferrable(child uint64) error {
	for _, r := range e.Catalog.References() {
		if r.Child.ID == child && r.Deferrable {
			if err := e.Validate(r); err != nil {
				return err
			}
		}
	}
	return nil
}
