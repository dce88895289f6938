// Exits 1: lines with a prefix.
package main

import (
	"programs/model"
	"strings"
)

func main() {
	for _, line := range strings.Split(model.Ask("List what is to be done."), "\n") {
		if task, found := strings.CutPrefix(line, "TODO: "); found {
			model.Agent(task)
		}
	}
}
