// Package oneturn implements every adapter profile of the oneturn specification.
package oneturn

import (
	"strings"
	"unicode"
)

// space matches one character of white space. The \s of package regexp knows only five of the 25.
const space = `[\t-\r\x{85}\p{Z}]`

// Clip keeps the first limit characters of a text, and marks a cut (TEXT-1).
func Clip(text string, limit int) string {
	characters := []rune(text)
	if len(characters) <= limit {
		return text
	}
	return string(characters[:limit]) + "…"
}

func tail(text string, limit int) string {
	characters := []rune(text)
	return string(characters[max(0, len(characters)-limit):])
}

func fold(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsSpace), " ")
}

func withoutSpace(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsSpace), "")
}

// lowerASCII keeps every byte offset. strings.ToLower does not, and it turns the Kelvin sign into k.
func lowerASCII(text string) string {
	lowered := []byte(text)
	for i, b := range lowered {
		if 'A' <= b && b <= 'Z' {
			lowered[i] = b - 'A' + 'a'
		}
	}
	return string(lowered)
}
