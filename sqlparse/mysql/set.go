package mysql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// inertSettings only relax checks or govern what does not exist here.
var inertSettings = []string{
	"note_verbosity", "sql_log_bin", "sql_notes", "unique_checks",
}

// keepsZero is the one mode that has an effect, and the name of a setting.
const keepsZero = "no_auto_value_on_zero"

// knownModes leave the reading of SQL text as it is.
var knownModes = []string{
	"", "error_for_division_by_zero", "no_auto_create_user", keepsZero, "no_engine_substitution",
	"no_zero_date", "no_zero_in_date", "only_full_group_by", "strict_all_tables", "strict_trans_tables", "traditional",
}

// set lowers SET. Dumps save settings in user variables and restore them from
// there, which is the only use of such variables that is accepted.
func set(ts tokens) string {
	if ts.startWith("set transaction") {
		return requote(ts)
	}
	if ts.startWith("set names") {
		requireUTF8(ts.at(2).value())
		if ts.at(3).is("collate") {
			requireIgnoringCase(ts.at(4).value())
		}
		return ""
	}
	var statements []string
	saved := false
	for rest, more := ts[1:], true; more; {
		var assignment tokens
		assignment, rest, more = rest.cut(",")
		target, value, found := assignment.cut("=")
		switch {
		case !found || len(target) == 0 || len(value) == 0:
			refuse("SET in any form but name = value")
		case isUserVariable(target):
			refuseIf(!value.startWith("@ @") || len(value) != 3, "a user variable")
			saved = true
		default:
			if statement := setVariable(settingName(target), value, saved); statement != "" {
				statements = append(statements, statement)
			}
		}
	}
	return strings.Join(statements, "; ")
}

func isUserVariable(ts tokens) bool { return len(ts) == 2 && ts[0].is("@") }

func settingName(target tokens) string {
	for len(target) > 1 && target[0].is("@", "session", "local", ".") {
		target = target[1:]
	}
	refuseIf(len(target) > 1, "SET of anything but a session variable")
	return strings.ToLower(target[0].value())
}

func setVariable(name string, value tokens, saved bool) string {
	restores := isUserVariable(value) || len(value) == 1 && value[0].is("default")
	text := strings.Join(each(value, token.value), "")
	switch {
	case slices.Contains(inertSettings, name):
	case strings.HasPrefix(name, "character_set_"):
		if !restores {
			requireUTF8(text)
		}
	case name == "collation_connection":
		if !restores {
			requireIgnoringCase(text)
		}
	case name == "sql_mode":
		modes := each(strings.Split(when(!restores, strings.ToLower(text)), ","), strings.TrimSpace)
		for _, mode := range modes {
			refuseIf(!slices.Contains(knownModes, mode), "sql_mode "+strings.ToUpper(mode))
		}
		return "SET " + keepsZero + " = " + strconv.FormatBool(slices.Contains(modes, keepsZero))
	case name == "autocommit":
		// A dump saves the setting, turns it off, inserts, commits and restores it.
		off := !restores && !value[0].is("1", "on", "true")
		refuseIf(off && !saved, "turning autocommit off, in place of START TRANSACTION,")
		return when(off, "BEGIN")
	case name == "foreign_key_checks" && restores:
		return "RESET " + name
	case name == "time_zone" && (restores || strings.EqualFold(text, "system")):
		return "RESET timezone"
	case name == "time_zone":
		return "SET timezone = " + timeZone(text)
	default:
		return "SET " + quoteName(name) + " = " + requote(value)
	}
	return ""
}

func requireUTF8(charset string) {
	if !strings.HasPrefix(strings.ToLower(charset), "utf8") {
		refuse("character set %q", charset)
	}
}

// requireIgnoringCase refuses a collation under which literals would compare otherwise than they do.
func requireIgnoringCase(collation string) {
	refuseIf(!strings.HasSuffix(strings.ToLower(collation), "_ci"), "the collation "+collation+" for the connection")
}

var zoneOffset = regexp.MustCompile(`^([+-])(\d\d?:\d\d)$`)

// timeZone returns a zone as a literal. PostgreSQL counts offsets westwards.
func timeZone(zone string) string {
	if match := zoneOffset.FindStringSubmatch(zone); match != nil {
		switch {
		case strings.Trim(match[2], "0:") == "":
			zone = "UTC"
		case match[1] == "+":
			zone = "-" + match[2]
		default:
			zone = "+" + match[2]
		}
	}
	return sqlparse.QuoteString(zone)
}
