package jinja

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nikolalohinski/gonja/v2/tokens"

	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

// The functions in this file rewrite gonja's tokens before it parses them. They
// add the marks that trace output to its source, and turn Jinja that gonja
// misreads into forms that it knows.

// masks hide from the lexer what it stumbles over, and keep every offset.
var masks = strings.NewReplacer("\n", " ", `\\`, "__")

var escapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\r`, "\r", `\'`, "'", `\"`, `"`)

var stringLiteral = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`)

// lex returns the tokens of source but white space and comments, with their true text and lines.
func lex(source string, start sqltext.Place) ([]*tokens.Token, error) {
	stream := tokens.LexAll(masks.Replace(source), parsing)
	all := []*tokens.Token{stream.Current()}
	for !stream.End() {
		stream.Next()
		all = append(all, stream.Current())
	}
	var kept []*tokens.Token
	var open *tokens.Token
	at, offset, brackets := start, 0, 0
	for i, token := range all {
		if token.Type == tokens.Error || token.Type == tokens.EOF {
			return kept, unclosed(open, token, start)
		}
		from, to := token.Pos, token.Pos+len(token.Val)
		if token.Type == tokens.Data {
			if i > 0 && strings.HasPrefix(all[i-1].Val, "-") {
				from = to - len(strings.TrimLeft(source[from:to], " \t\n"))
			}
			if all[i+1].Type != tokens.Error && strings.HasSuffix(all[i+1].Val, "-") {
				to = from + len(strings.TrimRight(source[from:to], " \t\n"))
			}
		}
		at, offset = at.After(source[offset:from]), from
		token.Line, token.Col = at.Line, at.Column
		switch token.Type {
		case tokens.BlockBegin, tokens.VariableBegin, tokens.CommentBegin:
			open = token
		case tokens.BlockEnd, tokens.VariableEnd, tokens.CommentEnd:
			if brackets != 0 {
				return nil, unclosed(open, token, start)
			}
			open = nil
		case tokens.LeftParenthesis, tokens.LeftBracket, tokens.LeftBrace:
			brackets++
		case tokens.RightParenthesis, tokens.RightBracket, tokens.RightBrace:
			brackets--
		case tokens.Data:
			token.Val = source[from:to]
		case tokens.String:
			quoted := stringLiteral.FindString(source[from:])
			token.Val = strings.ReplaceAll(escapes.Replace(quoted[1:len(quoted)-1]), `\`, `\\`)
		}
		isComment := token.Type == tokens.CommentEnd || open != nil && open.Type == tokens.CommentBegin
		if !isComment {
			kept = append(kept, token)
		}
	}
	return kept, nil
}

// unclosed returns the error, if any, for the token at which lexing stopped.
func unclosed(open, last *tokens.Token, start sqltext.Place) error {
	switch {
	case open != nil:
		at := sqltext.Place{File: start.File, Line: open.Line, Column: open.Col}
		return at.Errorf("the tag that begins with %s is not closed, or has an unmatched quote or bracket", open.Val)
	case last.Type == tokens.Error:
		return start.Errorf("%s", last.Val)
	}
	return nil
}

// rewrite returns the tokens with a mark before each piece of text and each tag.
func rewrite(in []*tokens.Token) []*tokens.Token {
	var out []*tokens.Token
	inRaw := false
	for len(in) > 0 {
		length := 1
		if in[0].Type != tokens.Data {
			length += slices.IndexFunc(in, func(t *tokens.Token) bool { return t.Type == tokens.BlockEnd || t.Type == tokens.VariableEnd })
		}
		piece := in[:length]
		if in = in[length:]; !inRaw {
			kind := strconv.FormatBool(piece[0].Type == tokens.Data)
			out = append(out, like(piece[0], tokens.BlockBegin, "{%"), like(piece[0], tokens.Name, markTag),
				like(piece[0], tokens.Name, kind), like(piece[0], tokens.BlockEnd, "%}"))
		}
		if piece[0].Type != tokens.Data {
			inRaw = piece[0].Type == tokens.BlockBegin && piece[1].Val == "raw"
			piece = rewriteTag(piece)
		}
		out = append(out, piece...)
	}
	return out
}

func like(model *tokens.Token, kind tokens.Type, text string) *tokens.Token {
	return &tokens.Token{Type: kind, Val: text, Line: model.Line, Col: model.Col}
}

func rewriteTag(tag []*tokens.Token) []*tokens.Token {
	if tag[0].Type == tokens.BlockBegin && len(tag) > 2 {
		switch name := tag[1]; name.Val {
		case "test": // A generic test is a macro.
			name.Val, tag[2].Val = "macro", "test_"+tag[2].Val
		case "endtest":
			name.Val = "endmacro"
		}
	}
	out, _ := rewriteBrackets(tag, false)
	if last := len(out) - 1; last > 5 && out[1].Val == "set" && out[3].Type == tokens.Assign && out[4].Type == tokens.LeftBracket {
		value := conditional(out[4:last])
		return slices.Concat(out[:4], []*tokens.Token{like(out[4], tokens.Name, mutableName)}, enclose(value, "()"), out[last:])
	}
	return out
}

// rewriteBrackets drops trailing commas and rewrites conditionals inside brackets.
// If nested, it stops at the bracket that closes in, and returns the tokens from there on.
func rewriteBrackets(in []*tokens.Token, nested bool) (out, rest []*tokens.Token) {
	var item []*tokens.Token
	endItem := func() {
		if nested {
			item = conditional(item)
		}
		out, item = append(out, item...), nil
	}
	for len(in) > 0 {
		token := in[0]
		switch token.Type {
		case tokens.RightParenthesis, tokens.RightBracket, tokens.RightBrace:
			// The comma of (x,) makes a tuple.
			if last := len(out) - 1; item == nil && last > 0 && out[last].Type == tokens.Comma &&
				(token.Type != tokens.RightParenthesis || slices.ContainsFunc(out[:last], separates)) {
				out = out[:last]
			}
			endItem()
			return out, in
		case tokens.LeftParenthesis, tokens.LeftBracket, tokens.LeftBrace:
			isCall := len(item) > 0 && item[len(item)-1].Type == tokens.Name && token.Type == tokens.LeftParenthesis
			var inner []*tokens.Token
			inner, in = rewriteBrackets(in[1:], true)
			if last := len(inner) - 1; isCall && last > 0 && inner[last].Type == tokens.Comma {
				inner = inner[:last]
			}
			item = append(append(append(item, token), inner...), in[0])
		case tokens.Comma, tokens.Assign, tokens.Colon:
			endItem()
			out = append(out, token)
		default:
			item = append(item, token)
		}
		in = in[1:]
	}
	endItem()
	return out, nil
}

func separates(t *tokens.Token) bool { return t.Type == tokens.Comma || t.Type == tokens.Assign }

// conditional turns "a if c else b", which gonja knows only as a whole tag, into "((c) and [a] or [b])[0]".
func conditional(item []*tokens.Token) []*tokens.Token {
	word := func(name string) int {
		return slices.IndexFunc(item, func(t *tokens.Token) bool { return t.Type == tokens.Name && t.Val == name })
	}
	ifAt, elseAt := word("if"), word("else")
	if ifAt < 1 || ifAt == len(item)-1 || elseAt == len(item)-1 || elseAt >= 0 && elseAt <= ifAt+1 {
		return item
	}
	at := item[ifAt]
	condition, otherwise := item[ifAt+1:], []*tokens.Token{like(at, tokens.String, "")}
	if elseAt >= 0 {
		condition, otherwise = item[ifAt+1:elseAt], conditional(item[elseAt+1:])
	}
	choice := slices.Concat(enclose(condition, "()"), []*tokens.Token{like(at, tokens.And, "and")},
		enclose(item[:ifAt], "[]"), []*tokens.Token{like(at, tokens.Or, "or")}, enclose(otherwise, "[]"))
	return append(enclose(choice, "()"), enclose([]*tokens.Token{like(at, tokens.Integer, "0")}, "[]")...)
}

func enclose(inner []*tokens.Token, brackets string) []*tokens.Token {
	left, right := tokens.LeftParenthesis, tokens.RightParenthesis
	if brackets == "[]" {
		left, right = tokens.LeftBracket, tokens.RightBracket
	}
	return slices.Concat([]*tokens.Token{like(inner[0], left, brackets[:1])}, inner, []*tokens.Token{like(inner[0], right, brackets[1:])})
}
