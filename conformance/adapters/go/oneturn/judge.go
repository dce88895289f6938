package oneturn

import (
	"fmt"
	"strings"
)

// JudgeSection shows the pending items of a call, and nothing of their routes (JUDGE-1 to JUDGE-6).
func (c Call) JudgeSection() string {
	if len(c.Pending) == 0 {
		return ""
	}
	var section strings.Builder
	section.WriteString("\n" + JudgeText + "\n")
	var previous Pending
	for i, item := range c.Pending {
		if c.Hardened {
			item = hardenPending(item)
		}
		if i == 0 || item.Before != previous.Before || item.After != previous.After {
			fmt.Fprintf(&section, "\n### Work\nbefore: %s\nafter: %s\n", Clip(item.Before, 1200), Clip(item.After, 3600))
		}
		fmt.Fprintf(&section, "[%s] lesson: %s -> consequence: %s%s\n",
			item.Lesson.ID, item.Lesson.Question, item.Lesson.Consequence, declaration(item.Declared))
		previous = item
	}
	return section.String()
}

func declaration(declared *bool) string {
	if declared == nil {
		return ""
	}
	if *declared {
		return " (declared: applies)"
	}
	return " (declared: skip)"
}
