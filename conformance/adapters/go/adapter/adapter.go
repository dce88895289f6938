// Package adapter translates between the operations of the adapter protocol and package oneturn.
package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"oneturn.example/port/oneturn"
)

// Profiles are the profiles that this implementation claims.
var Profiles = []string{"pass", "consequence", "reply", "hardened", "handoff", "unwrap", "deadline"}

// Wording holds the four declared texts.
var Wording = map[string]string{
	"shortlist": oneturn.ShortlistText,
	"whole":     oneturn.WholeText,
	"grade":     oneturn.GradeText,
	"judge":     oneturn.JudgeText,
}

// ErrUnsupported is the error for an operation that is not known.
var ErrUnsupported = errors.New("no such operation")

// Perform does one operation, and gives an output that is ready for json.Marshal.
func Perform(op string, input json.RawMessage) (any, error) {
	operation, known := operations[op]
	if !known {
		return nil, ErrUnsupported
	}
	return operation(input)
}

// with decodes into a new value each time: json.Unmarshal keeps the fields that its input leaves out.
func with[Input any](operation func(Input) any) func(json.RawMessage) (any, error) {
	return func(raw json.RawMessage) (any, error) {
		var input Input
		if err := json.Unmarshal(raw, &input); err != nil {
			return nil, err
		}
		return operation(input), nil
	}
}

type object = map[string]any

var operations = map[string]func(json.RawMessage) (any, error){
	"hello": with(func(struct{}) any {
		return object{"name": "oneturn-go", "version": "1.2.0", "profiles": Profiles, "wording": Wording, "pipelining": true}
	}),
	"pass.ask": with(ask),
	"text.clip": with(func(in struct {
		Text  string
		Limit int
	}) any {
		return oneturn.Clip(in.Text, in.Limit)
	}),
	"judge.section": with(func(call oneturn.Call) any { return call.JudgeSection() }),
	"prompt.build":  with(func(call oneturn.Call) any { return call.Prompt() }),
	"template.hash": with(func(call oneturn.Call) any { return call.TemplateHash() }),
	"answer.schema": with(func(in struct{ Judging, Graded bool }) any {
		return oneturn.AnswerSchema(in.Judging, in.Graded)
	}),
	"answer.parse": with(func(in struct {
		Answer string
		oneturn.IDs
	}) any {
		return oneturn.ParseAnswer(in.Answer, in.IDs)
	}),
	"predict.run":   with(predictRun),
	"predict.timed": with(predictTimed),
	"timeout.read":  with(func(in struct{ Value string }) any { return oneturn.Seconds(in.Value) }),
	"reply.read": with(func(in struct {
		Text, Stop, Untrusted string
		oneturn.IDs
	}) any {
		return oneturn.ReadReply(in.Text, in.Stop, in.Untrusted, in.IDs)
	}),
	"handoff.narrow": with(func(in handoffInput) any {
		if schema, err := oneturn.ReadSchema(string(in.Schema)); err == nil {
			return schema.Narrow(in.Answer)
		}
		return nil
	}),
	"handoff.places": with(func(in handoffInput) any {
		if schema, err := oneturn.ReadSchema(string(in.Schema)); err == nil {
			return schema.OpenPlaces()
		}
		return nil
	}),
	"reply.unwrap": with(func(in struct{ Text string }) any {
		if final, ok := oneturn.Unwrap(in.Text); ok {
			return final
		}
		return nil
	}),
	"predict.reply": with(func(in struct {
		oneturn.Call
		Reply oneturn.Reply
	}) any {
		model := func(context.Context, string, json.RawMessage) (oneturn.Reply, error) { return in.Reply, nil }
		return in.Predict(context.Background(), model, time.Minute)
	}),
}

type handoffInput struct {
	Schema json.RawMessage
	Answer string
}

func ask(in struct {
	oneturn.Pass
	Questions []string
}) any {
	requests := []object{}
	for _, question := range in.Questions {
		r := in.Ask(question)
		requests = append(requests, object{
			"model": r.Model, "max_tokens": r.MaxTokens, "system": r.System, "effort": r.Effort,
			"cache_prompt": r.CachePrompt, "messages": r.Messages(), "tools": r.Tools(), "thinking": r.Thinking(),
		})
	}
	return requests
}

func predictTimed(in struct {
	Setting string
	Wait    int `json:"wait_ms"`
}) any {
	var finished atomic.Bool
	model := func(context.Context, string, json.RawMessage) (oneturn.Reply, error) {
		time.Sleep(time.Duration(in.Wait) * time.Millisecond)
		finished.Store(true)
		return oneturn.Reply{Text: `{"applies": []}`}, nil
	}
	prediction := oneturn.Call{}.Predict(context.Background(), model, oneturn.Deadline(in.Setting))
	return object{"predicted": prediction != nil, "waited": finished.Load()}
}

func predictRun(in struct {
	oneturn.Call
	Reply *struct {
		Answer string
		Cost   float64
	}
}) any {
	calls := []object{}
	model := func(_ context.Context, prompt string, schema json.RawMessage) (oneturn.Reply, error) {
		calls = append(calls, object{"prompt": prompt, "schema": schema})
		if in.Reply == nil {
			return oneturn.Reply{}, errors.New("the stand-in model was told to fail")
		}
		return oneturn.Reply{Text: in.Reply.Answer, Cost: in.Reply.Cost}, nil
	}
	prediction := in.Predict(context.Background(), model, time.Minute)
	return object{"calls": calls, "prediction": prediction}
}
