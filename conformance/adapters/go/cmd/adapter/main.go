// Command adapter speaks the oneturn adapter protocol on its standard input and output.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"

	"oneturn.example/port/adapter"
)

func main() {
	// A Decoder has no longest line. A bufio.Scanner stops at 64 KiB, unless it is given more room.
	requests, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var request struct {
			ID    int64
			Op    string
			Input json.RawMessage
		}
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatalf("cannot read a request: %v", err)
		}
		answer := map[string]any{"id": request.ID}
		switch output, err := adapter.Perform(request.Op, request.Input); {
		case errors.Is(err, adapter.ErrUnsupported):
			answer["unsupported"] = err.Error()
		case err != nil:
			answer["error"] = err.Error()
		default:
			answer["output"] = output
		}
		if err := answers.Encode(answer); err != nil {
			log.Fatalf("cannot write an answer: %v", err)
		}
	}
}
