package dbt

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/conf"
)

const (
	propertyKeys = "version models seeds sources macros snapshots analyses exposures groups metrics " +
		"semantic_models saved_queries unit_tests data_tests anchors"
	describedKeys = "name description meta tags config "
	testedKeys    = describedKeys + "tests data_tests "
	// loadingKeys say how a source is loaded, which is not a run's concern.
	loadingKeys = "freshness loaded_at_field loaded_at_query quoting "
)

// source is a table that the project reads and does not write.
type source struct {
	node         *build.Node
	group, table string
	relation     build.Relation
	config       config
}

// readProperties reads the YAML files that describe models, seeds and sources.
func (p *project) readProperties() {
	extensions := []string{".yml", ".yaml"}
	files := slices.Concat(p.files("model-paths", "models", extensions...), p.files("seed-paths", "seeds", extensions...))
	var sourcePaths [][]string
	for i, file := range files {
		if slices.ContainsFunc(files[:i], func(f projectFile) bool { return f.path == file.path }) {
			continue
		}
		root := p.problems.ReadYAML(p.fsys, file.path).Keys(propertyKeys)
		for _, item := range slices.Concat(root.Get("models").Items(), root.Get("seeds").Items()) {
			p.describeModel(item.Keys(testedKeys + "columns docs access group constraints deprecation_date"))
		}
		for _, group := range root.Get("sources").Items() {
			group.Keys(describedKeys + loadingKeys + "database schema loader tables")
			for _, table := range group.Get("tables").Items() {
				steps := p.addSource(file, group, table.Keys(testedKeys+loadingKeys+"identifier columns"))
				sourcePaths = append(sourcePaths, append([]string{p.name}, steps...))
			}
		}
		if unitTests := root.Get("unit_tests"); unitTests.IsSet() {
			p.problems.Warnf(unitTests.Place, "unit tests are not run")
		}
	}
	p.checkFolders(p.file.Get("sources"), sourceKeys, sourcePaths)
}

func (p *project) describeModel(item conf.Value) {
	name := item.Need("name").Text()
	m := p.model(name)
	switch {
	case name == "":
	case m == nil:
		p.unmatched(item.Place, name, p.modelNames())
	case m.described:
		item.Failf("%s is described twice", name)
	default:
		m.described = true
		p.apply(m.inherited, item.Get("config").Entries()...)
		p.addTests(item, m.node, func(s *scope) (any, error) { return s.refTo(m) })
	}
}

// addSource returns the path by which dbt_project.yml knows the source.
func (p *project) addSource(file projectFile, group, table conf.Value) []string {
	s := &source{group: group.Need("name").Text(), table: table.Need("name").Text()}
	if p.source(s.group, s.table) != nil {
		table.Failf("the source %s.%s is described twice", s.group, s.table)
	}
	steps := append(slices.Clone(file.steps[:len(file.steps)-1]), s.group, s.table)
	s.config = p.folderConfig(p.file.Get("sources"), sourceKeys, steps)
	p.apply(s.config, slices.Concat(group.Get("config").Entries(), table.Get("config").Entries())...)
	spell := func(name conf.Value, part string) string {
		if table.Get("quoting").Get(part).Or(group.Get("quoting").Get(part)).Bool(false) {
			return p.expand(name).Text()
		}
		return build.Fold(p.expand(name).Text())
	}
	s.relation = build.Relation{Schema: spell(group.Get("schema", "name"), "schema"), Name: spell(table.Get("identifier", "name"), "identifier")}
	s.node = &build.Node{
		Name: "source:" + s.group + "." + s.table, Place: table.Place,
		Tags: slices.Concat(s.config.tags(), group.Get("tags").Texts(), table.Get("tags").Texts()),
	}
	if s.config.get("enabled").Bool(true) {
		p.sources = append(p.sources, s)
		p.addTests(table, s.node, func(in *scope) (any, error) { return in.sourceOf(s), nil })
	}
	return steps
}

func (p *project) source(group, table string) *source {
	if at := slices.IndexFunc(p.sources, func(s *source) bool { return s.group == group && s.table == table }); at >= 0 {
		return p.sources[at]
	}
	return nil
}

func (p *project) sourceNames() []string {
	var names []string
	for _, s := range p.sources {
		names = append(names, strings.TrimPrefix(s.node.Name, "source:"))
	}
	return names
}
