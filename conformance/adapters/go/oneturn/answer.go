package oneturn

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Applied is a lesson that the work runs into.
type Applied struct {
	ID    string `json:"id"`
	Grade int    `json:"grade"`
}

// Judged is the verdict on a pending item. With no label, the item stays pending.
type Judged struct {
	ID      string  `json:"id"`
	Verdict string  `json:"verdict"`
	Avoids  bool    `json:"avoids_consequence"`
	Label   *string `json:"label"`
}

// An Answer is the usable part of what a model said.
type Answer struct {
	Applies  []Applied `json:"applies"`
	Resolved []Judged  `json:"resolved"`
}

var gradeText = regexp.MustCompile(`^\+?0*([1-3])$`)

// ParseAnswer reads JSON text, and gives nil if that holds no prediction (ANSWER-2).
func ParseAnswer(text string, ids IDs) *Answer {
	return readAnswer(text, ids, false)
}

// readAnswer takes a number's value for its grade if byValue is set (REPLY-5), and else its spelling (GRADE-3).
func readAnswer(text string, ids IDs, byValue bool) *Answer {
	object, _ := decode(text).(map[string]any)
	applies, isArray := object["applies"].([]any)
	if !isArray {
		return nil
	}
	resolved, _ := object["resolved"].([]any)
	return &Answer{readApplies(applies, ids.Lessons, byValue), readResolved(resolved, ids.Pending)}
}

func readApplies(elements []any, lessons []string, byValue bool) []Applied {
	applies := []Applied{} // A nil slice would be written as null.
	seen := map[string]bool{}
	for _, element := range elements {
		entry, _ := element.(map[string]any)
		id, isText := entry["id"].(string)
		grade := readGrade(entry["grade"], byValue)
		if !isText || grade == 0 || seen[id] || !slices.Contains(lessons, id) {
			continue
		}
		seen[id] = true
		applies = append(applies, Applied{id, grade})
	}
	return applies
}

// readGrade gives 0 for a bad grade.
func readGrade(value any, byValue bool) int {
	switch written := value.(type) {
	case nil:
		return 2
	case string:
		if match := gradeText.FindStringSubmatch(strings.TrimFunc(written, unicode.IsSpace)); match != nil {
			return int(match[1][0] - '0')
		}
	case json.Number:
		number, _ := double(written)
		if (number == 1 || number == 2 || number == 3) && (byValue || !strings.ContainsAny(string(written), ".eE")) {
			return int(number)
		}
	}
	return 0
}

func readResolved(elements []any, pending []string) []Judged {
	resolved := []Judged{}
	seen := map[string]bool{}
	for _, element := range elements {
		entry, _ := element.(map[string]any)
		id, isText := entry["id"].(string)
		verdict, _ := entry["verdict"].(string)
		valid := verdict == "changed" || verdict == "unchanged" || verdict == "unclear"
		if !isText || !valid || seen[id] || !slices.Contains(pending, id) {
			continue
		}
		seen[id] = true
		avoids, _ := entry["avoids_consequence"].(bool)
		resolved = append(resolved, Judged{id, verdict, avoids, label(verdict, avoids)})
	}
	return resolved
}

// label is VERDICT-3.
func label(verdict string, avoids bool) *string {
	changed, ignored := "asked_then_changed", "asked_ignored"
	if verdict == "changed" && avoids {
		return &changed
	}
	if verdict == "unchanged" {
		return &ignored
	}
	return nil
}
