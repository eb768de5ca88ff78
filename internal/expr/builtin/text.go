package builtin

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/pattern"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func (c catalog) addText() {
	for _, t := range []string{"text", "bytea"} {
		// Only running out of room fails a concatenation, and plans need not guard against that.
		c.total(forType(t, "||(T, T) T"), func(r *row) error { return r.putAppended(append(append(r.out.Data, r.text(0)...), r.text(1)...)) })
		c.total(forType(t, "length(T) int4"), func(r *row) error { return r.putInt(r.firstLength()) })
		c.total(forType(t, "octet_length(T) int4"), func(r *row) error { return r.putInt(len(r.text(0))) })
		c.total(forType(t, "bit_length(T) int4"), func(r *row) error { return r.putInt(8 * len(r.text(0))) })
		c.total(forType(t, "position strpos(T, T) int4"), position)
		c.slicing(forType(t, "substring substr(T, int4, int4?) T"), 0, substring)
		c.fallible(forType(t, "overlay(T, T, int4, int4?) T"), overlay)
	}
	c.total("char_length character_length(text) int4", func(r *row) error { return r.putInt(r.firstLength()) })
	c.total("lower(text) text", recase(pattern.AppendLower, asciiLower))
	c.total("upper(text) text", recase(pattern.AppendUpper, asciiUpper))
	c.total("initcap(text) text", recase(pattern.AppendCapitalized, asciiCapitalized))
	c.slicing("left(text, int4) text", Total, func(r *row) error { return r.putPart(0, r.cutPoint(r.int(1))) })
	c.slicing("right(text, int4) text", Total, func(r *row) error {
		if r.int(1) == 0 {
			return nil
		}
		return r.putPart(r.cutPoint(-r.int(1)), len(r.text(0)))
	})
	c.slicing("btrim(text, text?) text", Total, trim(true, true))
	c.slicing("ltrim(text, text?) text", Total, trim(true, false))
	c.slicing("rtrim(text, text?) text", Total, trim(false, true))
	c.fallible("lpad(text, int4, text?) text", pad(true))
	c.fallible("rpad(text, int4, text?) text", pad(false))
	c.fallible("repeat(text, int4) text", func(r *row) error {
		if len(r.text(0))*r.int(1) > maxValueSize {
			return errValueTooLarge
		}
		return r.putText(strings.Repeat(r.text(0), max(r.int(1), 0)))
	})
	c.total("replace(text, text, text) text", replace)
	c.total("translate(text, text, text) text", translate)
	c.total("reverse(text) text", func(r *row) error {
		characters := []rune(r.text(0))
		slices.Reverse(characters)
		return r.putText(string(characters))
	})
	c.fallible("split_part(text, text, int4) text", splitPart)
	c.total("starts_with ^@(text, text) bool", func(r *row) error { return r.putBool(strings.HasPrefix(r.text(0), r.text(1))) })
	c.total("ascii(text) int4", func(r *row) error {
		character, size := utf8.DecodeRuneInString(r.text(0))
		return r.putInt(int(character) * min(size, 1))
	})
	c.fallible("chr(int4) text", chr)
	c.total("to_hex(int4) text", func(r *row) error { return r.putText(strconv.FormatUint(uint64(uint32(r.word(0))), 16)) })
	c.total("to_hex(int8) text", func(r *row) error { return r.putText(strconv.FormatUint(uint64(r.word(0)), 16)) })
	c.define("concat(any...) text", Total|CalledOnNull, func(r *row) error { return r.join("", 0) })
	c.define("concat_ws(text, any...) text", Total|CalledOnNull, func(r *row) error {
		if r.isNull(0) {
			return r.putNull()
		}
		return r.join(r.text(0), 1)
	})
}

// slicing adds a function whose result, set by putPart, shares the bytes of its first argument.
func (c catalog) slicing(signature string, traits Traits, compute rowFunc) {
	c.kernel(signature, traits, slicer(compute))
}

func slicer(compute rowFunc) Kernel {
	return func(call *Call) (*vector.Vector, error) {
		out, err := eachRow(call, true, compute)
		if err == nil {
			out.Data = call.Args[0].Data
		}
		return out, err
	}
}

func (r *row) putPart(from, to int) error {
	if from >= to {
		return nil
	}
	return r.putWord(vector.Ref(r.int(0)>>32+from, to-from))
}

func (r *row) countsBytes() bool { return r.Args[0].Type.Kind == vector.Bytea }

// length counts characters, or bytes in a function of bytea.
func (r *row) length(text string) int {
	if r.countsBytes() {
		return len(text)
	}
	return utf8.RuneCountInString(text)
}

// offset returns how many bytes of text have a length of n.
func (r *row) offset(text string, n int) int {
	if n >= len(text) || r.countsBytes() {
		return max(0, min(n, len(text)))
	}
	for i := range text {
		if n--; n < 0 {
			return i
		}
	}
	return len(text)
}

// cutPoint is offset in the first argument, from the end if n is negative.
func (r *row) cutPoint(n int) int {
	if n < 0 {
		n += r.firstLength()
	}
	return r.firstOffset(n)
}

var errNegativeLength = sqlerr.New(sqlerr.SubstringError, "negative substring length not allowed")

func substring(r *row) error {
	text, skipped, count := r.text(0), r.int(1)-1, r.intOr(2, math.MaxInt/2)
	if count < 0 {
		return errNegativeLength
	}
	from := r.firstOffset(skipped)
	return r.putPart(from, from+r.offset(text[from:], count+min(skipped, 0)))
}

func position(r *row) error {
	before, _, found := strings.Cut(r.text(0), r.text(1))
	if !found {
		return nil
	}
	return r.putInt(r.length(before) + 1)
}

func overlay(r *row) error {
	text, start := r.text(0), r.int(2)
	end := start + r.intOr(3, r.length(r.text(1)))
	if start <= 0 {
		return errNegativeLength
	}
	if end > math.MaxInt32 {
		return sqlerr.New(sqlerr.NumericOutOfRange, "integer out of range")
	}
	return r.putText(text[:r.offset(text, start-1)] + r.text(1) + text[r.offset(text, end-1):])
}

func recase(today, inFirstRevision func(dst []byte, text string) []byte) rowFunc {
	return func(r *row) error {
		if r.Predates(SecondRevision) {
			return r.putAppended(inFirstRevision(r.out.Data, r.text(0)))
		}
		return r.putAppended(today(r.out.Data, r.text(0)))
	}
}

func trim(left, right bool) rowFunc {
	return func(r *row) error {
		text, characters, from := r.text(0), r.textOr(1, " "), 0
		if len(characters) > longestScannedSet {
			return r.trimMany(characters, left, right)
		}
		if right {
			text = strings.TrimRight(text, characters)
		}
		if left {
			from = len(text) - len(strings.TrimLeft(text, characters))
		}
		return r.putPart(from, len(text))
	}
}

func (r *row) trimMany(characters string, left, right bool) error {
	places, _ := prepared(r, characters, placesOf)
	isListed := func(character rune) bool {
		_, found := places[character]
		return found
	}
	text, from := r.text(0), 0
	if right {
		text = strings.TrimRightFunc(text, isListed)
	}
	if left {
		from = len(text) - len(strings.TrimLeftFunc(text, isListed))
	}
	return r.putPart(from, len(text))
}

func pad(left bool) rowFunc {
	return func(r *row) error {
		text, fill := r.text(0), r.textOr(2, " ")
		missing := r.int(1) - r.length(text)
		if missing <= 0 || fill == "" {
			return r.putText(text[:r.offset(text, r.int(1))])
		}
		copies := missing / r.length(fill)
		if copies*len(fill) > maxValueSize {
			return errValueTooLarge
		}
		padding := strings.Repeat(fill, copies) + fill[:r.offset(fill, missing%r.length(fill))]
		if left {
			text, padding = padding, text
		}
		return r.putAppended(append(append(r.out.Data, text...), padding...))
	}
}

func replace(r *row) error {
	text, from, to := r.text(0), r.text(1), r.text(2)
	data := r.out.Data
	for from != "" && !r.tooLarge(data) {
		before, after, found := strings.Cut(text, from)
		if !found {
			break
		}
		data, text = append(append(data, before...), to...), after
	}
	return r.putAppended(append(data, text...))
}

func translate(r *row) error {
	from, to, data := []rune(r.text(1)), []rune(r.text(2)), r.out.Data
	var places map[rune]int
	if len(from) > longestScannedSet {
		places, _ = prepared(r, r.text(1), placesOf)
	}
	for _, character := range r.text(0) {
		i, isListed := 0, false
		if places != nil {
			i, isListed = places[character]
		} else {
			i = slices.Index(from, character)
			isListed = i >= 0
		}
		if !isListed {
			data = utf8.AppendRune(data, character)
		} else if i < len(to) {
			data = utf8.AppendRune(data, to[i])
		}
	}
	return r.putAppended(data)
}

func splitPart(r *row) error {
	text, separator, n := r.text(0), r.text(1), r.int(2)
	switch {
	case n == 0:
		return invalidParameter("field position must not be zero")
	case separator == "" && (n == 1 || n == -1):
		return r.putText(text)
	case separator == "":
		return nil
	}
	if index := r.partOffsets(separator); index != nil {
		offsets := *index
		if n < 0 {
			n += len(offsets)
		}
		if n < 1 || n >= len(offsets) {
			return nil
		}
		return r.putText(text[offsets[n-1] : int(offsets[n])-len(separator)])
	}
	if n < 0 {
		n += strings.Count(text, separator) + 2
	}
	for part := range strings.SplitSeq(text, separator) {
		if n--; n == 0 {
			return r.putText(part)
		}
	}
	return nil
}

func chr(r *row) error {
	switch character := rune(r.word(0)); {
	case character < 0:
		return invalidParameter("character number must be positive")
	case character == 0 || !utf8.ValidRune(character):
		return sqlerr.New(sqlerr.LimitExceeded, "requested character %d is not valid in text", character)
	default:
		return r.putAppended(utf8.AppendRune(r.out.Data, character))
	}
}

// join concatenates the arguments from first on that are not NULL.
func (r *row) join(separator string, first int) error {
	data, before := r.out.Data, ""
	for k := first; k < len(r.Args) && !r.tooLarge(data); k++ {
		if !r.isNull(k) {
			data, before = r.appendOutput(append(data, before...), k), separator
		}
	}
	return r.putAppended(data)
}
