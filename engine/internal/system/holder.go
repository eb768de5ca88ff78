package system

import "time"

// Holder is a row of system.snapshots: a transaction or a result that keeps old rows alive.
type Holder struct {
	Kind  string
	Since time.Time
	// Version is the database's when it began.
	Version uint64
}

func (v View) snapshots() (rows [][]any) {
	for _, holder := range v.Holders() {
		rows = append(rows, []any{holder.Kind, holder.Since, time.Since(holder.Since).Truncate(time.Microsecond), holder.Version})
	}
	return rows
}
