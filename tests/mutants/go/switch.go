package oneturn

import (
	"os"
	"strconv"
)

var (
	mutant  int // 0 is the unchanged code.
	setters []func()
	// Reached collects the names of the functions that are called, unless it is nil.
	Reached map[string]bool
)

func onSwitch(set func()) { setters = append(setters, set) }

// Switch turns one mutant on, and sets the package's variables as a new process would have them.
func Switch(number int) {
	mutant = number
	for range 2 { // One variable may be made from another.
		for _, set := range setters {
			set()
		}
	}
}

// SwitchByEnvironment turns on the mutant that MUTANT names.
func SwitchByEnvironment() {
	number, _ := strconv.Atoi(os.Getenv("MUTANT"))
	Switch(number)
}
