// Exits 1: three flags.
package main

import (
	"programs/model"
)

func main() {
	var mail struct {
		Known, Polite, Long bool
		Note                string
	}
	types := map[string]string{"known": "boolean", "polite": "boolean", "long": "boolean", "note": "string"}
	model.Read("Rate this mail for us.", types, &mail)
	if mail.Known && !mail.Polite && mail.Long {
		model.Agent(mail.Note)
	}
}
