package plan

import "slices"

// A group whose key has a collation holds spellings that differ, such as Oslo and OSLO. It shows the first of
// them by bytes, so that its row depends only on the rows that it has now. That is the key's min.

// MissingSpellings returns the calls that an aggregate over input still needs for its keys.
func (a *Aggregate) MissingSpellings(input *Node) (calls []AggregateCall) {
	for _, key := range a.Keys {
		if input.Columns[key].Type.IsCollated() && a.SpellingOf(key) < 0 {
			calls = append(calls, AggregateCall{Func: Min, Args: []int{key}})
		}
	}
	return calls
}

// SpellingOf returns the position among Calls of the one whose result the output has in place of a collated key, or -1.
func (a *Aggregate) SpellingOf(key int) int {
	return slices.IndexFunc(a.Calls, func(call AggregateCall) bool {
		return call.Func == Min && call.Args[0] == key && call.Filter == nil
	})
}
