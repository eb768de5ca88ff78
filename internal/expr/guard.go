package expr

import "github.com/deltaloom/deltaloom/internal/data/vector"

// The nodes in this file evaluate each argument only for the positions still open.

// logicalNode is AND if one 0 decides it, and OR if one 1 does.
type logicalNode struct {
	args     []node
	decisive int64
}

func (n *logicalNode) eval(s scope) (*vector.Vector, error) {
	out, open := vector.New(boolType, s.len), vector.Sequence(s.len)
	var unknown []int32
	for _, arg := range n.args {
		values, err := arg.eval(s.at(open))
		if err != nil {
			return nil, err
		}
		values = spread(values, len(open))
		kept := 0
		for i, position := range open {
			open[kept] = position
			if values.IsNull(i) {
				unknown = append(unknown, position)
				kept++
			} else {
				kept += int(values.Words[i] ^ n.decisive)
			}
		}
		if open = open[:kept]; kept == 0 {
			break
		}
	}
	for i := range out.Words {
		out.Words[i] = n.decisive
	}
	for _, position := range open {
		out.Words[position] ^= 1
	}
	for _, position := range unknown {
		if out.Words[position] != n.decisive {
			out.SetNull(int(position))
		}
	}
	return out, nil
}

// scatter sets out, which is still being filled, to the result of a node at positions.
func scatter(out *vector.Vector, positions []int32, values *vector.Vector) {
	if len(values.Data) != 0 {
		// Appending to an empty vector over out's bytes makes the words refer to those.
		adopted := &vector.Vector{Type: out.Type, Data: out.Data}
		adopted.Append(values)
		values, out.Data = adopted, adopted.Data
	}
	last := values.Len() - 1
	for i, position := range positions {
		out.Words[position] = values.Words[min(i, last)]
	}
	if values.Nulls == nil {
		return
	}
	for i, position := range positions {
		if values.Nulls[min(i, last)] {
			out.SetNull(int(position))
		}
	}
}

type caseNode struct {
	t    vector.Type
	args []node
}

func (n *caseNode) eval(s scope) (*vector.Vector, error) {
	out, open := vector.New(n.t, s.len), vector.Sequence(s.len)
	for arms := n.args; len(open) > 0; {
		var chosen []int32
		if len(arms) == 1 {
			chosen, open = open, nil
		} else {
			condition, err := arms[0].eval(s.at(open))
			if err != nil {
				return nil, err
			}
			chosen, open = partition(open, spread(condition, len(open)).Words)
			arms = arms[1:]
		}
		if len(chosen) > 0 {
			values, err := arms[0].eval(s.at(chosen))
			if err != nil || len(chosen) == s.len {
				return values, err
			}
			scatter(out, chosen, values)
		}
		arms = arms[1:]
	}
	return out, nil
}

// partition splits positions by a 1 or a 0 for each, and reuses their memory for the second part.
func partition(positions []int32, flags []int64) (ones, zeros []int32) {
	ones = make([]int32, len(positions))
	n := 0
	for i, position := range positions {
		ones[n], positions[i-n] = position, position
		n += int(flags[i])
	}
	return ones[:n], positions[:len(positions)-n]
}

type coalesceNode struct {
	t    vector.Type
	args []node
}

func (n *coalesceNode) eval(s scope) (*vector.Vector, error) {
	first, err := n.args[0].eval(s)
	if err != nil || first.Nulls == nil {
		return first, err
	}
	out, values, open := vector.New(n.t, s.len), first, vector.Sequence(s.len)
	for _, arg := range n.args[1:] {
		scatter(out, open, &vector.Vector{Type: n.t, Words: values.Words, Data: values.Data})
		kept, last := 0, values.Len()-1
		for i, position := range open {
			if open[kept] = position; values.IsNull(min(i, last)) {
				kept++
			}
		}
		if open = open[:kept]; kept == 0 {
			return out, nil
		}
		if values, err = arg.eval(s.at(open)); err != nil {
			return nil, err
		}
	}
	scatter(out, open, values)
	return out, nil
}
