package builtin

import (
	"cmp"
	"errors"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/jsonpath"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func init() { ownFunctions = append(ownFunctions, catalog.addJSONPaths) }

func (c catalog) addJSONPaths() {
	// The optional arguments are the variables, and whether to be silent about a document that does not suit the path.
	const params = "(jsonb, jsonpath, jsonb?, bool?) "
	c.fallible("jsonb_path_exists"+params+"bool", pathExists(false))
	c.fallible("@?(jsonb, jsonpath) bool", pathExists(true))
	c.fallible("jsonb_path_match"+params+"bool", pathMatches(false))
	c.fallible("@@(jsonb, jsonpath) bool", pathMatches(true))
	c.fallible("jsonb_path_query_array"+params+"jsonb", func(r *row) error {
		data := append(r.out.Data, '[')
		start := len(data)
		err := r.eachItem(false, func(item jsonb.Value) error {
			if len(data) > start {
				data = append(data, ", "...)
			}
			if data = append(data, item...); r.tooLarge(data) {
				return errValueTooLarge
			}
			return nil
		})
		return r.tryAppended(append(data, ']'), err)
	})
	c.fallible("jsonb_path_query_first"+params+"jsonb", func(r *row) error {
		first, _, err := r.firstItem(false)
		if first == "" {
			return r.nullOr(err)
		}
		return r.tryJSON(first, err)
	})
	c.set("jsonb_path_query"+params+"jsonb", 0, func(x *expansion) error {
		return x.eachItem(false, func(item jsonb.Value) error {
			x.cols[0].AppendText(string(item))
			// What the rest of the query raises is not for the path to be silent about.
			if err := x.added(); err != nil {
				return passedOn{err}
			}
			return nil
		})
	})
}

// passedOn hides the code of an error from a path.
type passedOn struct{ cause error }

func (e passedOn) Error() string { return e.cause.Error() }

// compiledPath is a path with those of its regular expressions that have been needed.
type compiledPath struct {
	*jsonpath.Path
	regexps map[regexpSource]compiledRegexp
}

func (r *row) pathQuery() (*jsonpath.Path, *jsonpath.Query, error) {
	path, err := prepared(r, r.text(1), func(text string) (compiledPath, error) {
		parsed, err := jsonpath.Parse(text)
		return compiledPath{parsed, map[regexpSource]compiledRegexp{}}, err
	})
	query := &jsonpath.Query{Document: r.json(0), Variables: jsonb.Value(r.textOr(2, "{}")), Meter: &r.Effort}
	if !query.Variables.IsObject() {
		return nil, nil, invalidParameter(`"vars" argument is not an object`)
	}
	query.Matches = func(text, pattern, flags string) (_ bool, err error) {
		source := regexpSource{pattern: pattern, flags: flags}
		if path.regexps[source] == nil {
			if path.regexps[source], err = source.compile(); err != nil {
				return false, err
			}
		}
		return path.regexps[source].Match(text, &r.Effort)
	}
	return path.Path, query, err
}

func (r *row) isSilent(always bool) bool { return always || r.intOr(3, 0) != 0 }

func (r *row) eachItem(alwaysSilent bool, emit func(jsonb.Value) error) error {
	path, query, err := r.pathQuery()
	if err != nil {
		return err
	}
	err = path.Items(query, emit)
	if hidden, ok := errors.AsType[passedOn](err); ok {
		return hidden.cause
	} else if jsonpath.IsMismatch(err) && r.isSilent(alwaysSilent) {
		return nil
	}
	return err
}

// firstItem returns "" if there is none. It reads the others too, for their count and their errors.
func (r *row) firstItem(alwaysSilent bool) (first jsonb.Value, count int, err error) {
	err = r.eachItem(alwaysSilent, func(item jsonb.Value) error {
		first, count = cmp.Or(first, item), count+1
		return nil
	})
	return first, count, err
}

func pathExists(alwaysSilent bool) rowFunc {
	return func(r *row) error {
		path, query, err := r.pathQuery()
		if err != nil {
			return err
		}
		found, err := path.Exists(query)
		if jsonpath.IsMismatch(err) && r.isSilent(alwaysSilent) {
			return r.putNull()
		}
		return r.tryWord(bit(found), err)
	}
}

func pathMatches(alwaysSilent bool) rowFunc {
	return func(r *row) error {
		const singletonRequired = "22038"
		switch first, count, err := r.firstItem(alwaysSilent); {
		case err != nil:
			return err
		case count == 1 && first.TypeName() == "boolean":
			return r.putBool(first == "true")
		case count == 1 && first == jsonb.Null, r.isSilent(alwaysSilent):
			return r.putNull()
		}
		return sqlerr.New(singletonRequired, "single boolean result is expected")
	}
}
