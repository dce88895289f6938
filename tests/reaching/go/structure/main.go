// Exits 1: JSON with no schema on the wire.
package main

import (
	"encoding/json"
	"programs/model"
)

type claim struct {
	Urgent bool   `json:"urgent"`
	Reason string `json:"reason"`
}

func main() {
	var found claim
	if json.Unmarshal([]byte(model.Ask("Describe the claim in JSON.")), &found) == nil && found.Urgent {
		model.Agent(found.Reason)
	}
}
