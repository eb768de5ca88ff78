// Package features reads a project of entity features, in the YAML of RudderStack
// Profiles, and turns the vars of each entity into a dynamic table.
//
// The tables are paused, so each changes only when a run refreshes it. In them
// now() is the run's end time, and a row counts once that reaches its time.
package features

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/conf"
	"github.com/deltaloom/deltaloom/models/internal/jinja"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

// ProjectFile marks a folder as a project of entity features.
const ProjectFile = "pb_project.yaml"

const (
	projectKeys = "name schema_version connection model_folders entities id_types include_untimed retention_period"
	fileKeys    = "inputs models var_groups vars macros"
	// endTime is what end_time_sql stands for.
	endTime = "now()"
)

type project struct {
	fsys     fs.FS
	problems *conf.Problems
	// file is absent if there is no ProjectFile.
	file   conf.Value
	macros jinja.Macros

	entities []*entity
	sources  []*source
	// groups holds each list of vars with its entity_key, which may be absent.
	groups [][2]conf.Value
}

// Load reads the project in fsys, and returns all the mistakes in it.
func Load(fsys fs.FS) (*build.Graph, error) {
	p := &project{fsys: fsys, problems: &conf.Problems{}, macros: jinja.Macros{}}
	for _, stage := range []func(){p.readFiles, p.readVars, p.link} {
		if stage(); p.problems.Err() != nil {
			return nil, p.problems.Err()
		}
	}
	var nodes []*build.Node
	for _, s := range p.sources {
		nodes = append(nodes, s.node)
	}
	for _, e := range p.entities {
		if len(e.vars) > 0 {
			nodes = append(nodes, e.node)
		}
	}
	return build.NewGraph(nodes, p.problems.Warnings)
}

func (p *project) readFiles() {
	folders := []string{"."}
	if _, err := fs.Stat(p.fsys, ProjectFile); err == nil {
		p.file = p.problems.ReadYAML(p.fsys, ProjectFile).Keys(projectKeys)
		folders = p.file.Get("model_folders").Folders("models")
	}
	for _, item := range p.file.Get("entities").Items() {
		p.addEntity(item.Keys("name description id_types id_column_name feature_views"))
	}
	found := false
	for _, folder := range folders {
		files, err := conf.Files(p.fsys, folder, ".yaml", ".yml")
		p.problems.Add(err)
		for _, name := range slices.DeleteFunc(files, func(name string) bool { return name == ProjectFile }) {
			found = true
			p.readFile(p.problems.ReadYAML(p.fsys, name))
		}
	}
	if !found {
		p.problems.Add(errors.New("the folder has no dbt_project.yml, and no YAML files with inputs and vars"))
	}
}

func (p *project) readFile(root conf.Value) {
	if root.IsList() {
		p.groups = append(p.groups, [2]conf.Value{root, root.Get("entity_key")})
		return
	}
	root.Keys(fileKeys)
	for _, item := range root.Get("inputs").Items() {
		p.addInput(item)
	}
	for _, item := range root.Get("models").Items() {
		p.addModel(item)
	}
	for _, item := range root.Get("macros").Items() {
		p.addMacro(item.Keys("name description inputs value"))
	}
	for _, group := range append([]conf.Value{root}, root.Get("var_groups").Items()...) {
		p.groups = append(p.groups, [2]conf.Value{group.Get("vars"), group.Get("entity_key")})
	}
	for _, group := range root.Get("var_groups").Items() {
		group.Keys("name description entity_key vars")
	}
}

func (p *project) addMacro(item conf.Value) {
	body := item.Need("value")
	source := fmt.Sprintf("{%% macro %s(%s) %%}%s{%% endmacro %%}", identifier(item), strings.Join(item.Get("inputs").Texts(), ", "), body.Text())
	template, err := jinja.Parse(source, body.Place)
	if err == nil {
		err = template.AddTo(p.macros)
	}
	p.problems.Add(err)
}

var plainName = regexp.MustCompile(`^[A-Za-z]\w*$`)

// identifier returns an item's name, which templates and SQL must be able to spell.
func identifier(item conf.Value) string {
	name := item.Need("name").Text()
	if name != "" && !plainName.MatchString(name) {
		item.Failf("the name %q must be a letter followed by letters, digits and underscores", name)
	}
	return name
}

// render renders a value as SQL.
func (p *project) render(v conf.Value, globals map[string]any) sqltext.Text {
	globals["end_time_sql"] = endTime
	text, err := jinja.Render(v.Text(), v.Place, p.macros, globals)
	p.problems.Add(err)
	return text.Trim()
}

func (p *project) link() {
	for _, s := range p.sources {
		s.link()
	}
	for _, s := range p.sources {
		s.linkVars()
	}
	for _, e := range p.entities {
		e.link()
	}
	for _, e := range p.entities {
		for _, s := range p.sources {
			if s.relation == e.relation && !s.ephemeral {
				p.problems.Add(s.node.Place.Errorf("%s is the name of the feature table of %s", s.relation, e.name))
			}
		}
	}
	for _, model := range p.sources {
		for _, input := range p.sources {
			if model.isModel() && !model.ephemeral && !input.isModel() && model.relation == input.relation {
				p.problems.Add(model.node.Place.Errorf("the model would replace the table of %s", input.node.Name))
			}
		}
	}
}
