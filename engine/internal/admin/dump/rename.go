package dump

import (
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// rename replaces the name, qualified or not, that starts at a place.
type rename struct {
	at   sqlerr.Pos
	text string
}

const identifier = `(?:(?:[uU]&)?"(?:[^"]|"")*"|[\w$[:^ascii:]]+)`

var qualifiedName = regexp.MustCompile(`^` + identifier + `(?:\s*\.\s*` + identifier + `)*`)

func applyRenames(text string, renames []rename) string {
	replacements := map[sqlerr.Pos]string{}
	for _, r := range renames {
		replacements[r.at] = r.text
	}
	var out strings.Builder
	at, skipUntil := sqlerr.Pos{Line: 1, Column: 1}, 0
	for offset, character := range text {
		if replacement, ok := replacements[at]; ok {
			old := qualifiedName.FindString(text[offset:])
			if skipUntil = offset + len(old); strings.Contains(old, `"`) {
				// A quoted name may touch the words around it.
				replacement = " " + replacement + " "
			}
			out.WriteString(replacement)
		}
		if offset >= skipUntil {
			out.WriteString(text[offset : offset+utf8.RuneLen(character)])
		}
		if at.Column++; character == '\n' {
			at = sqlerr.Pos{Line: at.Line + 1, Column: 1}
		}
	}
	return out.String()
}

// tableRefs lists the relations that a syntax tree names, at any depth.
func tableRefs(tree any) (refs []*sqlparse.TableRef) {
	var walk func(reflect.Value)
	walk = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Pointer, reflect.Interface:
			if ref, ok := v.Interface().(*sqlparse.TableRef); ok && ref != nil {
				refs = append(refs, ref)
			} else {
				walk(v.Elem())
			}
		case reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		case reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() {
					walk(value)
				}
			}
		default:
		}
	}
	walk(reflect.ValueOf(tree))
	return refs
}
