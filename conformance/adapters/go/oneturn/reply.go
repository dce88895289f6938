package oneturn

import (
	"strings"
	"unicode"
)

// ReadReply finds a model's own answer in its free text, or gives nil (REPLY-1 to REPLY-5).
func ReadReply(text, stop, untrusted string, ids IDs) *Answer {
	if stop != "end" {
		return nil
	}
	if opensWith(text, "<think>") {
		end := strings.Index(lowerASCII(text), "</think>")
		if end < 0 {
			return nil
		}
		text = text[end+len("</think>"):]
	}
	objects, _ := split(text)
	if len(objects) != 1 || strings.Contains(withoutSpace(untrusted), withoutSpace(objects[0])) {
		return nil
	}
	return readAnswer(objects[0], ids, true)
}

func opensWith(text, tag string) bool {
	text = strings.TrimLeftFunc(text, unicode.IsSpace)
	return len(text) >= len(tag) && lowerASCII(text[:len(tag)]) == tag
}
