package oneturn

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	lineBreak = regexp.MustCompile(`\r\n|[\n-\r\x1c-\x1e\x{85}\x{2028}\x{2029}]`)
	// A whole run of letters is matched, since package regexp cannot look behind.
	wordAndColon = regexp.MustCompile(`([A-Za-z]+)(` + space + `*:)`)
)

func quote(text string) string {
	return lineBreak.ReplaceAllString(text, "${0}| ")
}

// hardenWork is HARD-1.
func hardenWork(work string) string {
	quoted := "| " + quote(work)
	if utf8.RuneCountInString(quoted) > workLimit {
		return "| …" + tail(quoted, workLimit-3)
	}
	return quoted
}

// hardenPending is HARD-2 and HARD-5.
func hardenPending(item Pending) Pending {
	item.Lesson = hardenLesson(item.Lesson)
	item.Before = quote(item.Before)
	item.After = quote(item.After)
	if item.Stripped || item.Channel == "placebo" {
		item.Declared = nil
	}
	return item
}

func hardenLesson(lesson Lesson) Lesson {
	var situations []string
	for _, situation := range lesson.Situations {
		situations = append(situations, oneLine(situation))
	}
	return Lesson{escapeID(lesson.ID), oneLine(lesson.Question), situations, oneLine(lesson.Consequence)}
}

// oneLine is HARD-3.
func oneLine(text string) string {
	return wordAndColon.ReplaceAllStringFunc(lineBreak.ReplaceAllString(text, " "), func(label string) string {
		parts := wordAndColon.FindStringSubmatch(label)
		if word := lowerASCII(parts[1]); word == "declared" || word == "lesson" {
			return `quoted "` + parts[1] + `"` + parts[2]
		}
		return label
	})
}

// escapeID is HARD-4.
func escapeID(id string) string {
	var escaped strings.Builder
	for _, character := range id {
		if strings.ContainsRune(`]("\`, character) || lineBreak.MatchString(string(character)) {
			fmt.Fprintf(&escaped, `\u%04x`, character)
		} else {
			escaped.WriteRune(character)
		}
	}
	return escaped.String()
}
