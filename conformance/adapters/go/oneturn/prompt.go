package oneturn

import (
	"encoding/hex"
	"fmt"
	"strings"

	"lukechampine.com/blake3"
)

const workLimit = 24000

func (c Call) instructions() string {
	text := ShortlistText
	if c.Layout == "whole" {
		text = WholeText
	}
	if c.Graded {
		text += " " + GradeText
	}
	return text
}

// TemplateHash identifies the wording of a call (WORDING-2, HARD-6).
func (c Call) TemplateHash() string {
	text := "borg-prompt-v1\x00" + c.instructions() + "\x00" + JudgeText
	if c.Hardened {
		text += "\x00hardened-v1"
	}
	sum := blake3.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

// Prompt is the text that the model is shown (PROMPT-1 to PROMPT-5).
func (c Call) Prompt() string {
	work := c.Work
	if c.Hardened {
		work = hardenWork(work)
	}
	var lines []string
	for _, lesson := range c.Lessons {
		if c.Hardened {
			lesson = hardenLesson(lesson)
		}
		if c.Layout == "whole" {
			lines = append(lines, wholeLine(lesson))
		} else {
			lines = append(lines, shortlistLine(lesson))
		}
	}
	first := "## Current work\n" + tail(work, workLimit)
	second := "## Lessons\n" + strings.Join(lines, "\n")
	if c.Layout == "whole" {
		first, second = second, first
	}
	return fmt.Sprintf("%s\n\n%s\n\n%s\n%s", c.instructions(), first, second, c.JudgeSection())
}

func shortlistLine(lesson Lesson) string {
	situations := strings.Join(lesson.Situations, "; ")
	return fmt.Sprintf("[%s] situations: %s -> consequence: %s", lesson.ID, situations, lesson.Consequence)
}

func wholeLine(lesson Lesson) string {
	line := fmt.Sprintf("[%s] %s", lesson.ID, Clip(fold(lesson.Question), 240))
	if consequence := fold(lesson.Consequence); consequence != "" {
		line += " -> " + Clip(consequence, 160)
	}
	return line
}
