package system

import "time"

func (v View) snapshots() (rows [][]any) {
	for _, holder := range v.Holders() {
		rows = append(rows, []any{holder.Kind, holder.Since, time.Since(holder.Since).Truncate(time.Microsecond), holder.Version})
	}
	return rows
}
