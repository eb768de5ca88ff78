package dbt

import (
	"maps"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/models/internal/conf"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

// The keys of each kind of config. Those in idleKeys are for other databases or for documentation.
const (
	idleKeys = "meta docs persist_docs grants group access database quoting transient unlogged query_tag " +
		"snowflake_warehouse copy_grants secure concurrent_batches automatic_clustering tmp_relation_type static_analysis "
	relationKeys = idleKeys + "enabled tags schema alias pre_hook post_hook full_refresh event_time contract "
	modelKeys    = relationKeys + "materialized incremental_strategy unique_key incremental_predicates predicates " +
		"merge_update_columns merge_exclude_columns cluster_by partition_by on_schema_change batch_size lookback begin " +
		"indexes target_lag refresh_mode auto_refresh_enable computing_resource on_configuration_change"
	readerKeys = "delimiter encoding date_order decimal_separator skip header_rows footer null_padding comment all_rows"
	seedKeys   = relationKeys + "column_types quote_columns " + readerKeys
	sourceKeys = "enabled tags meta event_time freshness loaded_at_field"
	testKeys   = "enabled tags meta severity where warn_if error_if"
)

// config holds settings from several layers. A later one wins, but hooks and tags add up.
type config struct {
	known  []string
	values map[string][]conf.Value
}

func newConfig(keys string) config {
	return config{strings.Fields(keys), map[string][]conf.Value{}}
}

func (c config) clone() config { return config{c.known, maps.Clone(c.values)} }

func plainKey(key string) string {
	key = strings.TrimPrefix(key, "+")
	if strings.HasSuffix(key, "-hook") {
		return strings.ReplaceAll(key, "-", "_")
	}
	return key
}

// get returns the last value of the first of the keys that has one.
func (c config) get(keys ...string) conf.Value {
	for _, key := range keys {
		if values := c.values[key]; len(values) > 0 {
			return values[len(values)-1]
		}
	}
	return conf.Value{}
}

// all returns the items of every layer.
func (c config) all(key string) []conf.Value {
	var items []conf.Value
	for _, value := range c.values[key] {
		items = append(items, value.OneOrMore()...)
	}
	return items
}

func (c config) tags() []string {
	var tags []string
	for _, tag := range c.all("tags") {
		tags = append(tags, tag.Text())
	}
	return tags
}

func (p *project) set(c config, entry conf.Entry) {
	key := plainKey(entry.Key)
	if !slices.Contains(c.known, key) {
		p.problems.Add(entry.At.Wrap(sqltext.Unknown("config", key, c.known)))
		return
	}
	c.values[key] = append(slices.Clip(c.values[key]), entry.Value)
}

// apply adds a layer from YAML, in which values can be templates.
func (p *project) apply(c config, layer ...conf.Entry) {
	for _, entry := range layer {
		if key := plainKey(entry.Key); !strings.HasSuffix(key, "_hook") && key != "where" {
			entry.Value = p.expand(entry.Value)
		}
		p.set(c, entry)
	}
}

// folderConfig returns the config that a section of dbt_project.yml gives to a path of folders and a name.
func (p *project) folderConfig(section conf.Value, keys string, path []string) config {
	c := newConfig(keys)
	for _, step := range append(append([]string{p.name}, path...), "") {
		var next conf.Value
		for _, entry := range section.Entries() {
			if isSetting(entry, c.known) {
				p.apply(c, entry)
			} else if entry.Key == step {
				next = entry.Value
			}
		}
		section = next
	}
	return c
}

func isSetting(entry conf.Entry, known []string) bool {
	if strings.HasPrefix(entry.Key, "+") {
		return true
	}
	takesMap := strings.Fields("meta docs persist_docs grants quoting contract column_types partition_by pre_hook post_hook freshness")
	key := plainKey(entry.Key)
	return entry.Value.IsSet() && (!entry.Value.IsMap() || slices.Contains(known, key) && slices.Contains(takesMap, key))
}

// checkFolders finds the keys of a section of dbt_project.yml that are neither settings nor on one of the paths.
func (p *project) checkFolders(section conf.Value, keys string, paths [][]string) {
	c := newConfig(keys)
	below := map[string][][]string{}
	for _, path := range paths {
		if len(path) > 0 {
			below[path[0]] = append(below[path[0]], path[1:])
		}
	}
	for _, entry := range section.Entries() {
		switch {
		case isSetting(entry, c.known):
			p.set(c, entry)
		case below[entry.Key] != nil:
			p.checkFolders(entry.Value, keys, below[entry.Key])
		case entry.Key != p.name:
			p.unmatched(entry.At, entry.Key, slices.AppendSeq(slices.Clone(c.known), maps.Keys(below)))
		}
	}
}

// unmatched reports settings for something that does not exist. dbt projects keep such leftovers, so only a likely misspelling is an error.
func (p *project) unmatched(at sqltext.Place, name string, known []string) {
	if hint := sqltext.Suggestion(name, known); hint != "" {
		p.problems.Add(at.Errorf("nothing is named %q%s", name, hint))
	} else {
		p.problems.Warnf(at, "nothing is named %q, so its settings have no effect", name)
	}
}
