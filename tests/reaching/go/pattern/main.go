// Exits 1: a regular expression.
package main

import (
	"programs/model"
	"regexp"
)

var reply = regexp.MustCompile(`(?s)<reply>(.+)</reply>`)

func main() {
	if found := reply.FindStringSubmatch(model.Ask("Draft a polite reply.")); found != nil {
		model.Agent(found[1])
	}
}
