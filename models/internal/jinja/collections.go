package jinja

import (
	"errors"
	"slices"
	"sync"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/exec"
)

// gonja changes a copy of a list or a dict, so what a loop adds to one is lost,
// and it visits a dict in sorted order. This file gives both Python's behaviour.

// list is a list that a template has assigned to a name.
type list []any

func mutable(args *exec.VarArgs) *exec.Value {
	value := args.First()
	if !value.IsList() {
		return value
	}
	items := &list{}
	items.extend(value)
	return exec.AsValue(items)
}

func (l *list) extend(items *exec.Value) {
	items.Iterate(func(_, _ int, item, _ *exec.Value) bool {
		*l = append(*l, item.Interface())
		return true
	}, func() {})
}

func (l *list) GetAttribute(name string) (*exec.Value, bool) {
	change := map[string]func(*exec.Value){
		"append": func(item *exec.Value) { *l = append(*l, item.Interface()) },
		"extend": l.extend,
	}[name]
	if change == nil {
		return exec.AsValue(nil), false
	}
	return exec.AsValue(func(args *exec.VarArgs) *exec.Value {
		change(args.First())
		return exec.AsValue(nil)
	}), true
}

type dictMethod = exec.Method[map[string]any]

var methods = sync.OnceValue(func() exec.Methods {
	get, _ := builtins.Methods.Dict.Get("get")
	all := builtins.Methods
	all.Dict = exec.NewMethodSet(map[string]dictMethod{
		"get":    get,
		"update": update,
		"keys":   listing(func(key, _ *exec.Value) any { return key.Interface() }),
		"values": listing(func(_, value *exec.Value) any { return value.Interface() }),
		"items":  listing(func(key, value *exec.Value) any { return []any{key.Interface(), value.Interface()} }),
	})
	return all
})

// pairs returns a template's dict in the order written, and any other by key.
func pairs(of *exec.Value) []*exec.Pair {
	if dict, ok := of.Interface().(*exec.Dict); ok {
		return dict.Pairs
	}
	var found []*exec.Pair
	of.IterateOrder(func(_, _ int, key, value *exec.Value) bool {
		found = append(found, &exec.Pair{Key: key, Value: exec.ToValue(value.Interface())})
		return true
	}, func() {}, false, true, true)
	return found
}

func listing(item func(key, value *exec.Value) any) dictMethod {
	return func(_ map[string]any, self *exec.Value, _ *exec.VarArgs) (any, error) {
		items := []any{}
		for _, pair := range pairs(self) {
			items = append(items, item(pair.Key, pair.Value))
		}
		return items, nil
	}
}

func update(_ map[string]any, self *exec.Value, args *exec.VarArgs) (any, error) {
	dict, ok := self.Interface().(*exec.Dict)
	if !ok || len(args.Args) != 1 || !args.First().IsDict() || len(args.KwArgs) > 0 {
		return nil, errors.New("it takes one dict, and changes only a dict that the template made")
	}
	for _, pair := range pairs(args.First()) {
		if at := slices.IndexFunc(dict.Pairs, func(p *exec.Pair) bool { return p.Key.EqualValueTo(pair.Key) }); at >= 0 {
			dict.Pairs[at] = pair
		} else {
			dict.Pairs = append(dict.Pairs, pair)
		}
	}
	return nil, nil
}
