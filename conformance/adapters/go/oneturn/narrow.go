package oneturn

import (
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

var fence = regexp.MustCompile("(?s)^[ \t\r\n]*```(?:json|JSON)?(.*)```[ \t\r\n]*$")

// A fit is a narrowed value, its size, and how many of its strings are respelled.
// The size 0 says that the value does not fit.
type fit struct {
	value     any
	size      int
	respelled int
}

// A node is a value of the answer. It remembers its fits, or nested unions would take exponential time.
type node struct {
	value   any
	depth   int
	members map[string]*node
	items   []*node
	fits    map[*place]fit
}

// Narrow gives the closed values of an answer, or nil if it does not fit (HANDOFF-4).
func (s *Schema) Narrow(answer string) map[string]any {
	if fenced := fence.FindStringSubmatch(answer); fenced != nil {
		answer = fenced[1]
	}
	value := decode(answer)
	if value == nil || repeatsKey(answer) {
		return nil
	}
	object, _ := newNode(value, 0).fit(s.root).value.(map[string]any)
	return object
}

func newNode(value any, depth int) *node {
	n := &node{value: value, depth: depth, members: map[string]*node{}, fits: map[*place]fit{}}
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			n.members[name] = newNode(member, depth+1)
		}
	case []any:
		for _, item := range value {
			n.items = append(n.items, newNode(item, depth+1))
		}
	}
	return n
}

// fit is HANDOFF-9.
func (n *node) fit(p *place) fit {
	best, known := n.fits[p]
	if known || n.depth > 64 {
		return best
	}
	forms := p.forms(map[*place]bool{})
	for _, form := range forms {
		next := n.fitForm(form)
		if next.size > best.size || next.size == best.size && next.respelled < best.respelled {
			best = next
		}
	}
	if text, isText := n.value.(string); isText && best.size == 0 {
		best = respell(text, forms)
	}
	n.fits[p] = best
	return best
}

// respell is HANDOFF-11. strings.ToLower has the simple mapping, and strings.EqualFold another.
func respell(text string, forms []*place) fit {
	var found fit
	for _, form := range forms {
		for _, chosen := range form.choices {
			if spelling, isText := chosen.(string); isText && strings.ToLower(spelling) == strings.ToLower(text) {
				if found.size > 0 && found.value != spelling {
					return fit{}
				}
				found = fit{spelling, 1, 1}
			}
		}
	}
	return found
}

func (n *node) fitForm(p *place) fit {
	for _, chosen := range p.choices {
		if equal(chosen, n.value) {
			return fit{chosen, 1, 0}
		}
	}
	switch n.value.(type) {
	case nil:
		if slices.Contains(p.types, "null") || p.keywords["nullable"] == true { // HANDOFF-10
			return fit{nil, 1, 0}
		}
	case bool:
		if slices.Contains(p.types, "boolean") {
			return fit{n.value, 1, 0}
		}
	case json.Number:
		if number, ok := double(n.value); ok && p.admits(number) {
			return fit{number, 1, 0}
		}
	case map[string]any:
		if slices.Contains(p.types, "object") {
			return n.fitObject(p)
		}
	case []any:
		if slices.Contains(p.types, "array") {
			return n.fitArray(p)
		}
	}
	return fit{}
}

// equal is the equality of HANDOFF-5.
func equal(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		x, _ := double(a)
		y, isNumber := double(b)
		return isNumber && x == y
	case string:
		b, isText := b.(string)
		return isText && a == b
	case []any:
		b, isArray := b.([]any)
		return isArray && slices.EqualFunc(a, b, equal)
	case map[string]any:
		b, isObject := b.(map[string]any)
		return isObject && maps.EqualFunc(a, b, equal)
	}
	return a == b
}

// bound is the value of a keyword, or else the infinity with the given sign.
func (p *place) bound(keyword string, sign int) float64 {
	if number, present := double(p.keywords[keyword]); present {
		return number
	}
	return math.Inf(sign)
}

// admits is HANDOFF-6 for a number.
func (p *place) admits(number float64) bool {
	hasType := slices.Contains(p.types, "number") || slices.Contains(p.types, "integer") && number == math.Trunc(number)
	return hasType && math.Abs(number) < 1<<53 &&
		number >= p.bound("minimum", -1) && number > p.bound("exclusiveMinimum", -1) &&
		number <= p.bound("maximum", +1) && number < p.bound("exclusiveMaximum", +1)
}

// fitObject is HANDOFF-7.
func (n *node) fitObject(p *place) fit {
	required, _ := p.keywords["required"].([]any)
	kept, size, respelled := map[string]any{}, 1, 0
	for name, member := range p.members {
		if member.open {
			continue
		}
		given := n.members[name]
		if given == nil {
			if slices.ContainsFunc(required, func(entry any) bool { return equal(name, entry) }) {
				return fit{}
			}
			continue
		}
		narrowed := given.fit(member)
		if narrowed.size == 0 {
			return fit{}
		}
		kept[name] = narrowed.value
		size += narrowed.size
		respelled += narrowed.respelled
	}
	return fit{kept, size, respelled}
}

// fitArray is HANDOFF-8.
func (n *node) fitArray(p *place) fit {
	if length := float64(len(n.items)); length < p.bound("minItems", -1) || length > p.bound("maxItems", +1) {
		return fit{}
	}
	kept, size, respelled := []any{}, 1, 0
	for i, item := range n.items {
		narrowed := item.fit(p.items[min(i, len(p.items)-1)])
		if narrowed.size == 0 {
			return fit{}
		}
		kept = append(kept, narrowed.value)
		size += narrowed.size
		respelled += narrowed.respelled
	}
	return fit{kept, size, respelled}
}
