package datetime

// readISO is a short way for the spelling of most files: 2006-01-02, perhaps with 15:04:05, a fraction and an offset.
// It reports false, having changed nothing, for any other text and for a field out of its usual range.
func (r *reader) readISO() bool {
	const dateEnd, clockEnd = len("2006-01-02"), len("2006-01-02 15:04:05")
	text := r.text
	if len(text) != dateEnd && len(text) < clockEnd || text[4] != '-' || text[7] != '-' {
		return false
	}
	century, year, month, day := twoDigits(text, 0), twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8)
	if century > 99 || year > 99 || century+year == 0 || !validDay(100*century+year, month, day) {
		return false
	}
	if len(text) > dateEnd {
		hour, minute, second := twoDigits(text, 11), twoDigits(text, 14), twoDigits(text, 17)
		if text[dateEnd] != ' ' && text[dateEnd] != 'T' || text[13] != ':' || text[16] != ':' || hour > 23 || minute > 59 || second > 59 {
			return false
		}
		digits, rest := "", text[clockEnd:]
		if firstByte(rest) == '.' {
			digits, rest = cutWhile(rest[1:], isDigit)
		}
		if rest != "" && !r.readISOOffset(rest) {
			return false
		}
		r.clock = hour*Hour + minute*Minute + second*Second + fractionOf(digits)
	}
	r.days = Days(100*century+year, month, day)
	return true
}

// readISOOffset reads Z, +01 or +01:30.
func (r *reader) readISOOffset(text string) bool {
	if text != "Z" {
		hasMinutes := len(text) == len("+01:30") && text[3] == ':'
		if text[0] != '+' && text[0] != '-' || len(text) != len("+01") && !hasMinutes {
			return false
		}
		hour, minute := twoDigits(text, 1), int64(0)
		if hasMinutes {
			minute = twoDigits(text, 4)
		}
		if hour > 15 || minute > 59 {
			return false
		}
		if r.offset = hour*Hour + minute*Minute; text[0] == '-' {
			r.offset = -r.offset
		}
	}
	r.seen = zonePart
	return true
}

// twoDigits returns 100 if they are not both digits.
func twoDigits(text string, at int) int64 {
	if !isDigit(text[at]) || !isDigit(text[at+1]) {
		return 100
	}
	return int64(text[at]-'0')*10 + int64(text[at+1]-'0')
}
