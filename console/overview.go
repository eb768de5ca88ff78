package console

import (
	"context"

	"github.com/deltaloom/deltaloom/engine"
)

type overview struct {
	Version    uint64  `json:"version"`
	DiskBytes  int64   `json:"disk_bytes"`
	CacheBytes int64   `json:"cache_bytes"`
	Error      string  `json:"error,omitempty"`
	Tables     []*node `json:"tables"`
}

// node is a relation in the graph.
type node struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	Kind       string   `json:"kind"`
	Inputs     []string `json:"inputs"`
	AppendOnly bool     `json:"append_only"`
	Rows       *int64   `json:"rows"`
	Bytes      int64    `json:"bytes"`

	Health      string  `json:"health,omitempty"`
	Error       string  `json:"error,omitempty"`
	Mode        string  `json:"mode,omitempty"`
	IsBuilt     bool    `json:"built"`
	LagMS       float64 `json:"lag_ms"`
	FreshnessMS float64 `json:"freshness_ms"`
	StateBytes  int64   `json:"state_bytes"`
	Refreshes   int64   `json:"refreshes"`
}

// survey returns the present statistics, and a catalog that may be a little older.
func (h *handler) survey(ctx context.Context) (engine.Stats, catalog, error) {
	stats, err := h.db.Stats()
	if err != nil {
		return stats, nil, err
	}
	c, err := h.catalog.get(ctx, markOf(stats))
	if err != nil {
		return stats, nil, err
	}
	stats, err = h.db.Stats() // Reading the catalog may have refreshed tables.
	return stats, c, err
}

// overview is GET api/overview.
func (h *handler) overview(ctx context.Context, _ request) (any, error) {
	stats, c, err := h.survey(ctx)
	if err != nil {
		return nil, err
	}
	out := overview{Version: stats.Version, DiskBytes: stats.DiskBytes, CacheBytes: stats.CacheBytes, Error: messageOf(stats.Err), Tables: []*node{}}
	nodes := map[*relation]*node{}
	for _, r := range c {
		nodes[r] = &node{
			ID: r.id, Name: r.name, Kind: r.kind, Inputs: append([]string{}, r.inputs...), AppendOnly: r.appendOnly,
			Rows: r.rows, Bytes: r.resultBytes, Mode: r.mode, IsBuilt: r.isBuilt, FreshnessMS: milliseconds(r.freshness), StateBytes: r.stateBytes,
		}
		out.Tables = append(out.Tables, nodes[r])
	}
	tables, dynamicTables := c.ofKind(kindTable), c.ofKind(kindDynamicTable)
	for _, table := range stats.Tables {
		if r := tables.take(table.Name); r != nil {
			nodes[r].Rows, nodes[r].Bytes = &table.Rows, table.Bytes
		}
	}
	for _, table := range stats.DynamicTables {
		if r := dynamicTables.take(table.Name); r != nil {
			n := nodes[r]
			n.Health, n.Error = healthOf(r, table), messageOf(table.Err)
			n.LagMS, n.Refreshes = milliseconds(table.Lag), table.Refreshes
		}
	}
	return out, nil
}

func healthOf(r *relation, stats engine.DynamicTableStats) string {
	switch {
	case stats.Err != nil:
		return "failing"
	case !r.isRunning:
		return "paused"
	case !r.isBuilt, r.freshness != 0 && stats.Lag > r.freshness:
		return "lagging"
	}
	return "fresh"
}

// messageOf leaves out the error's place, which is in a statement that the viewer has not seen.
func messageOf(err error) string {
	if err == nil {
		return ""
	}
	return failureOf(err).Message
}
