package builtin

import (
	"crypto/sha1" //nolint:gosec // it is what SHA1() asks for
	"encoding/hex"
	"hash/crc32"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/expr/perlre"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func init() { ownFunctions = append(ownFunctions, catalog.addMySQLText) }

func (c catalog) addMySQLText() {
	c.total("mysql_substring(text, int4, int4?) text", mysqlSubstring)
	c.total("mysql_substring_index(text, text, int4) text", substringIndex)
	c.fallible("mysql_lpad(text, int4, text?) text", mysqlPad(true))
	c.fallible("mysql_rpad(text, int4, text?) text", mysqlPad(false))
	c.total("mysql_trim_both(text, text) text", trimRepeated(strings.CutPrefix, strings.CutSuffix))
	c.total("mysql_trim_leading(text, text) text", trimRepeated(strings.CutPrefix))
	c.total("mysql_trim_trailing(text, text) text", trimRepeated(strings.CutSuffix))
	c.fallible("mysql_locate(text, text, int4?) int4", locate)
	c.total("mysql_find_in_set(text, text) int4", findInSet)
	c.total("mysql_ascii(bytea) int4", func(r *row) error { return r.putInt(int((r.text(0) + "\x00")[0])) })
	c.total("mysql_crc32(bytea) int8", func(r *row) error { return r.putWord(int64(crc32.ChecksumIEEE(r.bytes(0)))) })
	c.total("mysql_sha1(bytea) text", func(r *row) error {
		sum := sha1.Sum(r.bytes(0)) //nolint:gosec // as above
		return r.putAppended(hex.AppendEncode(r.out.Data, sum[:]))
	})
	c.total("mysql_unhex(text) bytea", func(r *row) error {
		data, err := hex.AppendDecode(r.out.Data, []byte(strings.Repeat("0", len(r.text(0))%2)+r.text(0)))
		if err != nil {
			return r.putNull()
		}
		return r.putAppended(data)
	})
	c.fallible("mysql_regexp_instr(text, text) int4", withFirstMatch(func(r *row, found []int) error {
		if found == nil {
			return r.putInt(0)
		}
		return r.putInt(utf8.RuneCountInString(r.text(0)[:found[0]]) + 1)
	}))
	c.fallible("mysql_regexp_replace(text, text, text) text", mysqlRegexpReplace)
	c.fallible("mysql_json_extract(jsonb, text) jsonb", jsonExtract)
	c.total("mysql_json_unquote(jsonb) text", func(r *row) error { return r.putText(r.json(0).Text()) })
}

// mysqlSubstring counts a negative position from the end, and gives nothing for one outside the text.
func mysqlSubstring(r *row) error {
	text, start, count := r.text(0), r.int(1)-1, r.intOr(2, math.MaxInt32)
	if start < 0 {
		start += r.length(text) + 1
	}
	if start < 0 || count <= 0 {
		return nil
	}
	text = text[r.offset(text, start):]
	return r.putText(text[:r.offset(text, count)])
}

func substringIndex(r *row) error {
	text, separator, count := r.text(0), r.text(1), r.int(2)
	if separator == "" || count == 0 {
		return nil
	}
	if count < 0 {
		start := len(text)
		for ; count < 0; count++ {
			if start = strings.LastIndex(text[:start], separator); start < 0 {
				return r.putText(text)
			}
		}
		return r.putText(text[start+len(separator):])
	}
	for rest := text; ; count-- {
		_, after, found := strings.Cut(rest, separator)
		switch rest = after; {
		case !found:
			return r.putText(text)
		case count == 1:
			return r.putText(text[:len(text)-len(rest)-len(separator)])
		}
	}
}

func mysqlPad(onLeft bool) rowFunc {
	return func(r *row) error {
		text, length, filler := r.text(0), r.int(1), r.textOr(2, " ")
		missing := length - r.length(text)
		switch {
		case length < 0, missing > 0 && filler == "":
			return r.putNull()
		case missing <= 0:
			return r.putText(text[:r.offset(text, length)])
		case missing/r.length(filler)*len(filler) > maxValueSize:
			return errValueTooLarge
		}
		padding := strings.Repeat(filler, missing/r.length(filler)) + filler[:r.offset(filler, missing%r.length(filler))]
		if onLeft {
			return r.putText(padding + text)
		}
		return r.putText(text + padding)
	}
}

// trimRepeated removes a whole string, where btrim removes any of its characters.
func trimRepeated(cuts ...func(text, part string) (string, bool)) rowFunc {
	return func(r *row) error {
		text, part := r.text(0), r.text(1)
		for _, cut := range cuts {
			for found := part != ""; found; {
				text, found = cut(text, part)
			}
		}
		return r.putText(text)
	}
}

// locate looks for the first argument in the second. As in MySQL, a match has as many bytes as what is sought.
func locate(r *row) error {
	part, text, position, rules := r.text(0), r.text(1), r.intOr(2, 1), r.collation(0)
	if position < 1 || position > r.length(text)+1 {
		return r.putInt(0)
	}
	for text = text[r.offset(text, position-1):]; ; position++ {
		length := len(part)
		if rules.IsLatin1() {
			length = r.offset(text, r.length(part))
		}
		if length > len(text) {
			return r.putInt(0)
		}
		isWhole := length == len(text) || utf8.RuneStart(text[length])
		if isWhole && rules.CompareUnpadded(text[:length], part) == 0 {
			return r.putInt(position)
		}
		if err := r.Effort.Spend(length); err != nil || text == "" {
			return err
		}
		text = text[r.offset(text, 1):]
	}
}

func findInSet(r *row) error {
	position := 0
	for member := range strings.SplitSeq(r.text(1), ",") {
		position++
		if r.text(1) != "" && r.collation(0).CompareUnpadded(member, r.text(0)) == 0 {
			return r.putInt(position)
		}
	}
	return r.putInt(0)
}

func (r *row) perlRegexp() (*perlre.Regexp, error) {
	return prepared(r, r.text(1), func(pattern string) (*perlre.Regexp, error) {
		if err := r.Effort.Check(); err != nil {
			return nil, err
		}
		return perlre.Compile(pattern, r.collation(0).IgnoresCase())
	})
}

func withFirstMatch(use func(r *row, found []int) error) rowFunc {
	return func(r *row) error {
		re, err := r.perlRegexp()
		if err != nil {
			return err
		}
		found, err := re.Find(r.text(0), 0, &r.Effort)
		if err != nil {
			return err
		}
		return use(r, found)
	}
}

var dollarGroup = regexp.MustCompile(`\$\d`)

// mysqlRegexpReplace stops at an empty match, as MariaDB does.
func mysqlRegexpReplace(r *row) error {
	text, replacement, data, done := r.text(0), r.text(2), r.out.Data, 0
	if strings.Contains(replacement, "$") && dollarGroup.MatchString(replacement) {
		return sqlerr.WithHint(sqlerr.Unsupported("$ and a digit in REGEXP_REPLACE"), `write \\1 for a group`)
	}
	re, err := r.perlRegexp()
	for err == nil && !r.tooLarge(data) {
		var found []int
		if found, err = re.Find(text, done, &r.Effort); found == nil || found[0] == found[1] {
			break
		}
		data, done = appendReplacement(append(data, text[done:found[0]]...), replacement, text, found), found[1]
	}
	return r.tryAppended(append(data, text[done:]...), err)
}

func appendReplacement(dst []byte, replacement, text string, found []int) []byte {
	for {
		plain, rest, _ := strings.Cut(replacement, `\`)
		if dst = append(dst, plain...); rest == "" || len(dst) > 2*maxValueSize {
			return dst
		}
		switch group := 2 * int(rest[0]-'0'); {
		case rest[0] < '0' || rest[0] > '9':
			dst = append(dst, rest[0])
		case group < len(found) && found[group] >= 0:
			dst = append(dst, text[found[group]:found[group+1]]...)
		}
		replacement = rest[1:]
	}
}

var jsonPathStep = regexp.MustCompile(`^(?:\.([\pL\pN_$]+)|\."([^"\\]*)"|\[(\d{1,9})\])`)

// jsonStep is a key, or else an index.
type jsonStep struct {
	key   string
	index int
}

func jsonPath(path string) (steps []jsonStep, err error) {
	rest, ok := strings.CutPrefix(path, "$")
	for ok && rest != "" {
		match := jsonPathStep.FindStringSubmatch(rest)
		if ok = match != nil; ok {
			index, notIndex := strconv.Atoi(match[3])
			if notIndex != nil {
				index = -1
			}
			steps, rest = append(steps, jsonStep{match[1] + match[2], index}), rest[len(match[0]):]
		}
	}
	if !ok {
		return nil, sqlerr.Unsupported("the JSON path %q", path)
	}
	return steps, nil
}

// jsonExtract takes what is no array for an array of one.
func jsonExtract(r *row) error {
	steps, err := prepared(r, r.text(1), jsonPath)
	if err != nil {
		return err
	}
	value := r.json(0)
	for _, step := range steps {
		var found bool
		if value, found = step.from(value); !found {
			return r.putNull()
		}
	}
	return r.putText(string(value))
}

func (s jsonStep) from(value jsonb.Value) (jsonb.Value, bool) {
	switch {
	case s.index < 0:
		return value.Field(s.key)
	case value.IsArray():
		return value.Element(s.index)
	}
	return value, s.index == 0
}
