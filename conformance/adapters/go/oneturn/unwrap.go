package oneturn

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	reasoningNames = []string{"think", "thinking", "thought", "reasoning"}
	harmonyToken   = regexp.MustCompile(`<\|(start|channel|constrain|message|end|return|call)\|>`)
	finalHeader    = regexp.MustCompile(`(^|<\|end\|>|<\|start\|>assistant)` + space +
		`*<\|channel\|>final( json| ?<\|constrain\|>[A-Za-z]+)?<\|message\|>`)
	lastToken = regexp.MustCompile(`<\|(return|end)\|>` + space + `*$`)
)

// Unwrap takes the reasoning out of a model's raw text. It reports false if what is left might be a draft.
func Unwrap(text string) (string, bool) {
	text, ok := dropBlocks(text)
	if !ok {
		return "", false
	}
	if at := harmonyToken.FindStringIndex(strings.TrimLeftFunc(text, unicode.IsSpace)); at == nil || at[0] != 0 {
		return once(text), true
	}
	header := finalHeader.FindStringIndex(text)
	if header == nil {
		return "", false
	}
	final := lastToken.ReplaceAllString(text[header[1]:], "")
	if harmonyToken.MatchString(final) {
		return "", false
	}
	return Unwrap(final)
}

// dropBlocks is UNWRAP-1 and UNWRAP-2.
func dropBlocks(text string) (string, bool) {
	lowered := lowerASCII(text)
	closed := map[string]bool{}
	for {
		found := slices.IndexFunc(reasoningNames, func(name string) bool { return opensWith(lowered, "<"+name+">") })
		if found < 0 {
			break
		}
		closing := "</" + reasoningNames[found] + ">"
		end := strings.Index(lowered, closing)
		if end < 0 {
			return "", false
		}
		closed[closing] = true
		text, lowered = text[end+len(closing):], lowered[end+len(closing):]
	}
	_, prose := split(text)
	for _, part := range prose {
		for closing := range closed {
			if strings.Contains(lowerASCII(part), closing) {
				return "", false
			}
		}
	}
	return text, true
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
