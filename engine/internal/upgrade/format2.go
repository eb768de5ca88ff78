package upgrade

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/record"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/state"
)

// builtInFormat1 names every function that the engine had. A stored call of any other is of the application's.
var builtInFormat1 = strings.Fields(`
	!~ !~* !~~ !~~* # #- #> #>> % & && * + - -> ->> / < << <= <> <@ = > >= >> ? ?& ?| @ @> ^ ^@ _pg_expandarray abs acos acosh
	age array array_append array_cat array_length array_lower array_mode array_ndims array_percentile_cont array_percentile_disc
	array_position array_positions array_prepend array_remove array_replace array_to_string array_upper ascii asin asinh atan
	atan2 atanh bit_length btrim cardinality cbrt ceil ceiling char_length character_length chr clock_timestamp concat concat_ws
	convert_from convert_to cos cosh cot date_bin date_part date_trunc dateadd datediff decode degrees div encode exp extract
	factorial floor format gcd gen_random_uuid generate_series generate_subscripts get_byte greatest initcap is_distinct_from
	is_false is_not_distinct_from is_not_false is_not_null is_not_true is_null is_true isfinite jsonb_array_elements
	jsonb_array_elements_text jsonb_array_length jsonb_build_array jsonb_build_object jsonb_each jsonb_each_text jsonb_exists
	jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object jsonb_object_from_arrays jsonb_object_keys jsonb_pretty
	jsonb_set jsonb_strip_nulls jsonb_typeof justify_days justify_hours justify_interval lcm least left length like_escape ln
	log log10 lower lpad ltrim make_date make_interval make_timestamp make_timestamptz md5 min_scale mod not now nullif
	num_nonnulls num_nulls octet_length overlay pi position pow power quote_ident quote_literal quote_nullable radians random
	regexp_count regexp_instr regexp_like regexp_match regexp_matches regexp_replace regexp_split_to_array regexp_split_to_table
	regexp_substr repeat replace reverse right round rpad rtrim scale sha224 sha256 sha384 sha512 sign similar_to_escape sin
	single_row sinh slice split_part sqrt starts_with string_to_array string_to_table strpos subscript substr substring tan tanh
	timezone to_char to_date to_hex to_jsonb to_number to_timestamp translate trim_scale trunc unnest upper width_bucket | |/ ||
	||/ ~ ~* ~~ ~~*
	charin current_catalog current_database current_role current_user getdatabaseencoding json_build_object namein parse_ident
	pg_client_encoding pg_encoding_to_char pg_is_in_recovery pg_is_other_temp_schema pg_size_pretty regprocin session_user user`)

// toFormat2 adds to each definition what format 1 left to be guessed on opening.
func toFormat2(root *state.Root) (*state.Root, error) {
	upgraded := root
	for id, object := range root.Objects() {
		entry, err := record.Parse(object.Definition)
		if err != nil {
			return nil, sqlerr.New(sqlerr.DataCorrupted, "the definition of object %d is damaged: %w", id, err)
		}
		markHostCalls(entry)
		checks, _ := entry["Checks"].([]any)
		for _, check := range checks {
			if check, ok := check.(map[string]any); ok {
				check["Revision"] = 1
			}
		}
		if dynamic, ok := entry["Dynamic"].(map[string]any); ok {
			// Format 1 had the fingerprint only beside the state, and a table without state needs none that is old.
			dynamic["Fingerprint"], dynamic["Revision"] = 0, 1
			if object.Derived != nil {
				dynamic["Fingerprint"] = object.Derived.Fingerprint
			} else if dynamic["Incremental"] == true {
				dynamic["Fingerprint"] = 1
			}
		}
		changed := *object
		if changed.Definition, err = json.Marshal(entry); err != nil {
			return nil, err
		}
		upgraded = upgraded.With(id, &changed)
	}
	return upgraded, nil
}

func markHostCalls(stored any) {
	switch stored := stored.(type) {
	case []any:
		for _, item := range stored {
			markHostCalls(item)
		}
	case map[string]any:
		if name, _ := stored["Name"].(string); stored["Op"] == "call" && !isBuiltInFormat1(name) {
			stored["Op"] = "host_call"
		}
		for _, field := range stored {
			markHostCalls(field)
		}
	}
}

func isBuiltInFormat1(name string) bool {
	// A comparison with any or all of an array is stored as the operator and that word.
	operator, quantifier, _ := strings.Cut(name, " ")
	if quantifier == "any" || quantifier == "all" {
		name = operator
	}
	return slices.Contains(builtInFormat1, name)
}

func completeFormat2(s catalog.Snapshot) (_ catalog.Snapshot, err error) {
	for _, stored := range s.Catalog.DynamicTables() {
		entry, object := stored.Clone(), *s.Root.Object(stored.ID)
		d := new(*entry.Dynamic)
		entry.Dynamic = d
		if d.Incremental {
			view, err := d.PhysicalPlan()
			if err != nil {
				return s, err
			}
			d.Layout = operators.FirstLayout(view)
		}
		d.Unicode, d.NamedZones = catalog.UnicodeOf(d.Plan), s.Catalog.ZonesNamedBy(entry)
		if object.Derived != nil {
			object.Derived = new(*object.Derived)
			object.Derived.Meaning = d.AssumeZones()
			isOnlyCopy := s.IsPrimaryData(entry) || d.Options.Paused
			// Its own zone may have been used up on constants, which only planning it again shows.
			d.AssumesZones = !isOnlyCopy && (d.UsesZones(object.Derived) || d.Zone != "UTC")
		}
		if s, err = s.Put(entry, object); err != nil {
			return s, err
		}
	}
	return s, nil
}
