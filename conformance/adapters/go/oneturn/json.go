package oneturn

import (
	"encoding/json"
	"regexp"
	"strings"
)

var opening = regexp.MustCompile(`\{` + space + `*"`)

// decode reads a text that is one JSON value, and gives nil for any other. Objects become maps, because a
// struct would match their names in any case (ANSWER-4). Numbers keep their spelling.
func decode(text string) any {
	if !json.Valid([]byte(text)) {
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value) // The text is valid.
	return value
}

// repeatsKey tells whether an object in a valid JSON text has a key twice, which a map would hide.
func repeatsKey(text string) bool {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return nextRepeatsKey(decoder)
}

func nextRepeatsKey(decoder *json.Decoder) bool {
	start, _ := decoder.Token()
	if _, nested := start.(json.Delim); !nested {
		return false
	}
	seen := map[string]bool{}
	for decoder.More() {
		if start == json.Delim('{') {
			token, _ := decoder.Token()
			key, _ := token.(string)
			if seen[key] {
				return true
			}
			seen[key] = true
		}
		if nextRepeatsKey(decoder) {
			return true
		}
	}
	_, _ = decoder.Token() // The closing bracket.
	return false
}

// split gives a text's objects, as written, and the text with those blotted out. If an opening starts no strict
// object, the whole text is prose.
func split(text string) (objects []string, prose string) {
	var pieces []string
	rest := text
	for {
		at := opening.FindStringIndex(rest)
		if at == nil {
			return objects, strings.Join(pieces, "") + rest
		}
		var object json.RawMessage
		if json.NewDecoder(strings.NewReader(rest[at[0]:])).Decode(&object) != nil || repeatsKey(string(object)) {
			return nil, text
		}
		objects = append(objects, string(object))
		size := len(object)
		pieces = append(pieces, rest[:at[0]], strings.Repeat("#", size))
		rest = rest[at[0]+size:]
	}
}

// double is the nearest double of a value, if that is a number.
func double(value any) (float64, bool) {
	number, _ := value.(json.Number)
	nearest, err := number.Float64()
	return nearest, err == nil
}
