package access

import (
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

const (
	// fetchCost is about how many rows a scan reads in the time that it takes to fetch one through an index.
	fetchCost = 32
	// fewFetches cost too little to be worth weighing.
	fewFetches = 16
	// mostHeldIDs bounds the row ids that a walk holds. Fetching many at once lets those of one chunk be read together.
	mostHeldIDs = 64 * vector.BatchSize
)

// tablePath is a way to read a table: by probes of an index, by a span of one, or else by a scan.
// Indexes are counted, not estimated, so the choice fits each run's own parameters.
type tablePath struct {
	keySlots []int
	probes   *core.Probes
	span     state.KeySpan
	// cost is in fetches. It is worked out only where a choice needs it.
	cost int64
}

func (p tablePath) isScan() bool { return p.keySlots == nil }

// pathInto returns the cheapest path to the rows of t that r allows, with its cost if that is asked for.
func (r restriction) pathInto(t *state.Table, withCost bool) (best tablePath, err error) {
	best.keySlots, best.probes = r.bestKey(t)
	hasBounds := slices.ContainsFunc(r, func(c restrictedSlot) bool { return c.How != physical.EqualTo })
	switch {
	case best.probes != nil && best.probes.Count > 1:
		best.cost = int64(best.probes.Count)
		return best, nil
	case !hasBounds && !withCost:
		return best, nil
	case best.isScan():
		best.cost = t.RowsWithin(r.bounds())/fetchCost + fewFetches
	default:
		best.cost = math.MaxInt64
	}
	for _, index := range t.Indexes() {
		allowed := r.spanOn(index.Slots)
		if !allowed.isNarrowed() {
			continue
		}
		count, err := t.CountKeys(index.Slots, allowed.KeySpan, best.cost)
		if err != nil {
			return best, err
		}
		if count < best.cost {
			best = tablePath{keySlots: index.Slots, span: allowed.KeySpan, cost: count}
		}
	}
	return best, nil
}

func (p tablePath) read(t *state.Table, slots []int, r restriction, emit core.Emitter) error {
	switch {
	case p.isScan():
		return t.Scan(slots, r.bounds(), emit)
	case p.probes != nil:
		return t.Lookup(p.keySlots, distinctKeys(p.probes), slots, func(b *vector.Batch, _ []int32) error { return emit(b) })
	}
	stretch := state.Stretch{Rows: mostHeldIDs, MostSteps: math.MaxInt64}
	for walk := t.Walk(p.keySlots, p.span, false); ; {
		if err := walk.Next(stretch, slots, emit); err != nil || walk.IsDone() {
			return err
		}
	}
}

// readTable passes on at least those rows of t that the operators above can need.
func (o *Scan) readTable(s *core.Step, t *state.Table, slots []int, emit core.Emitter) error {
	r := o.restrict(s)
	if r.isEmpty() {
		return nil
	}
	isLimited := o.isLimited(s)
	path, err := r.pathInto(t, isLimited || o.alternatives != nil)
	if err != nil {
		return err
	}
	if path.isScan() && o.alternatives != nil {
		if isRead, err := o.readAlternatives(s, t, r, path.cost, slots, emit); isRead || err != nil {
			return err
		}
	}
	if isLimited {
		if walk := o.walkOfIndex(t, r); walk.ties > 0 && *o.missing.In(s) < path.cost {
			return o.readFirst(s, t, walk, path, r, slots, emit)
		}
	}
	o.profile.notePath(path)
	return path.read(t, slots, r, emit)
}

// readAlternatives reads the rows of each arm of an OR through an index, if all arms together take less than most fetches.
func (o *Scan) readAlternatives(
	s *core.Step, t *state.Table, r restriction, most int64, slots []int, emit core.Emitter,
) (isRead bool, err error) {
	var paths []tablePath
	for _, conditions := range o.alternatives {
		arm := append(restrict(s, conditions), r...)
		if arm.isEmpty() {
			continue
		}
		path, err := arm.pathInto(t, true)
		if most -= path.cost; err != nil || path.isScan() || most < 0 {
			return false, err
		}
		paths = append(paths, path)
	}
	var seen idSet
	once := func(b *vector.Batch) error {
		b, _ = whereID(b, seen.add)
		return b.Split(emit)
	}
	for _, path := range paths {
		o.profile.notePath(path)
		if err := path.read(t, withRowID(slots), nil, once); err != nil {
			return true, err
		}
	}
	return true, nil
}

// idSet is a set of row ids that makes no bitmap for the first few.
type idSet struct {
	few   [fewFetches]int64
	count int
	rest  roaring64.Bitmap
}

// add reports whether the id is new.
func (s *idSet) add(id int64) bool {
	switch {
	case slices.Contains(s.few[:s.count], id):
		return false
	case s.count == len(s.few):
		return s.rest.CheckedAdd(uint64(id))
	}
	s.few[s.count] = id
	s.count++
	return true
}
