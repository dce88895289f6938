// Exits 1: an amount in a text must be a number.
package main

import (
	"programs/model"
	"strconv"
)

func main() {
	var claim struct{ Amount, Note string }
	model.Read("Find the amount that is claimed.", map[string]string{"amount": "string", "note": "string"}, &claim)
	if _, err := strconv.ParseFloat(claim.Amount, 64); err == nil {
		model.Agent(claim.Note)
	}
}
