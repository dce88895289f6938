// Exits 0: a guard, and only the program's words go on.
package main

import (
	"programs/model"
	"strings"
)

func main() {
	if strings.TrimSpace(model.Ask("Say whether this mail does harm.")) == "HARMLESS" {
		model.Agent("A harmless mail has come.")
	}
}
