// Exits 1: a switch on constants.
package main

import (
	"programs/model"
	"strings"
)

const spam, claim = "spam", "claim"

func main() {
	switch strings.ToLower(model.Ask("Name the kind of this mail.")) {
	case spam:
	case claim:
		model.Agent(model.Mail)
	}
}
