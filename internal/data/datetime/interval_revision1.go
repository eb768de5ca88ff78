package datetime

import (
	"strconv"
	"strings"
)

// readAsFirstRevision takes the looser spellings of that revision, such as '1 day2 hours' and '5 ago'. If it fails, it leaves r as it was.
func (r *intervalReader) readAsFirstRevision(text string) bool {
	var loose intervalReader
	if rest, isISO := strings.CutPrefix(text, "P"); isISO {
		date, clock, _ := strings.Cut(rest, "T")
		loose.readLooseDesignated(isoDate, date)
		loose.readLooseDesignated(isoTime, clock)
	} else {
		loose.readLooseWords(loose.looseTokens(strings.ToLower(text)))
	}
	if loose.fault != "" || loose.seen == 0 {
		return false
	}
	r.total = loose.total
	return true
}

func isQuantity(c byte) bool { return isDigit(c) || c == '.' }

func (r *intervalReader) addLoose(unit Unit, quantity string) {
	sign := int64(1)
	if strings.HasPrefix(quantity, "-") {
		sign = -1
	}
	whole, rest := cutWhile(strings.TrimLeft(quantity, "+-"), isDigit)
	fraction, err := strconv.ParseFloat("0"+rest, 64)
	r.require(err == nil && whole+rest != "")
	r.claim(unit)
	r.addWhole(unit, r.integer(sign, whole))
	r.addFraction(unit, float64(sign)*fraction)
}

func (r *intervalReader) readLooseDesignated(half isoHalf, text string) {
	for text != "" && r.fault == "" {
		quantity, rest := cutWhile(text, func(c byte) bool { return isQuantity(c) || c == '-' })
		unit, ok := half.designators[firstByte(rest)]
		r.require(ok)
		r.addLoose(unit, quantity)
		text = rest[min(1, len(rest)):]
	}
}

func (r *intervalReader) looseTokens(text string) (tokens []string) {
	for text != "" && r.fault == "" {
		var token, sign string
		if c := text[0]; c == '+' || c == '-' {
			sign, text = text[:1], skipWhile(text[1:], isSpace)
		}
		switch c := firstByte(text); {
		case isQuantity(c):
			token, text = cutWhile(text, func(c byte) bool { return isQuantity(c) || c == ':' || c == '-' })
			tokens = append(tokens, sign+token)
		case sign == "" && isLetter(c):
			token, text = cutWhile(text, isLetter)
			tokens = append(tokens, token)
		default:
			r.require(sign == "" && (isSpace(c) || c == '@' || c == ','))
			text = text[min(1, len(text)):]
		}
	}
	return tokens
}

func (r *intervalReader) readLooseWords(tokens []string) {
	unit, isAgo := Seconds, false
	for i := len(tokens) - 1; i >= 0 && r.fault == ""; i-- {
		token := tokens[i]
		unsigned := strings.TrimLeft(token, "+-")
		sign := token[:len(token)-len(unsigned)]
		switch years, months, isPair := strings.Cut(unsigned, "-"); {
		case token == "ago":
			isAgo = true
		case isLetter(token[0]):
			var ok bool
			unit, ok = unitsByName[token]
			r.require(ok && unit <= Millennia && unit != Quarters && token != "date")
		case strings.Contains(token, ":"):
			r.readLooseClock(sign, strings.Split(unsigned, ":"))
			unit = DaysUnit
		case isPair:
			r.require(number(months) < 12)
			r.addLoose(Years, sign+years)
			r.addLoose(Months, sign+months)
			unit = Months
		default:
			r.addLoose(unit, token)
			if unit == Hours {
				unit = DaysUnit
			}
		}
	}
	if isAgo {
		r.negate()
	}
}

func (r *intervalReader) readLooseClock(sign string, parts []string) {
	if len(parts) == 2 && strings.Contains(parts[1], ".") {
		parts = []string{"0", parts[0], parts[1]}
	} else if len(parts) == 2 {
		parts = append(parts, "0")
	}
	seconds, _, _ := strings.Cut(parts[2], ".")
	r.require(len(parts) == 3 && !strings.Contains(parts[0]+parts[1], ".") && number(parts[1]) <= 59 && number(seconds) <= 60)
	for i, unit := range isoTime.places {
		r.addLoose(unit, sign+"0"+parts[i])
	}
	r.claim(Milliseconds, Microseconds)
}
