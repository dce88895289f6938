package oneturn

import (
	"context"
	"encoding/json"
	"strings"
	"time"
)

// A Reply is what a model returned. With no Stop, its Text is the JSON of native structured output.
type Reply struct {
	Text string  `json:"text"`
	Stop string  `json:"stop"`
	Cost float64 `json:"cost"`
}

// A Model makes one call. It should give up when its context ends, though Predict does not wait for that.
type Model func(ctx context.Context, prompt string, schema json.RawMessage) (Reply, error)

// A Prediction is an answer and what it cost.
type Prediction struct {
	Answer
	Cost float64 `json:"cost"`
}

// Predict calls the model once. It fails open: whatever goes wrong, the result is nil (PREDICT-1 to PREDICT-3).
func (c Call) Predict(ctx context.Context, model Model, deadline time.Duration) *Prediction {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	prompt := c.Prompt()
	reply := await(ctx, model, prompt, AnswerSchema(len(c.Pending) > 0, c.Graded))
	if reply == nil {
		return nil
	}
	var answer *Answer
	if reply.Stop == "" {
		answer = ParseAnswer(reply.Text, c.ids())
	} else if final, ok := Unwrap(reply.Text); ok {
		answer = ReadReply(final, reply.Stop, c.untrusted(prompt), c.ids())
	}
	if answer == nil {
		return nil
	}
	return &Prediction{*answer, reply.Cost}
}

// await is DEADLINE-1.
func await(ctx context.Context, model Model, prompt string, schema json.RawMessage) *Reply {
	if ctx.Err() != nil {
		return nil
	}
	done := make(chan *Reply, 1)
	go func() {
		defer close(done)
		defer func() { _ = recover() }() // A model that panics has failed.
		if reply, err := model(ctx, prompt, schema); err == nil {
			done <- &reply
		}
	}()
	select {
	case reply := <-done:
		return reply
	case <-ctx.Done():
		return nil
	}
}

// untrusted is every text that the model could be quoting (UNWRAP-5).
func (c Call) untrusted(prompt string) string {
	texts := []string{prompt, c.Work}
	for _, lesson := range c.Lessons {
		texts = append(texts, lesson.texts()...)
	}
	for _, item := range c.Pending {
		texts = append(texts, item.Before, item.After)
		texts = append(texts, item.Lesson.texts()...)
	}
	return strings.Join(texts, "\n")
}

func (l Lesson) texts() []string {
	return append([]string{l.ID, l.Question, l.Consequence}, l.Situations...)
}
