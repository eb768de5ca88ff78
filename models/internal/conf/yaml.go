package conf

import (
	"errors"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

var (
	yamlError    = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	bareTemplate = regexp.MustCompile(`^( *(?:- +)*(?:[\w+-]+: +|- +))(\{\{.*?)(\s+#[^'"]*|\s*)$`)
	blockScalar  = regexp.MustCompile(`^( *(?:- +)*?)(?:[\w+-]+:|-) +[|>][-+\d]*\s*(?:#.*)?$`)
)

// mostValues bounds what aliases can expand to.
const mostValues = 1 << 20

// ReadYAML reads a file of one document. After a mistake it returns an absent value.
func (p *Problems) ReadYAML(fsys fs.FS, name string) Value {
	text, err := ReadText(fsys, name)
	if err != nil {
		p.Add(err)
		return Value{problems: p}
	}
	return p.ParseYAML(text, name)
}

// ParseYAML is ReadYAML for a file's text.
func (p *Problems) ParseYAML(text, name string) Value {
	root := Value{Place: sqltext.Place{File: name}, problems: p}
	decoder := yaml.NewDecoder(strings.NewReader(quoteTemplates(text)))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			p.Add(syntaxError(err, name, text))
			return Value{Place: root.Place, problems: p}
		}
		value := (&converter{file: name, problems: p}).convert(document.Content[0], 0)
		if root.IsSet() && value.IsSet() {
			value.Failf("the file has a second YAML document")
		} else if value.IsSet() {
			root = value
		}
	}
}

func syntaxError(err error, name, text string) error {
	parts := yamlError.FindStringSubmatch(err.Error())
	if parts == nil {
		return sqltext.Place{File: name}.Wrap(err)
	}
	line, _ := strconv.Atoi(parts[1]) // It is 0 if the message has none.
	if tab := strings.Index(text, "\n\t"); tab >= 0 {
		parts[2] += "; indent with spaces, not tabs"
	}
	return sqltext.Place{File: name, Line: line}.Errorf("invalid YAML: %s", parts[2])
}

// quoteTemplates quotes values that begin with {{. People write them bare, and YAML would see a mapping.
func quoteTemplates(text string) string {
	lines := strings.Split(text, "\n")
	blockIndent := -1
	for i, line := range lines {
		content := strings.TrimLeft(line, " ")
		if blockIndent >= 0 && (content == "" || len(line)-len(content) > blockIndent) {
			continue
		}
		blockIndent = -1
		if parts := blockScalar.FindStringSubmatch(line); parts != nil {
			blockIndent = len(parts[1])
		} else if parts := bareTemplate.FindStringSubmatch(line); parts != nil {
			lines[i] = parts[1] + "'" + strings.ReplaceAll(parts[2], "'", "''") + "'"
		}
	}
	return strings.Join(lines, "\n")
}

type converter struct {
	file     string
	problems *Problems
	count    int
}

func (c *converter) convert(node *yaml.Node, depth int) Value {
	const deepest = 200
	v := Value{Place: sqltext.Place{File: c.file, Line: node.Line}, problems: c.problems}
	if c.count++; c.count > mostValues || depth > deepest {
		c.count = mostValues
		c.problems.Add(sqltext.Place{File: c.file}.Errorf("the YAML nests or repeats itself without end"))
		return v
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.convert(node.Alias, depth+1)
	case yaml.SequenceNode:
		items := []Value{}
		for _, item := range node.Content {
			items = append(items, c.convert(item, depth+1))
		}
		v.data = items
	case yaml.MappingNode:
		v.data = c.entries(node, depth)
	default:
		if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
			v.Place.Line++
		}
		v.spelling = node.Value
		if node.Tag == "!!timestamp" {
			v.data = node.Value
		} else if err := node.Decode(&v.data); err != nil {
			v.Failf("invalid value %q", node.Value)
		}
	}
	return v
}

func (c *converter) entries(node *yaml.Node, depth int) []Entry {
	entries, merged, seen := []Entry{}, []Entry{}, map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], c.convert(node.Content[i+1], depth+1)
		at := sqltext.Place{File: c.file, Line: key.Line}
		switch {
		case key.Tag == "!!merge":
			for _, source := range value.OneOrMore() {
				merged = append(merged, source.Entries()...)
			}
		case seen[key.Value]:
			c.problems.Add(at.Errorf("the key %q is given twice", key.Value))
		default:
			seen[key.Value], value.key = true, key.Value
			entries = append(entries, Entry{key.Value, at, value})
		}
	}
	for _, entry := range merged {
		if !seen[entry.Key] {
			seen[entry.Key] = true
			entries = append(entries, entry)
		}
	}
	return entries
}
