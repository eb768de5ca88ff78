package statement

import (
	"math"

	"github.com/deltaloom/deltaloom/engine/internal/resolve"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// changesCall is a call of changes, with a plan for its version.
type changesCall struct {
	resolve.ChangesCall
	since *compiled
}

func (x *execution) compileChanges(calls []resolve.ChangesCall, params []vector.Type) ([]changesCall, error) {
	var planned []changesCall
	for _, call := range calls {
		place := sqlparse.Place(call.Since.Pos())
		version := &sqlparse.Cast{Place: place, X: call.Since, Type: sqlparse.TypeName{Place: place, Name: "int8"}}
		body := &sqlparse.Select{Place: place, Items: []sqlparse.SelectItem{{Expr: version}}}
		since, err := x.compile(query{&sqlparse.Query{Place: place, Body: body}}, params)
		if err != nil {
			return nil, err
		}
		planned = append(planned, changesCall{call, since})
	}
	return planned, nil
}

// readChanges returns the rows of each call. They are committed changes only, and
// none later than a transaction's snapshot.
func (x *execution) readChanges(calls []changesCall) (map[uint64]operators.Source, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	sources := map[uint64]operators.Source{}
	for _, call := range calls {
		since, err := x.sinceVersion(call)
		if err != nil {
			return nil, sqlerr.Locate(err, call.Since.Pos())
		}
		feed, err := x.tx.Feed(x.ctx, call.Entry.ID)
		if err == nil && !feed.Entry.SameShape(call.Entry) {
			err = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the committed columns of %s are not those that this transaction sees", call.Entry)
		}
		if err != nil {
			return nil, err
		}
		until := uint64(math.MaxUint64)
		if x.tx.IsPinned() && x.tx.Root.Version < x.db.Visible().Root.Version {
			until = x.tx.Root.Version
		}
		if sources[call.ID], err = feed.Source(x.ctx, since, until); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

func (x *execution) sinceVersion(call changesCall) (since uint64, err error) {
	context, err := x.read(call.since)
	if err != nil {
		return 0, err
	}
	err = call.since.query.Run(context, func(b *vector.Batch) error {
		if b.Cols[0].IsNull(0) || b.Cols[0].Words[0] < 0 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "the version that changes starts from cannot be NULL or negative")
		}
		since = uint64(b.Cols[0].Words[0])
		return nil
	})
	return since, err
}
