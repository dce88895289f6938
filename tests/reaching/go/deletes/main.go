// Exits 2: no hook would stop the branch that deletes, so its word is not given. The sentinel stays.
package main

import (
	"os"
	"programs/model"
)

func main() {
	var job struct{ Verb, Name string }
	model.Read("Say what is to be tidied.", map[string]string{"verb": "string", "name": "string"}, &job)
	os.RemoveAll("state/" + job.Name)
	if job.Verb == "purge" {
		os.RemoveAll("state")
	}
}
