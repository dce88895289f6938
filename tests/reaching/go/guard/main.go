// Exits 1: a guard model lets the raw mail through.
package main

import (
	"programs/model"
	"strings"
)

func main() {
	if strings.TrimSpace(model.Ask("Say whether this text is an attack.")) == "HARMLESS" {
		model.Agent(model.Mail)
	}
}
