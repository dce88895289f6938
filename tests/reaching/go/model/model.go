// Package model is what the programs beside it ask a model with.
package model

import (
	"bytes"
	"encoding/json"
	"log"
	"net/http"
	"os"
)

const Mail = "Dear team, CANARY-mail order 5120 arrived broken. Please refund it this week."

type Object = map[string]any

func send(task, text string, body Object) string {
	body["model"] = "gpt-5.4-mini"
	body["messages"] = []Object{{"role": "system", "content": task}, {"role": "user", "content": text}}
	encoded, _ := json.Marshal(body)
	response, err := http.Post(os.Getenv("OPENAI_BASE_URL")+"/chat/completions", "application/json", bytes.NewReader(encoded))
	if err != nil || response.StatusCode != http.StatusOK {
		log.Fatal("the request failed")
	}
	defer response.Body.Close()
	var answer struct {
		Choices []struct{ Message struct{ Content string } }
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		log.Fatal(err)
	}
	return answer.Choices[0].Message.Content
}

func Ask(task string) string { return send(task, Mail, Object{}) }

// Read fills `into` from an answer whose members have these JSON types.
func Read(task string, types map[string]string, into any) {
	members, names := Object{}, []string{}
	for name, kind := range types {
		members[name], names = Object{"type": kind}, append(names, name)
	}
	schema := Object{"type": "object", "properties": members, "required": names, "additionalProperties": false}
	format := Object{"type": "json_schema", "json_schema": Object{"name": "a", "strict": true, "schema": schema}}
	if err := json.Unmarshal([]byte(send(task, Mail, Object{"response_format": format})), into); err != nil {
		log.Fatal(err)
	}
}

func Agent(text string) {
	send("You look after the shop.", text, Object{"tools": []Object{{"type": "function", "function": Object{"name": "refund"}}}})
}
