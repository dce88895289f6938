package oneturn

// A Lesson records something that went wrong in earlier work.
type Lesson struct {
	ID          string   `json:"id"`
	Question    string   `json:"question"`
	Situations  []string `json:"situations"`
	Consequence string   `json:"consequence"`
}

// A Pending item is a lesson that was delivered and has no label yet.
type Pending struct {
	Lesson   Lesson `json:"lesson"`
	Before   string `json:"before"`
	After    string `json:"after"`
	Declared *bool  `json:"declared"`
	Check    string `json:"check"`
	Channel  string `json:"channel"`
	Stripped bool   `json:"stripped"`
}

// A Call holds all that a prompt is made from. Its Layout is "shortlist" or "whole".
type Call struct {
	Layout   string    `json:"layout"`
	Work     string    `json:"work"`
	Lessons  []Lesson  `json:"lessons"`
	Pending  []Pending `json:"pending"`
	Graded   bool      `json:"graded"`
	Hardened bool      `json:"hardened"`
}

// IDs are the ids that an answer may name.
type IDs struct {
	Lessons []string `json:"lessons"`
	Pending []string `json:"pending"`
}

// ids are as the caller gave them, in a hardened call too (HARD-7).
func (c Call) ids() IDs {
	var ids IDs
	for _, lesson := range c.Lessons {
		ids.Lessons = append(ids.Lessons, lesson.ID)
	}
	for _, item := range c.Pending {
		ids.Pending = append(ids.Pending, item.Lesson.ID)
	}
	return ids
}
