// Package jinja renders templates with gonja, and traces their output and their
// errors to a file and a line. It is the only package that knows gonja.
package jinja

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/nikolalohinski/gonja/v2/builtins"
	structures "github.com/nikolalohinski/gonja/v2/builtins/control_structures"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"
	"github.com/nikolalohinski/gonja/v2/tokens"

	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

var parsing = func() *config.Config {
	c := config.New()
	c.KeepTrailingNewline = true
	return c
}()

// markTag names the tag that rewrite inserts.
const markTag = "_mark"

var knownTags = []string{"if", "for", "set", "with", "do", "macro", "call", "filter", "raw", "break", "continue"}

// Template is a parsed template.
type Template struct {
	root  *nodes.Template
	start sqltext.Place
	// keywords are the names that come before "=".
	keywords []*tokens.Token
}

// Macros holds macros by name.
type Macros map[string]*nodes.Macro

// Parse parses source, which begins at start.
func Parse(source string, start sqltext.Place) (t *Template, err error) {
	tags := &tagSet{file: start.File, open: start}
	defer func() {
		if recovered := recover(); recovered != nil {
			err = tags.open.Errorf("invalid template: %v", recovered)
		}
	}()
	lexed, err := lex(source, start)
	if err != nil {
		return nil, err
	}
	root, err := parser.NewParser(start.File, tokens.NewStream(rewrite(lexed)), parsing, nil, tags).Parse()
	if err != nil {
		return nil, tags.explain(err)
	}
	t = &Template{root: root, start: start}
	for i, token := range lexed {
		if token.Type == tokens.Assign {
			t.keywords = append(t.keywords, lexed[i-1])
		}
	}
	return t, nil
}

// AddTo adds the macros that t defines.
func (t *Template) AddTo(macros Macros) error {
	for name, macro := range t.root.Macros {
		if macros[name] != nil {
			return sqltext.Place{File: t.start.File, Line: macro.Location.Line}.Errorf("the macro %s is defined twice", name)
		}
		macros[name] = macro
	}
	return nil
}

// tagSet gives the parser its tags, and notes where the parser is.
type tagSet struct {
	file string
	// open is the tag being parsed, and unknown the name of one that does not exist.
	open    sqltext.Place
	unknown string
}

func (s *tagSet) Get(name string) (parser.ControlStructureParser, bool) {
	if name == markTag {
		return s.parseMark, true
	}
	if !slices.Contains(knownTags, name) {
		s.unknown = name
		return nil, false
	}
	parse, _ := builtins.ControlStructures.Get(name)
	return func(p, args *parser.Parser) (nodes.ControlStructure, error) {
		begin := s.open
		parsed, err := parse(p, args)
		if _, placed := errors.AsType[*sqltext.Error](err); err != nil && !placed && strings.Contains(err.Error(), "Unexpected EOF, expected tag") {
			return nil, begin.Errorf("{%% %s %%} has no {%% end%[1]s %%}", name)
		}
		if macro, ok := parsed.(*structures.MacroControlStructure); ok {
			return definition{macro.Macro}, err
		}
		return parsed, err
	}, true
}

func (s *tagSet) parseMark(_, args *parser.Parser) (nodes.ControlStructure, error) {
	token := args.Current()
	s.open = sqltext.Place{File: s.file, Line: token.Line, Column: token.Col}
	return &mark{token, s.open, token.Val == "true"}, nil
}

func (s *tagSet) explain(err error) error {
	if placed, ok := errors.AsType[*sqltext.Error](err); ok {
		return placed
	}
	if name := s.unknown; name != "" {
		return s.open.Errorf("unexpected tag {%% %s %%}%s", name, sqltext.Suggestion(name, append([]string{"endif", "endfor", "else", "elif"}, knownTags...)))
	}
	syntax, ok := errors.AsType[*parser.SyntaxError](err)
	if !ok {
		return s.open.Errorf("invalid tag: %s", rootCause(err))
	}
	if syntax.Line == 0 {
		return s.open.Errorf("invalid tag: %s", tidy(syntax.Message))
	}
	at := sqltext.Place{File: s.file, Line: syntax.Line, Column: syntax.Column}
	return at.Errorf("invalid tag near %q: %s", syntax.Raw, tidy(syntax.Message))
}

// wrapping matches what each level of gonja puts before an error.
var wrapping = regexp.MustCompile(`^(?s:.*)(?:[Uu]nable to (?:render expression|execute|parse|evaluate (?:target|left|right|filter|param))[^:]*(?:: [^:]*\))?): `)

func rootCause(err error) string { return tidy(wrapping.ReplaceAllString(err.Error(), "")) }

func tidy(message string) string {
	if message == "" {
		return "syntax error"
	}
	return strings.ToLower(message[:1]) + strings.TrimSuffix(message[1:], ".")
}
