package sqldriver

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/support/units"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// dataSource is what a data source name says.
type dataSource struct {
	dir      string
	options  databaseOptions
	settings []engine.SessionOption
}

// databaseOptions are those on which all pools of a directory must agree.
type databaseOptions struct {
	memoryLimit  int64
	scratchLimit int64
	noFileAccess bool
}

func (o databaseOptions) forEngine() (options []engine.Option) {
	if o.memoryLimit != 0 {
		options = append(options, engine.WithMemoryLimit(o.memoryLimit))
	}
	if o.scratchLimit != 0 {
		options = append(options, engine.WithScratchLimit(o.scratchLimit))
	}
	if o.noFileAccess {
		options = append(options, engine.WithoutFileAccess())
	}
	return options
}

// parseDataSource splits at the last question mark, so that a directory that has one can end with another.
func parseDataSource(name string) (source dataSource, err error) {
	at := strings.LastIndexByte(name, '?')
	if at < 0 {
		return dataSource{dir: name}, nil
	}
	source.dir = name[:at]
	values, err := url.ParseQuery(name[at+1:])
	if err != nil {
		return source, inDataSource(err)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if len(values[key]) > 1 {
			return source, inDataSource(sqlerr.New(sqlerr.InvalidParameterValue, "the option %s is given twice", key))
		}
		if err := source.set(strings.ToLower(key), values.Get(key)); err != nil {
			return source, inDataSource(sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for option %s: %w", key, err))
		}
	}
	return source, nil
}

func (s *dataSource) set(key, value string) (err error) {
	switch key {
	case "memory_limit":
		s.options.memoryLimit, err = units.ParseSize(value)
		return err
	case "scratch_limit":
		s.options.scratchLimit, err = units.ParseSize(value)
		return err
	case "file_access":
		allowed, err := strconv.ParseBool(value)
		s.options.noFileAccess = !allowed
		return err
	case "search_path":
		// The names are taken as they are written, capitals included.
		schemas := strings.Split(value, ",")
		for i, schema := range schemas {
			schemas[i] = sqlparse.QuoteIdent(strings.TrimSpace(schema))
		}
		value = strings.Join(schemas, ",")
	}
	s.settings = append(s.settings, engine.Setting(key, strings.TrimSpace(value)))
	return nil
}

// inDataSource blames the data source name, in which a line and a column would mean nothing.
func inDataSource(err error) error {
	blamed, ok := errors.AsType[*engine.Error](err)
	if !ok {
		blamed = sqlerr.New(sqlerr.InvalidParameterValue, "%w", err)
	}
	unplaced := *blamed
	unplaced.Line, unplaced.Column = 0, 0
	return sqlerr.Prefix(&unplaced, "in the data source name")
}
