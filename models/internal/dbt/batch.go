package dbt

import (
	"fmt"
	"time"

	"github.com/deltaloom/deltaloom/models/internal/build"
)

// batchSize is "hour", "day", "month" or "year".
type batchSize string

// batch is the time from start up to end.
type batch struct {
	start, end time.Time
	size       batchSize
}

// shift returns the start of the batch that lies a number of batches after the one with t.
func (size batchSize) shift(t time.Time, count int) time.Time {
	year, month, day := t.UTC().Date()
	switch size {
	case "hour":
		return time.Date(year, month, day, t.UTC().Hour()+count, 0, 0, 0, time.UTC)
	case "day":
		return time.Date(year, month, day+count, 0, 0, 0, 0, time.UTC)
	case "month":
		return time.Date(year, month+time.Month(count), 1, 0, 0, 0, 0, time.UTC)
	}
	return time.Date(year+count, 1, 1, 0, 0, 0, 0, time.UTC)
}

func (size batchSize) containing(t time.Time) *batch {
	return &batch{size.shift(t, 0), size.shift(t, 1), size}
}

// last returns the last batch that begins before end.
func (size batchSize) last(end time.Time) *batch { return size.containing(end.Add(-time.Nanosecond)) }

// between returns the batches that cover the time from start up to end.
func (size batchSize) between(start, end time.Time) []*batch {
	var batches []*batch
	for b := size.containing(start); b.start.Before(end); b = size.containing(b.end) {
		batches = append(batches, b)
	}
	return batches
}

func (b *batch) String() string {
	return b.start.Format(map[batchSize]string{"hour": "2006-01-02T15", "day": time.DateOnly, "month": "2006-01", "year": "2006"}[b.size])
}

func (b *batch) condition(column string) string {
	return fmt.Sprintf("%[1]s >= timestamptz %s AND %[1]s < timestamptz %[3]s", column, build.Literal(b.start), build.Literal(b.end))
}
