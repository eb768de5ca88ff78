package expr

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
)

// shortList is the most constants that are quicker to try in turn than to hash.
const shortList = 8

// inNode looks x up among the list's constants, and compares it with each other item.
type inNode struct {
	x       node
	words   constants[int64]
	strings constants[string]
	hasNull bool
	others  []node
}

type constants[T comparable] struct {
	list   []T
	hashed map[T]struct{}
}

func (c *constants[T]) index() {
	if len(c.list) > shortList {
		c.hashed = make(map[T]struct{}, len(c.list))
		for _, value := range c.list {
			c.hashed[value] = struct{}{}
		}
	}
}

func (c *constants[T]) contain(value T) (found bool) {
	if c.hashed == nil {
		return slices.Contains(c.list, value)
	}
	_, found = c.hashed[value]
	return found
}

// equalityKey returns a string that equal values share, for a kind that is not one word.
func equalityKey(v *vector.Vector, i int) string {
	if v.Type.Kind.IsString() && !v.Type.IsCollated() {
		return v.Text(i)
	}
	return string(keys.Append(nil, v, i))
}

func compileIn(e *Expr, functions *Registry) (node, error) {
	x, err := compile(e.Args[0], functions)
	if err != nil {
		return nil, err
	}
	n := &inNode{x: x}
	for _, item := range e.Args[1:] {
		switch {
		case item.Op != OpConst:
			other, err := compile(item, functions)
			if err != nil {
				return nil, err
			}
			n.others = append(n.others, other)
		case item.Value.IsNull(0):
			n.hasNull = true
		case item.Type.Kind.IsWord():
			n.words.list = append(n.words.list, item.Value.Words[0])
		default:
			n.strings.list = append(n.strings.list, equalityKey(item.Value, 0))
		}
	}
	n.words.index()
	n.strings.index()
	return n, nil
}

func (n *inNode) eval(s scope) (*vector.Vector, error) {
	x, err := n.x.eval(s)
	if err != nil {
		return nil, err
	}
	if len(n.others) > 0 {
		x = spread(x, s.len)
	}
	out, isWord := vector.New(boolType, x.Len()), x.Type.Kind.IsWord()
	for i, word := range x.Words {
		switch {
		case x.IsNull(i):
			out.SetNull(i)
		case isWord && n.words.contain(word), !isWord && n.strings.contain(equalityKey(x, i)):
			out.Words[i] = 1
		case n.hasNull:
			out.SetNull(i)
		}
	}
	for _, other := range n.others {
		if err := matchOpen(out, x, other, s); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// matchOpen compares x with item at the positions where out is not yet true.
func matchOpen(out, x *vector.Vector, item node, s scope) error {
	_, open := partition(vector.Sequence(s.len), out.Words)
	if len(open) == 0 {
		return nil
	}
	values, err := item.eval(s.at(open))
	if err != nil {
		return err
	}
	equal, err := builtin.Lookup("=")[0].Kernel(&builtin.Call{Args: []*vector.Vector{x.Take(open), values}, Len: len(open), Type: boolType})
	if err != nil {
		return err
	}
	for i, position := range open {
		if equal.IsNull(i) || equal.Words[i] != 0 {
			out.Set(int(position), equal, i)
		}
	}
	return nil
}
