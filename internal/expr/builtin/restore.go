package builtin

import (
	"strconv"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Functions can make a few values that input refuses: jsonb that is nested too deep, a timestamp that
// was rounded up past the last one, and a date that a time zone moved before the first. A dump writes
// those as restore_value(text, NULL::type), where the text of a time is its count of days or microseconds.

// overrunDays is more than any time zone moves a date.
const overrunDays = 8

// RestoreText returns the first argument of restore_value for v[i], if input refuses that value's text.
func RestoreText(v *vector.Vector, i int) (text string, isNeeded bool) {
	switch kind := v.Type.Kind; {
	case v.IsNull(i), sqltype.IsInfinite(v, i):
	case kind == vector.JSONB:
		return v.Text(i), jsonb.Value(v.Text(i)).IsTooDeep()
	case IsTime(kind) && checkTime(kind, v.Words[i], 0) != nil:
		return strconv.FormatInt(v.Words[i], 10), true
	}
	return "", false
}

// checkTime fails unless a date or a timestamp is at most so many days outside its type's range.
func checkTime(kind vector.Kind, word, days int64) error {
	check, slack := datetime.CheckDate, days
	if kind != vector.Date {
		check, slack = datetime.CheckTimestamp, days*datetime.Day
	}
	if word > 0 {
		slack = -slack
	}
	_, err := check(word + slack)
	return err
}

func restoreValue(r *row) error {
	switch kind := r.Type.Kind; {
	case r.isNull(0):
		return r.putNull()
	case kind == vector.JSONB:
		return r.tryJSON(jsonb.Restore(r.text(0)))
	case !IsTime(kind):
		return invalidParameter("restore_value takes jsonb, dates and timestamps, not %s", r.Type)
	}
	word, err := strconv.ParseInt(r.text(0), 10, 64)
	if err != nil {
		return invalidParameter("restore_value: %w", err)
	}
	return r.tryWord(word, checkTime(r.Type.Kind, word, overrunDays))
}
