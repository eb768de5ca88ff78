package settings

import (
	"time"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// Now returns the value of now() in a transaction that began at clock. Both are in microseconds.
func (s *Settings) Now(clock int64) int64 {
	if s.endTime == nil {
		return clock
	}
	return s.endTime.UnixMicro()
}

func showEndTime(s *Settings) string {
	if s.endTime == nil {
		return ""
	}
	return s.endTime.UTC().Format("2006-01-02 15:04:05.999999+00")
}

func setEndTime(s *Settings, value string) error {
	if s.endTime = nil; value == "" {
		return nil
	}
	parsed := vector.WithCapacity(vector.TimestampTZ.Type(), 1)
	if expr.ParseAppend(parsed, value, s.Zone) != nil {
		return invalid("end_time", value)
	}
	s.endTime = new(time.UnixMicro(parsed.Words[0]))
	return nil
}
