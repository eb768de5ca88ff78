package datetime

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// This is how the first revision of the functions used a template. In reading, the last of two conflicting fields won.

func (p *piece) keepFirstRevision() {
	switch p.name {
	case "TZM":
		p.field = &field{name: p.name, width: 2, calendar: true, number: parts.offsetMinutes}
	case "Y,YYY":
		p.ordinal, p.field = "", &field{name: p.name, word: func(p parts) string {
			return fmt.Sprintf("%d,%03d", p.shownYear()/1000, magnitude(p.shownYear()%1000))
		}}
	}
}

// scanned holds the fields read so far, by the main name of each.
type scanned map[string]int64

// ParseAsFirstRevision is Parse for what keeps that revision.
func (t Template) ParseAsFirstRevision(text string) (Moment, error) {
	values, rest := scanned{}, text
	for i, p := range t {
		if rest == "" {
			break
		}
		if p.field == nil {
			rest = skipLiteral(rest, p.text, i+1 < len(t) && t[i+1].field != nil && t[i+1].name == "TZH")
			continue
		}
		// A number that another field follows directly takes only its own width.
		fixed := i+1 < len(t) && t[i+1].field != nil && t[i+1].number != nil && !p.unpadded && p.ordinal == ""
		var err error
		if rest, err = values.scan(p.field, strings.TrimLeft(rest, " "), fixed); err != nil {
			return Moment{}, err
		}
		rest = rest[min(len(p.ordinal), len(rest)):]
	}
	return values.moment(text)
}

func isSeparator(c byte) bool { return c < utf8.RuneSelf && !isDigit(c) && !isLetter(c) }

// skipLiteral passes over a character for each of literal's, except that a
// separator in the template passes only over a separator.
func skipLiteral(text, literal string, beforeOffset bool) string {
	for _, c := range literal {
		if text == "" || beforeOffset && text[0] == '-' {
			break
		}
		if _, size := utf8.DecodeRuneInString(text); c >= utf8.RuneSelf || !isSeparator(byte(c)) || isSeparator(text[0]) {
			text = text[size:]
		}
	}
	return text
}

func (s scanned) scan(f *field, text string, fixed bool) (rest string, err error) {
	switch f.name {
	case "MONTH":
		return s.scanWord(f, "MM", text, monthNames, 0)
	case "MON":
		return s.scanWord(f, "MM", text, monthNames, 3)
	case "DAY":
		return s.scanWord(f, "D", text, dayNames, 0)
	case "DY":
		return s.scanWord(f, "D", text, dayNames, 3)
	case "AM", "PM":
		return s.scanWord(f, "AM", text, []string{"AM", "PM"}, 0)
	case "A.M.", "P.M.":
		return s.scanWord(f, "AM", text, []string{"A.M.", "P.M."}, 0)
	case "AD", "BC":
		return s.scanWord(f, "AD", text, []string{"AD", "BC"}, 0)
	case "A.D.", "B.C.":
		return s.scanWord(f, "AD", text, []string{"A.D.", "B.C."}, 0)
	case "TZH":
		if text, s["west"] = strings.TrimPrefix(text, "+"), 0; strings.HasPrefix(text, "-") {
			text, s["west"] = text[1:], 1
		}
	case "YYYY", "YYY", "YY", "Y", "IYYY", "IW", "ID", "MM", "DD", "DDD", "D", "Q", "J", "TZM",
		"HH24", "HH12", "HH", "MI", "SS", "SSSS", "SSSSS", "MS", "US":
	default:
		if !f.isFraction() {
			return "", sqlerr.Unsupported("the pattern %s in to_date or to_timestamp", f.name)
		}
	}
	digits, rest := cutWhile(text, isDigit)
	if width := max(f.width, 1); fixed && len(digits) >= width {
		digits, rest = text[:width], text[width:]
	} else if fixed || digits == "" {
		return "", invalidField(f, text)
	}
	name, value := f.name, number(digits)
	switch {
	case f.isFraction():
		if name, value = "US", fractionOf(digits); len(digits) > f.width && !strings.HasPrefix(f.name, "FF") {
			return "", fieldRangeError(text)
		}
		if strings.HasPrefix(f.name, "FF") {
			value = RoundTimestamp(millennium+value, f.width) - millennium
		}
	case name[0] == 'Y':
		if name = "YYYY"; f.width < 4 && len(digits) < 4 {
			value = nearestYear(value)
		}
	case name == "HH12":
		name = "HH"
	case name == "SSSSS":
		name = "SSSS"
	}
	s[name] = value
	return rest, nil
}

func invalidField(f *field, text string) error {
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid value %q for %q", text, f.name)
}

// scanWord stores under key the number, from 1, of the word that text begins with.
func (s scanned) scanWord(f *field, key, text string, words []string, length int) (string, error) {
	for i, word := range words {
		word = word[:cmp.Or(length, len(word))]
		if len(text) >= len(word) && strings.EqualFold(text[:len(word)], word) {
			s[key] = int64(i + 1)
			return text[len(word):], nil
		}
	}
	return "", invalidField(f, text)
}

func (s scanned) moment(text string) (Moment, error) {
	hour := s["HH24"]
	if twelve, ok := s["HH"]; ok || s["AM"] != 0 {
		if hour = cmp.Or(twelve, hour); hour < 1 || hour > 12 {
			return Moment{}, sqlerr.New(sqlerr.InvalidDatetimeFormat, "hour %d is invalid for the 12-hour clock", hour)
		}
		hour = hour%12 + 12*(s["AM"]/2)
	}
	days, ok := s.date()
	if !ok || hour > 23 || s["MI"] > 59 || s["SS"] > 59 || s["SSSS"] >= Day/Second || s["TZH"] > 15 || s["TZM"] > 59 {
		return Moment{}, fieldRangeError(text)
	}
	_, zoned := s["TZH"]
	return Moment{
		Days: days, Clock: hour*Hour + s["MI"]*Minute + (s["SS"]+s["SSSS"])*Second + s["US"],
		Zoned: zoned, Offset: (1 - 2*s["west"]) * (3600*s["TZH"] + 60*s["TZM"]),
	}, nil
}

func (s scanned) date() (days int64, ok bool) {
	year, month, day := cmp.Or(s["YYYY"], s["IYYY"]), cmp.Or(s["MM"], 1), cmp.Or(s["DD"], 1)
	if s["AD"] == 2 && year != 0 {
		year = 1 - year
	}
	switch {
	case s["J"] != 0:
		return firstDay + s["J"], true
	case s["IW"] != 0:
		return mondayOf(Days(year, 1, 4)) + 7*(s["IW"]-1) + cmp.Or(s["ID"], 1) - 1, true
	case s["DDD"] != 0:
		days = Days(year, 1, s["DDD"])
		return days, days < Days(year+1, 1, 1)
	}
	return Days(year, month, day), validDay(year, month, day)
}
