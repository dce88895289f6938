// The call of probes.py, through openai-go: probe NAME plain|streamed|bad-first
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

const schema = `{"type": "object", "properties": {"topic": {"type": "string"}, "days": {"type": "integer"}},
	"required": ["topic", "days"], "additionalProperties": false}`

func extract(client openai.Client, stream bool) (string, error) {
	format := openai.ResponseFormatJSONSchemaJSONSchemaParam{Name: "Summary", Schema: json.RawMessage(schema), Strict: openai.Bool(true)}
	request := openai.ChatCompletionNewParams{
		Model: "gpt-5.4-mini",
		Messages: []openai.ChatCompletionMessageParamUnion{
			openai.SystemMessage("Give the mail's topic, and how many days are left."),
			openai.UserMessage("Subject: invoice\nIt is due in three days. CANARY-7f3a"),
		},
		ResponseFormat: openai.ChatCompletionNewParamsResponseFormatUnion{
			OfJSONSchema: &openai.ResponseFormatJSONSchemaParam{JSONSchema: format},
		},
	}
	if !stream {
		reply, err := client.Chat.Completions.New(context.Background(), request)
		if err != nil {
			return "", err
		}
		return reply.Choices[0].Message.Content, nil
	}
	events, text := client.Chat.Completions.NewStreaming(context.Background(), request), ""
	for events.Next() {
		text += events.Current().Choices[0].Delta.Content
	}
	return text, events.Err()
}

func main() {
	name, how := os.Args[1], os.Args[2]
	var options []option.RequestOption
	if name == "go_own" {
		options = append(options, option.WithBaseURL("https://gateway.invalid/v1"))
	}
	text, err := extract(openai.NewClient(options...), how == "streamed")
	if err != nil {
		log.Fatal(err)
	}
	var summary struct {
		Topic *string
		Days  *int
	}
	if json.Unmarshal([]byte(text), &summary) != nil || summary.Topic == nil || summary.Days == nil {
		if how != "bad-first" {
			log.Fatalf("not a summary: %q", text)
		}
		fmt.Println("raised")
	}
}
