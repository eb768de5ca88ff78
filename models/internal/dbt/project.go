// Package dbt reads a dbt project and turns it into nodes to build.
package dbt

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/conf"
	"github.com/deltaloom/deltaloom/models/internal/jinja"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

// ProjectFile marks a folder as a dbt project.
const ProjectFile = "dbt_project.yml"

const projectKeys = "name version config-version profile require-dbt-version vars models seeds sources tests data_tests " +
	"model-paths seed-paths macro-paths test-paths snapshot-paths analysis-paths docs-paths asset-paths " +
	"target-path log-path packages-install-path clean-targets on-run-start on-run-end " +
	"snapshots unit_tests exposures metrics semantic-models saved-queries flags quoting query-comment dispatch dbt-cloud restrict-access"

type project struct {
	fsys     fs.FS
	options  build.Options
	problems *conf.Problems
	file     conf.Value
	name     string
	macros   jinja.Macros

	// models holds seeds too, in the order of their files.
	models  []*model
	sources []*source
	tests   []*test
}

// Load reads the project in fsys, and returns all the mistakes in it.
func Load(fsys fs.FS, options build.Options) (*build.Graph, error) {
	p := &project{fsys: fsys, options: options, problems: &conf.Problems{}, macros: jinja.Macros{}}
	for _, stage := range []func(){p.readProjectFile, p.readMacros, p.findModels, p.readProperties, p.configure, p.link} {
		if stage(); p.problems.Err() != nil {
			return nil, p.problems.Err()
		}
	}
	graph, err := build.NewGraph(p.nodes(), p.problems.Warnings)
	if err != nil {
		return nil, err
	}
	graph.Before, graph.After = p.runHooks("on-run-start"), p.runHooks("on-run-end")
	return graph, p.problems.Err()
}

func (p *project) readProjectFile() {
	if p.file = p.problems.ReadYAML(p.fsys, ProjectFile).Keys(projectKeys); p.problems.Err() != nil {
		return
	}
	p.name = p.file.Need("name").Text()
	p.file.Get("vars").Entries()
	for _, snapshot := range p.files("snapshot-paths", "snapshots", ".sql", ".yml") {
		p.problems.Warnf(sqltext.Place{File: snapshot.path}, "snapshots are not run")
	}
}

// projectFile is a file below one of the folders that a setting lists.
type projectFile struct {
	path string
	// steps are the folders below that one, and the file's name without its extension.
	steps []string
}

func (f projectFile) name() string { return f.steps[len(f.steps)-1] }

func (p *project) files(setting, usual string, extensions ...string) []projectFile {
	var files []projectFile
	for _, folder := range p.file.Get(setting).Folders(usual) {
		found, err := conf.Files(p.fsys, folder, extensions...)
		p.problems.Add(err)
		for _, name := range found {
			below := strings.TrimSuffix(strings.TrimPrefix(name, folder+"/"), path.Ext(name))
			if name != ProjectFile {
				files = append(files, projectFile{name, strings.Split(below, "/")})
			}
		}
	}
	return files
}

// parse returns nil after a mistake.
func (p *project) parse(name string) *jinja.Template {
	text, err := conf.ReadText(p.fsys, name)
	if err != nil {
		p.problems.Add(err)
		return nil
	}
	template, err := jinja.Parse(text, sqltext.Place{File: name, Line: 1, Column: 1})
	p.problems.Add(err)
	return template
}

func (p *project) readMacros() {
	files := p.files("macro-paths", "macros", ".sql")
	for _, file := range p.files("test-paths", "tests", ".sql") {
		if file.steps[0] == "generic" {
			files = append(files, file)
		} else {
			p.addSingularTest(file)
		}
	}
	for _, file := range files {
		if template := p.parse(file.path); template != nil {
			p.problems.Add(template.AddTo(p.macros))
		}
	}
}

func (p *project) findModels() {
	add := func(section, keys string, files []projectFile) {
		var paths [][]string
		for _, file := range files {
			paths = append(paths, append([]string{p.name}, file.steps...))
			m := &model{project: p, node: &build.Node{Name: file.name(), Place: sqltext.Place{File: file.path}}}
			m.inherited = p.folderConfig(p.file.Get(section), keys, file.steps)
			switch twin := p.model(file.name()); {
			case twin != nil:
				p.problems.Add(m.node.Place.Errorf("%s has the same name", twin.node.Place))
			case path.Ext(file.path) == ".py":
				p.problems.Add(m.node.Place.Errorf("Python models are not supported"))
			case section == "models":
				m.template = p.parse(file.path)
			}
			p.models = append(p.models, m)
		}
		p.checkFolders(p.file.Get(section), keys, paths)
	}
	add("seeds", seedKeys, p.files("seed-paths", "seeds", ".csv"))
	add("models", modelKeys, p.files("model-paths", "models", ".sql", ".py"))
	if p.models == nil {
		p.file.Fail(errors.New("the project has no models and no seeds; see its model-paths"))
	}
}

func (p *project) model(name string) *model {
	if at := slices.IndexFunc(p.models, func(m *model) bool { return m.node.Name == name }); at >= 0 {
		return p.models[at]
	}
	return nil
}

func (p *project) modelNames() []string {
	var names []string
	for _, m := range p.models {
		names = append(names, m.node.Name)
	}
	return names
}

// configure finds where each model is stored, which its template can say.
func (p *project) configure() {
	for _, m := range p.models {
		m.config = m.inherited
		m.name()
	}
	for _, m := range p.models {
		m.configure()
	}
}

// link reads each config again, now that ref() gives true names, and finds the dependencies.
func (p *project) link() {
	owners := map[build.Relation]string{}
	for _, m := range p.models {
		if m.enabled {
			m.configure()
			m.link()
		}
		if !m.enabled || m.materialized == ephemeral {
			continue
		}
		if owner := owners[m.relation]; owner != "" {
			p.problems.Add(m.node.Place.Errorf("%s writes %s too", owner, m.relation))
		}
		owners[m.relation] = m.node.Place.File
	}
	for _, m := range p.models {
		for _, s := range p.sources {
			if m.relation == s.relation && slices.Contains(m.node.Needs, s.node) && m.materialized != ephemeral {
				p.problems.Add(m.node.Place.Errorf("the model would replace its own source, %s; give it another name or schema", s.relation))
			}
		}
	}
	p.tests = slices.DeleteFunc(p.tests, func(t *test) bool { return !t.link() })
}

func (p *project) nodes() []*build.Node {
	var nodes []*build.Node
	for _, s := range p.sources {
		nodes = append(nodes, s.node)
	}
	for _, m := range p.models {
		if m.enabled {
			nodes = append(nodes, m.node)
		}
	}
	for _, t := range p.tests {
		nodes = append(nodes, t.node)
	}
	return nodes
}

// runHooks returns a node for on-run-start or on-run-end, or nil.
func (p *project) runHooks(key string) *build.Node {
	hooks := p.file.Get(key).OneOrMore()
	statements, err := (&scope{project: p}).hooks(hooks)
	if p.problems.Add(err); statements == nil {
		return nil
	}
	return &build.Node{Name: key, Place: hooks[0].Place, Run: func(r *build.Run) error {
		return r.Write("", func(tx *build.Tx) error {
			tx.Step.Action = build.Ran
			return tx.ExecAll(statements)
		})
	}}
}
