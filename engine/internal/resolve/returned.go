package resolve

import (
	"slices"

	"github.com/deltaloom/deltaloom/planner"
)

// ReturnedSchema qualifies the names of a Resolver's Returned.
const ReturnedSchema = "pg_returned"

func (r *Resolver) returned(name string) *planner.Relation {
	if at := slices.IndexFunc(r.Returned, func(relation *planner.Relation) bool { return relation.Name == name }); at >= 0 {
		return r.Returned[at]
	}
	return nil
}
