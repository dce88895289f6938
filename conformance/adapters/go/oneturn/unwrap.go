package oneturn

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A wrapper is a pair of tags, in lower case.
type wrapper struct{ opening, closing string }

var (
	wrappers = []wrapper{
		{"<think>", "</think>"},
		{"<thinking>", "</thinking>"},
		{"<thought>", "</thought>"},
		{"<reasoning>", "</reasoning>"},
		{"<seed:think>", "</seed:think>"},
		{"[think]", "[/think]"},
		{"◁think▷", "◁/think▷"},
		{"<|channel>thought", "<channel|>"},
		{"<|start_thinking|>", "<|end_thinking|>"},
	}
	harmonyToken = regexp.MustCompile(`<\|(start|channel|constrain|message|end|return|call)\|>`)
	finalHeader  = regexp.MustCompile(`(^|<\|end\|>|<\|start\|>assistant)` + space +
		`*<\|channel\|>final( json| ?<\|constrain\|>[A-Za-z]+)?<\|message\|>`)
	lastToken = regexp.MustCompile(`<\|(return|end)\|>` + space + `*$`)
)

// Unwrap takes the reasoning out of a model's raw text. It reports false if what is left might be a draft.
func Unwrap(text string) (string, bool) {
	return unwrap(text, false)
}

// unwrap is told whether reasoning has ended before this text.
func unwrap(raw string, ended bool) (string, bool) {
	text, ok := dropBlocks(raw)
	_, prose := split(text)
	token := harmonyToken.FindStringIndex(strings.TrimLeftFunc(text, unicode.IsSpace))
	harmony := token != nil && token[0] == 0
	lateHeader := !harmony && finalHeader.MatchString(prose)
	closing := closingEnd(lowerASCII(prose))
	switch {
	case !ok, (ended || text != raw) && (closing > 0 || lateHeader): // UNWRAP-1 and UNWRAP-2
		return "", false
	case harmony || lateHeader:
		return finalChannel(text)
	case closing > 0: // UNWRAP-6
		return unwrap(text[closing:], true)
	case opensBeforeObject(text):
		return "", false
	}
	return once(text), true
}

// dropBlocks is UNWRAP-1.
func dropBlocks(text string) (string, bool) {
	lowered := lowerASCII(text)
	for {
		found := slices.IndexFunc(wrappers, func(w wrapper) bool { return opensWith(lowered, w.opening) })
		if found < 0 {
			return text, true
		}
		closing := wrappers[found].closing
		end := strings.Index(lowered, closing)
		if end < 0 {
			return "", false
		}
		text, lowered = text[end+len(closing):], lowered[end+len(closing):]
	}
}

// closingEnd is the offset after the first closing tag, or 0 if there is none.
func closingEnd(lowered string) int {
	tags := []string{"assistantfinal"}
	for _, w := range wrappers {
		tags = append(tags, w.closing)
	}
	end := 0
	for _, tag := range tags {
		if at := strings.Index(lowered, tag); at >= 0 {
			end, lowered = at+len(tag), lowered[:at] // From here on, only an earlier tag counts.
		}
	}
	return end
}

// finalChannel is UNWRAP-3.
func finalChannel(text string) (string, bool) {
	header := finalHeader.FindStringIndex(text)
	if header == nil {
		return "", false
	}
	final := lastToken.ReplaceAllString(text[header[1]:], "")
	if harmonyToken.MatchString(final) {
		return "", false
	}
	return unwrap(final, true)
}

// opensBeforeObject is UNWRAP-7.
func opensBeforeObject(text string) bool {
	first := opening.FindStringIndex(text)
	return first != nil && slices.ContainsFunc(wrappers, func(w wrapper) bool {
		return strings.Contains(lowerASCII(text[:first[0]]), w.opening)
	})
}

// once is UNWRAP-4.
func once(text string) string {
	objects, _ := split(text)
	if len(objects) < 2 {
		return text
	}
	first := compact(objects[0])
	for _, object := range objects[1:] {
		if compact(object) != first {
			return text
		}
	}
	return objects[0]
}

func compact(object string) string {
	var compacted bytes.Buffer
	_ = json.Compact(&compacted, []byte(object)) // The object is valid.
	return compacted.String()
}
