package files

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// readings is a set of ways to read text.
type readings uint16

const (
	asBoolean readings = 1 << iota
	// A number may have a decimal point or a decimal comma.
	withPoint
	withComma
	monthFirst
	dayFirst

	asNumber = withPoint | withComma
	asTime   = monthFirst | dayFirst
)

// traits is a set of things that some value of a column has.
type traits uint16

const (
	hasValue traits = 1 << iota
	hasPoint
	hasComma
	beyondBigint
	beyondNumeric
	// inexact is an exponent, an infinity or NaN.
	inexact
	hasClock
	hasZone
	hasShortYear
	// hasAccounting is a number that brackets or a last minus make negative.
	hasAccounting
	hasPlainInteger
	// unlikeList is a number whose separators could not be those of a list or an address.
	unlikeList
)

// survey is what the values of a column show about its type and spelling.
type survey struct {
	// possible is the readings that suit every value.
	possible readings
	seen     traits
	// tolerant makes it pass over values that suit no reading, as the column's type is known.
	tolerant bool
	// unordered is the first date whose meaning depends on the order, with its line.
	unordered     string
	unorderedLine int
	// currency is the sign of the first amount that has one.
	currency string
	// misfit is the value that left no reading, with its line.
	misfit     string
	misfitLine int
}

// spelled gives columns of known types the file's spelling. Where that matters and the options leave it
// open, it calls sample to add the first values to a survey for each column, perhaps while rows are parsed.
func (f *File) spelled(columns []Column, delimiter byte, sample func([]survey)) []Column {
	find := func(open readings, matters func(vector.Kind) bool) []survey {
		surveys := make([]survey, len(columns))
		for i, column := range columns {
			if matters(column.Type.Kind) {
				surveys[i] = survey{possible: open, tolerant: true}
			}
		}
		if slices.ContainsFunc(surveys, func(s survey) bool { return s.possible != 0 }) {
			sample(surveys)
		}
		return surveys
	}
	found := f.given
	if found.mark == 0 {
		found = f.spellingOf(find(asNumber, hasFraction), delimiter)
	}
	if found.order == 0 {
		found.findOrder = sync.OnceValue(func() readings { return f.spellingOf(find(asTime, isTime), delimiter).order })
	}
	numbers := sync.OnceValue(func() []survey { return find(asNumber, sqltype.IsNumber) })
	spelled := slices.Clone(columns)
	for i := range spelled {
		spelled[i].spelling = found
		spelled[i].spelling.currency = func() string { return numbers()[i].currency }
	}
	return spelled
}

func (s *survey) add(text string, line int) {
	if text = strings.TrimSpace(text); text == "" {
		return
	}
	var suits readings
	if s.possible&asBoolean != 0 && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")) {
		suits = asBoolean
	}
	if s.possible&asNumber != 0 && suits == 0 {
		suits = s.addNumber(text)
	}
	if s.possible&asTime != 0 && suits == 0 {
		suits = s.addTime(text, line)
	}
	s.seen |= hasValue
	if suits == 0 && s.tolerant {
		return
	}
	if s.possible != 0 && s.possible&suits == 0 {
		s.misfit, s.misfitLine = strings.Clone(shorten(text)), line
	}
	s.possible &= suits
}

var readingOfMark = map[byte]readings{'.': withPoint, ',': withComma}

func (s *survey) addNumber(text string) (suits readings) {
	// 007 and +4930123456 are codes.
	unsigned := strings.TrimPrefix(text, "-")
	if !s.tolerant && len(unsigned) > 1 && unsigned[0] == '0' && isDigit(unsigned[1]) {
		return 0
	}
	if value, ok := plainDecimal(text, '.'); ok && value.Scale == 0 {
		s.seen |= hasPlainInteger
		return asNumber
	} else if ok && (value.Scale != 3 || s.possible&withComma == 0) {
		s.seen |= hasPoint
		return withPoint
	}
	if slices.Contains([]string{"NaN", "Infinity", "inf"}, unsigned) {
		s.seen |= inexact
		return asNumber
	}
	a := readAmount(text)
	s.currency = cmp.Or(s.currency, strings.Clone(a.currency))
	if !s.tolerant && (a.currency != "" && a.currency != s.currency || a.currency == "" && text[0] == '+' && !hasCents(text)) {
		return 0
	}
	if a.isAccounting {
		s.seen |= hasAccounting
	}
	text = a.number
	if s.seen&unlikeList == 0 && strings.ContainsAny(text, ".,") && (a.currency != "" || !mayBeList(text)) {
		s.seen |= unlikeList
	}
	for mark, reading := range readingOfMark {
		respelled, ok := respell(text, mark)
		if !ok {
			continue
		}
		if strings.ContainsAny(respelled, "eE") {
			if _, err := sqltype.ParseFloat(respelled, vector.Float8); err != nil {
				continue
			}
			s.seen |= inexact
		} else if len(respelled) > decimal.WideDigits {
			s.seen |= beyondNumeric
		} else if _, err := strconv.ParseInt(respelled, 10, 64); err != nil && !strings.Contains(respelled, ".") {
			s.seen |= beyondBigint
		}
		suits |= reading
	}
	if strings.Contains(text, ".") {
		s.seen |= hasPoint
	}
	if strings.Contains(text, ",") {
		s.seen |= hasComma
	}
	// 030 123 456 is no number, and nothing says that 555 123 is one.
	if !s.tolerant && a.currency == "" && !strings.ContainsAny(text, ".,") && strings.ContainsAny(text, " '") {
		return 0
	}
	return suits
}

func (s *survey) addTime(text string, line int) (suits readings) {
	date, isYearLast := cutYearLast(text)
	// Once the type is known, only a date whose year comes last can show anything.
	if !isYearLast && (s.tolerant || !looksLikeDate(text)) {
		return 0
	}
	for _, order := range []readings{monthFirst, dayFirst} {
		if isYearLast {
			text = date.in(order)
		}
		if _, err := datetime.ParseTimestamp(text); err != nil {
			continue
		}
		if suits |= order; s.seen&hasClock == 0 && strings.Contains(text, ":") {
			s.seen |= hasClock
		}
		if s.seen&hasZone == 0 && len(text) > len("2000-01-01") && datetime.NamesZone(text) {
			s.seen |= hasZone
		}
		if !isYearLast {
			return asTime
		}
	}
	if suits != 0 && date.hasShortYear() {
		s.seen |= hasShortYear
	}
	if suits != 0 && s.unordered == "" && (!date.readsAlike() || date.hasShortYear()) {
		s.unordered, s.unorderedLine = date.in(monthFirst), line
	}
	return suits
}

// looksLikeDate keeps out what the parser of dates would take but is more likely a code or a version.
func looksLikeDate(text string) bool {
	if leadingDigits(text) == 4 && len(text) >= len("2000-1-1") && (text[4] == '-' || text[4] == '/') {
		return true
	}
	if len(text) >= len("2000.01.01") && leadingDigits(text) == 4 && text[4] == '.' && text[7] == '.' {
		return true
	}
	lower := strings.ToLower(text)
	return strings.ContainsAny(text, " -") && slices.ContainsFunc(monthNames, func(month string) bool { return strings.Contains(lower, month) })
}

var monthNames = strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")

// merge adds the survey of later rows.
func (s *survey) merge(later survey) {
	s.possible, s.seen = s.possible&later.possible, s.seen|later.seen
	if s.misfit == "" {
		s.misfit, s.misfitLine = later.misfit, later.misfitLine
	}
	s.currency = cmp.Or(s.currency, later.currency)
	if later.currency != "" && later.currency != s.currency {
		s.possible &^= asNumber
	}
	if s.unordered == "" {
		s.unordered, s.unorderedLine = later.unordered, later.unorderedLine
	}
}

// spellingOf completes what the options say by what the columns agree on.
func (f *File) spellingOf(surveys []survey, delimiter byte) spelling {
	var shown readings
	for _, s := range surveys {
		// 1.234.567 might be an address, and 1,2 between commas a list.
		if mark := s.possible & asNumber; mark == withPoint && (s.tolerant || s.seen&hasPoint != 0) ||
			mark == withComma && (s.tolerant || s.seen&hasComma != 0 && (delimiter != ',' || s.seen&unlikeList != 0)) {
			shown |= mark
		}
		if order := s.possible & asTime; order != asTime && s.seen&hasShortYear == 0 {
			shown |= order
		}
	}
	out := f.given
	out.mark = cmp.Or(out.mark, map[readings]byte{withPoint: '.', withComma: ','}[shown&asNumber])
	if out.order == 0 && shown&asTime != asTime {
		out.order = shown & asTime
	}
	out.doubtful = out.mark == 0 && delimiter == ';' && !f.delimiterGiven
	return out
}

// column returns the narrowest type that loses nothing, with the spelling to read it by.
func (s survey) column(file spelling) (Column, error) {
	c := Column{Type: vector.Text.Type(), spelling: file}
	c.spelling.currency = func() string { return s.currency }
	switch {
	case s.seen&hasValue == 0:
	case s.possible&asBoolean != 0:
		c.Type.Kind = vector.Bool
	case s.possible&asNumber != 0:
		c.Type.Kind, c.spelling.mark = s.number(file)
		if c.spelling.doubtful = file.doubtful && s.possible&withComma != 0; c.spelling.doubtful && s.seen&(hasPoint|hasComma) != 0 {
			c.Type.Kind, c.spelling.mark = vector.Numeric, 0 // Reading it fails, and says why.
		}
	case s.possible&asTime != 0:
		if own := s.possible & asTime; own != asTime && !file.shortYears {
			c.spelling.order = own
		}
		if s.unordered != "" && (c.spelling.order == 0 || s.seen&hasShortYear != 0 && !file.shortYears) {
			return c, errDateOrder(s.unordered)
		}
		if c.Type.Kind = vector.Date; s.seen&hasZone != 0 {
			c.Type.Kind = vector.TimestampTZ
		} else if s.seen&hasClock != 0 {
			c.Type.Kind = vector.Timestamp
		}
	}
	return c, nil
}

func (s survey) number(file spelling) (vector.Kind, byte) {
	mark, own, other := byte('.'), hasPoint, hasComma
	// Where the file's columns disagree, or show nothing, one that can be read in only one way is read so.
	standsAlone := file.mark == 0 && s.possible&withPoint == 0 && s.seen&unlikeList != 0
	if s.possible&withComma != 0 && (file.mark == ',' || standsAlone) {
		mark, own, other = ',', hasComma, hasPoint
	}
	// Separators of thousands are believed if the column has fractions too, or could be read either way in a file that has.
	either, onlyThousands := s.possible&asNumber == asNumber, s.seen&other != 0 && s.seen&own == 0
	switch {
	case mark == '.' && s.possible&withPoint == 0, onlyThousands && s.seen&unlikeList == 0 && (!either || file.mark == 0):
		return vector.Text, 0
	case s.seen&hasAccounting != 0 && s.seen&(hasPoint|hasComma|hasPlainInteger) == 0 && s.currency == "": // (212) may be an area code.
		return vector.Text, 0
	case onlyThousands && either && file.mark == 0:
		return vector.Numeric, 0 // Reading it fails, and says why.
	case s.seen&inexact != 0:
		return vector.Float8, mark
	case s.seen&beyondNumeric != 0:
		return vector.Text, 0
	case s.seen&(own|beyondBigint) != 0:
		return vector.Numeric, mark
	}
	return vector.Int8, mark
}
