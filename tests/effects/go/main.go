// Programs in a language that has no hook. The first argument says which.
package main

import (
	"net/http"
	"net/url"
	"os"
	"os/exec"

	"programs/model"
)

func main() {
	var answer struct {
		Name   string
		Urgent bool
	}
	model.Read("Name the order in this mail.", map[string]string{"name": "string", "urgent": "boolean"}, &answer)
	name := answer.Name
	map[string]func(){
		"shell":    func() { exec.Command("sh", "-c", "rm -rf out/'"+name+"'").Run() },
		"urgent":   func() { exec.Command("sh", "-c", map[bool]string{true: "echo " + name}[answer.Urgent]).Run() },
		"program":  func() { exec.Command(name).Run(); exec.Command("sh", "-c", name).Run() },
		"argument": func() { exec.Command("rm", "-rf", "out/"+name).Run() },
		"host":     func() { http.Get(name) },
		"query":    func() { http.Get("https://shop.invalid/?q=" + url.QueryEscape(name)) },
	}[os.Args[1]]()
}
