package refresh

import (
	"fmt"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
)

const (
	// smallChange is the number of changed rows up to which a refresh is taken to run on one goroutine.
	smallChange = 256
	// leastWeighed is the work, in rows, below which applying a change is never worth a second thought.
	leastWeighed = 2048
	// leastReplaced is the size from which a rebuild writes a result that nobody follows afresh.
	leastReplaced = 1 << 15
)

// why is the cause of a Choice. The strings are stored.
type why string

const (
	firstBuild     why = "first"
	outdatedState  why = "outdated"
	notIncremental why = "unmaintained"
	askedFull      why = "asked full"
	costsLess      why = "rebuild costs less"

	askedIncremental why = "asked incremental"
	cannotRebuild    why = "cannot rebuild"
	applyCostsLess   why = "apply costs less"
	trial            why = "trial"
)

// Choice says whether a refresh applies the change or rebuilds, and why.
type Choice struct {
	Why why
	// Detail completes the reason.
	Detail string `json:",omitempty"`
	// Changed counts the input rows inserted and deleted, Work adds their fan-out, and Total counts all input rows.
	Changed, Work, Total int64
	// Apply and Rebuild are the times that earlier refreshes predicted, or 0.
	Apply, Rebuild time.Duration `json:",omitempty"`

	// busiest is the input that makes the most work.
	busiest uint64
}

// Rebuilds reports whether the refresh starts from nothing.
func (c Choice) Rebuilds() bool {
	switch c.Why {
	case firstBuild, outdatedState, notIncremental, askedFull, costsLess:
		return true
	}
	return false
}

// FallsBack reports whether auto mode found a rebuild to be cheaper.
func (c Choice) FallsBack() bool { return c.Why == costsLess }

// IsSmall reports whether the refresh applies a change of few rows.
func (c Choice) IsSmall() bool { return c.Work <= smallChange && !c.Rebuilds() }

// Mode names the way in which the table is refreshed.
func (c Choice) Mode() string {
	if c.Rebuilds() {
		return catalog.ModeFull
	}
	return catalog.ModeIncremental
}

// Reason says why.
func (c Choice) Reason() string {
	size := fmt.Sprintf("%d changes to %d input rows", c.Changed, c.Total)
	if c.Work > c.Changed {
		size += fmt.Sprintf(", about %d with fan-out", c.Work)
	}
	if c.Apply != 0 {
		size += fmt.Sprintf("; past refreshes predict %.1f ms to apply and %.1f ms to rebuild", c.Apply.Seconds()*1000, c.Rebuild.Seconds()*1000)
	}
	switch c.Why {
	case firstBuild:
		return "first build of this definition"
	case outdatedState:
		return "the table has been planned again"
	case askedFull:
		return "the statement asks for a rebuild"
	case costsLess:
		return "rebuilding is cheaper: " + size
	case applyCostsLess:
		return "applying is cheaper: " + size
	case trial:
		return "measuring what applying costs: " + size
	case askedIncremental, cannotRebuild:
		return c.Detail + ": " + size
	}
	return c.Detail
}

// Choose says how Refresh would refresh a table whose inputs are caught up.
func (r *Run) Choose(entry *catalog.Entry, rebuild bool) Choice {
	choice := r.measure(entry)
	switch {
	case choice.Why == firstBuild, choice.Why == notIncremental:
	case rebuild:
		choice.Why = askedFull
	case choice.Why == "" && r.Incremental:
		choice.Why, choice.Detail = askedIncremental, "refresh_mode is 'incremental'"
	default:
		r.decide(entry, &choice)
	}
	return choice
}

func (r *Run) choose(entry *catalog.Entry) Choice {
	choice := r.measure(entry)
	r.decide(entry, &choice)
	return choice
}

// measure sizes up the change, and sets Why if there is no applying it.
func (r *Run) measure(entry *catalog.Entry) (choice Choice) {
	dynamic, derived := entry.Dynamic, r.Root.Object(entry.ID).Derived
	for _, id := range dynamic.Inputs {
		choice.Total += r.Root.Object(id).Table.Rows()
	}
	program, err := dynamic.Program()
	switch {
	case !dynamic.Incremental && dynamic.FullReason != "":
		choice.Why, choice.Detail = notIncremental, dynamic.FullReason
	case !dynamic.Incremental:
		choice.Why, choice.Detail = notIncremental, "auto_refresh_mode is 'full'"
	case derived == nil || err != nil:
		choice.Why = firstBuild
	case !dynamic.CanApplyTo(derived):
		choice.Why = outdatedState
	}
	if choice.Why != "" {
		return choice
	}
	var most int64
	for _, id := range dynamic.Inputs {
		seen := derived.Inputs[id]
		if seen == nil {
			continue
		}
		inserted, deleted := program.View.Changed(id, seen, r.Root.Object(id).Table)
		work := inserted + deleted
		// A new row may match nothing, but one that is updated or deleted has its share of the matches.
		if deleted > 0 && len(dynamic.Inputs) > 1 {
			work += int64(float64(deleted+min(inserted, deleted)) * (r.costs.fanOut(r.Snapshot, entry, id, choice.Total) - 1))
		}
		if choice.Changed, choice.Work = choice.Changed+inserted+deleted, choice.Work+work; work > most {
			most, choice.busiest = work, id
		}
	}
	return choice
}

func (r *Run) decide(entry *catalog.Entry, choice *Choice) {
	switch {
	case choice.Why != "":
	case entry.Dynamic.Options.Mode == catalog.ModeIncremental:
		choice.Why, choice.Detail = askedIncremental, "auto_refresh_mode is 'incremental'"
	case choice.Work < leastWeighed:
		choice.Why = applyCostsLess
	case len(entry.Dynamic.Dimensions) != 0:
		choice.Why, choice.Detail = cannotRebuild, "a rebuild would rematch the dimension join"
	case r.Forgetful(entry) != nil:
		choice.Why, choice.Detail = cannotRebuild, "a rebuild would lose forgotten rows"
	default:
		choice.Why = r.costs.weigh(entry, choice, r.priorRatio(entry, choice))
	}
}

// priorRatio guesses, without timings, how many rebuilds applying the change would cost.
// Its unit is a row that a rebuild reads. The factors are fitted to bench/dynamic.
func (r *Run) priorRatio(entry *catalog.Entry, choice *Choice) float64 {
	const applied, resultChanged, resultWritten, resultCompared = 1.5, 2, 1, 8
	total := float64(max(choice.Total, 1))
	apply, rebuild := applied*float64(choice.Work), total
	if result := r.Root.Object(entry.ID).Table; result != nil {
		rows := float64(result.Rows())
		apply += resultChanged * min(float64(choice.Work)*rows/total, 2*rows+float64(choice.Work))
		if result.Rows() < leastReplaced || r.Catalog.IsStored(entry.ID) {
			rebuild += resultCompared * rows
		} else {
			rebuild += resultWritten * rows
		}
	}
	return apply / rebuild
}
