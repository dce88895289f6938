package oneturn

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
)

type kind int

const (
	unknown kind = iota
	union
	choice
	typed
)

// A place is a position in a schema, as the handoff profile reads it.
type place struct {
	pointer  string
	kind     kind
	open     bool
	keywords map[string]any
	branches []*place
	choices  []any
	types    []string
	members  map[string]*place
	items    []*place // The leading places, and then the rest place if there is one.
}

// A Schema narrows answers to its closed places.
type Schema struct {
	root    *place
	values  map[string]any
	reached map[string]*place
}

// ErrUnusable says that no answer to a schema could be handed on as an object (HANDOFF-2).
var ErrUnusable = errors.New("the schema's root is not a closed object")

var (
	arrayKeywords  = []string{"anyOf", "oneOf", "allOf", "enum", "required", "prefixItems"}
	numberKeywords = []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems"}
	otherKeywords  = []string{"properties", "$ref", "const", "items"}
	closedTypes    = []string{"null", "boolean", "integer", "number", "object", "array"}
)

// ReadSchema decides which places of a JSON Schema are closed.
func ReadSchema(text string) (*Schema, error) {
	s := &Schema{values: map[string]any{}, reached: map[string]*place{}}
	s.index("#", decode(text))
	s.root = s.reach("#")
	s.spreadOpenness()
	var types []string
	for _, form := range s.root.forms(map[*place]bool{}) {
		if form.kind != typed && form.kind != union {
			return nil, ErrUnusable
		}
		types = append(types, form.types...)
	}
	if !slices.Equal(slices.Compact(types), []string{"object"}) {
		return nil, ErrUnusable
	}
	return s, nil
}

// OpenPlaces lists the pointers of the members that narrowing leaves out (HANDOFF-3).
func (s *Schema) OpenPlaces() []string {
	pointers := []string{}
	for _, place := range s.reached {
		for _, member := range place.members {
			if member.open {
				pointers = append(pointers, member.pointer)
			}
		}
	}
	slices.Sort(pointers) // UTF-8 bytes sort as code points do.
	return pointers
}

func step(pointer, key string) string {
	return pointer + "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}

// index names every position, so that a reference is looked up and never parsed.
func (s *Schema) index(pointer string, value any) {
	s.values[pointer] = value
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			s.index(step(pointer, key), child)
		}
	case []any:
		for i, child := range value {
			s.index(step(pointer, strconv.Itoa(i)), child)
		}
	}
}

func (s *Schema) reach(pointer string) *place {
	if known := s.reached[pointer]; known != nil {
		return known
	}
	p := &place{pointer: pointer}
	s.reached[pointer] = p
	p.keywords, _ = s.values[pointer].(map[string]any)
	enum, isEnum := p.keywords["enum"].([]any)
	switch {
	case s.values[pointer] == false:
		p.kind = union
	case p.malformed():
	case p.has("$ref") || p.has("anyOf") || p.has("oneOf") || p.has("allOf"):
		s.readUnion(p)
	case p.has("const"):
		p.kind, p.choices = choice, []any{p.keywords["const"]}
	case isEnum:
		p.kind, p.choices = choice, enum
	default:
		s.readTyped(p)
	}
	return p
}

func (p *place) has(keyword string) bool {
	_, present := p.keywords[keyword]
	return present
}

func (p *place) malformed() bool {
	for keyword, value := range p.keywords {
		_, isArray := value.([]any)
		_, isNumber := value.(json.Number)
		_, isObject := value.(map[string]any)
		if slices.Contains(arrayKeywords, keyword) && !isArray ||
			slices.Contains(numberKeywords, keyword) && !isNumber ||
			keyword == "properties" && !isObject {
			return true
		}
	}
	return false
}

func (s *Schema) elements(p *place, keyword string) []*place {
	var places []*place
	array, _ := p.keywords[keyword].([]any)
	for i := range array {
		places = append(places, s.reach(step(step(p.pointer, keyword), strconv.Itoa(i))))
	}
	return places
}

func (s *Schema) readUnion(p *place) {
	var read []string
	for _, keyword := range slices.Concat(arrayKeywords, numberKeywords, otherKeywords) {
		if p.has(keyword) {
			read = append(read, keyword)
		}
	}
	if all, isAll := p.keywords["allOf"].([]any); len(read) > 1 || isAll && len(all) != 1 {
		return
	}
	p.kind = union
	if p.has("$ref") {
		target, _ := p.keywords["$ref"].(string)
		p.branches = []*place{s.reach(target)}
	} else {
		p.branches = s.elements(p, read[0])
	}
}

func (s *Schema) readTyped(p *place) {
	names, isList := p.keywords["type"].([]any)
	if !isList {
		names = []any{p.keywords["type"]}
	}
	for _, written := range names {
		at := slices.IndexFunc(closedTypes, func(name string) bool { return written == name || written == strings.ToUpper(name) })
		if at < 0 || closedTypes[at] == "object" && !p.has("properties") {
			return
		}
		p.types = append(p.types, closedTypes[at])
	}
	p.kind = typed
	if slices.Contains(p.types, "object") {
		properties, _ := p.keywords["properties"].(map[string]any)
		p.members = map[string]*place{}
		for name := range properties {
			p.members[name] = s.reach(step(step(p.pointer, "properties"), name))
		}
	}
	if slices.Contains(p.types, "array") {
		leading, rest := "prefixItems", "items"
		if _, isArray := p.keywords["items"].([]any); isArray {
			leading, rest = "items", "additionalItems"
		}
		p.items = s.elements(p, leading)
		if most, bounded := double(p.keywords["maxItems"]); !bounded || most > float64(len(p.items)) {
			p.items = append(p.items, s.reach(step(p.pointer, rest)))
		}
	}
}

// spreadOpenness works outwards from the unknown places, so a cycle alone opens nothing.
func (s *Schema) spreadOpenness() {
	users := map[*place][]*place{}
	for _, p := range s.reached {
		for _, used := range slices.Concat(p.branches, p.items) {
			users[used] = append(users[used], p)
		}
	}
	for _, p := range s.reached {
		if p.kind == unknown {
			p.markOpen(users)
		}
	}
}

func (p *place) markOpen(users map[*place][]*place) {
	if p.open {
		return
	}
	p.open = true
	for _, user := range users[p] {
		user.markOpen(users)
	}
}

// forms keeps the unions on its way too, since one of them may be nullable.
func (p *place) forms(visited map[*place]bool) []*place {
	if visited[p] {
		return nil
	}
	visited[p] = true
	forms := []*place{p}
	for _, branch := range p.branches {
		forms = append(forms, branch.forms(visited)...)
	}
	return forms
}
