package port_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"oneturn.example/port/oneturn"
)

// The deadline in more detail than its cases show, and the ways to fail that only Go has.

func predicts(setting string, model func()) bool {
	answer := func(context.Context, string, json.RawMessage) (oneturn.Reply, error) {
		model()
		return oneturn.Reply{Text: `{"applies": []}`}, nil
	}
	return oneturn.Call{}.Predict(context.Background(), answer, oneturn.Deadline(setting)) != nil
}

// DEADLINE-1, with a model that ignores its context.
func TestALateCallHasFailed(t *testing.T) {
	over := make(chan struct{})
	defer close(over)
	if predicts("1", func() { <-over }) {
		t.Error("a call that never finished gave a prediction")
	}
}

// DEADLINE-1 and PREDICT-1.
func TestADeadlineOfZeroSendsNothing(t *testing.T) {
	called := make(chan struct{})
	if predicts("0", func() { close(called) }) {
		t.Error("a deadline of 0 gave a prediction")
	}
	select {
	case <-called:
		t.Error("the model was called")
	case <-time.After(50 * time.Millisecond):
	}
}

// DEADLINE-2, for every setting in the corpus. Some of them overflow a Duration.
func TestALargeDeadlineIsCapped(t *testing.T) {
	for _, c := range claimedCases(t) {
		if c.Op != "timeout.read" || decode(t, c.Output) == 0.0 {
			continue
		}
		setting, _ := expand(decode(t, c.Input)).(map[string]any)["value"].(string)
		least := time.Duration(min(decode(t, c.Output).(float64), 24*60*60)) * time.Second
		if deadline := oneturn.Deadline(setting); deadline < least || !predicts(setting, func() {}) {
			t.Errorf("%s: the deadline is %v", c.ID, deadline)
		}
	}
}

// PREDICT-3.
func TestAModelThatPanicsHasFailed(t *testing.T) {
	if predicts("45", func() { panic("the model") }) {
		t.Error("a call that panicked gave a prediction")
	}
}

// PREDICT-3. Go lets a function return a value beside its error.
func TestAnAnswerBesideAnErrorIsNone(t *testing.T) {
	model := func(context.Context, string, json.RawMessage) (oneturn.Reply, error) {
		return oneturn.Reply{Text: `{"applies": []}`}, errors.New("cut off")
	}
	if (oneturn.Call{}).Predict(context.Background(), model, time.Minute) != nil {
		t.Error("a call that failed gave a prediction")
	}
}
