package jsonb

import "strings"

// Restore checks that text is canonical, as Deltaloom prints a value. Since it then has nothing
// to sort or copy, it takes any depth, and so reads back the values that Parse finds too deep.
func Restore(text string) (Value, error) {
	p := restorer{parser: parser{text: text}}
	for {
		if err := p.member(); err != nil {
			return "", err
		}
		for len(p.open) > 0 && p.exactly(p.open[len(p.open)-1].closer) {
			p.open = p.open[:len(p.open)-1]
		}
		switch {
		case len(p.open) == 0 && p.at < len(text):
			return "", p.expected("the end")
		case len(p.open) == 0:
			return Value(text), nil
		case p.open[len(p.open)-1].hasMembers && !p.exactly(", "):
			return "", p.expected(`", "`)
		}
	}
}

type restorer struct {
	parser
	open []container
}

type container struct {
	closer, lastKey string
	hasMembers      bool
}

func (p *restorer) exactly(token string) bool {
	found := strings.HasPrefix(p.text[p.at:], token)
	if found {
		p.at += len(token)
	}
	return found
}

// member reads any key, and then a scalar or an opening bracket.
func (p *restorer) member() error {
	if len(p.open) > 0 {
		if err := p.key(&p.open[len(p.open)-1]); err != nil {
			return err
		}
	}
	switch {
	case p.exactly("["):
		p.open = append(p.open, container{closer: "]"})
	case p.exactly("{"):
		p.open = append(p.open, container{closer: "}"})
	default:
		_, err := p.printedScalar()
		return err
	}
	return nil
}

func (p *restorer) key(in *container) error {
	isFirst := !in.hasMembers
	in.hasMembers = true
	if in.closer == "]" {
		return nil
	}
	key, err := p.printedScalar()
	if err != nil {
		return err
	}
	if key.TypeName() != "string" || !isFirst && compareKeys(in.lastKey, key.Text()) >= 0 || !p.exactly(": ") {
		return p.expected("keys in order, each with a colon and a space")
	}
	in.lastKey = key.Text()
	return nil
}

func (p *restorer) printedScalar() (Value, error) {
	start := p.at
	value, err := p.scalar()
	if err == nil && string(value) != p.text[start:p.at] {
		p.at = start
		return "", p.expected("a value as it is printed")
	}
	return value, err
}
