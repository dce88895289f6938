package port_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"reflect"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"oneturn.example/port/adapter"
	"oneturn.example/port/oneturn"
)

func init() { oneturn.SwitchByEnvironment() }

type trial struct {
	id, op  string
	input   []byte
	want    any
	before  []trial
	reached map[string]bool
}

func (c trial) passes() bool {
	defer func() { _ = recover() }()
	for _, earlier := range c.before {
		_, _ = adapter.Perform(earlier.op, earlier.input)
	}
	output, err := adapter.Perform(c.op, c.input)
	written, _ := json.Marshal(output)
	var got any
	return err == nil && json.Unmarshal(written, &got) == nil && reflect.DeepEqual(got, c.want)
}

// TestMutants reads a list of mutants, and prints for each the first two cases that kill it.
func TestMutants(t *testing.T) {
	var orders []struct {
		Number   int
		Function string
	}
	must(t, json.NewDecoder(os.Stdin).Decode(&orders))
	var trials []trial
	for _, c := range claimedCases(t) {
		if c.Op == "" || c.Op == "predict.timed" { // those wait for seconds
			continue
		}
		oneturn.Reached = map[string]bool{}
		each := trial{c.ID, c.Op, encode(t, expand(decode(t, c.Input))), expand(decode(t, c.Output)), nil, oneturn.Reached}
		for _, earlier := range c.Before {
			each.before = append(each.before, trial{op: earlier.Op, input: encode(t, expand(decode(t, earlier.Input)))})
		}
		if !each.passes() {
			t.Fatal(c.ID)
		}
		trials = append(trials, each)
	}
	oneturn.Reached = nil
	fmt.Println("ready")
	debug.SetMaxStack(16 << 20)
	debug.SetGCPercent(400)
	go endLoops()
	for _, order := range orders {
		fmt.Println("killers", strings.Join(killers(order.Number, order.Function, trials), " "))
	}
}

func killers(number int, function string, trials []trial) (ids []string) {
	defer func() {
		if recover() != nil { // A pattern did not compile, so every case would fail.
			ids = []string{trials[0].id, trials[1].id}
		}
	}()
	oneturn.Switch(number)
	for _, each := range trials {
		if len(ids) < 2 && (function == "" || each.reached[function]) {
			begun.Add(1)
			if !each.passes() {
				ids = append(ids, each.id)
			}
		}
	}
	return ids
}

var begun atomic.Int64

// endLoops exits once one case has taken a second of CPU time, so a busy machine kills no mutant. A case that
// only waits gets the ten seconds that oneturn run gives it.
func endLoops() {
	var last, since int64
	started := time.Now()
	for range time.Tick(100 * time.Millisecond) {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		if now := usage.Utime.Nano(); begun.Load() != last {
			last, since, started = begun.Load(), now, time.Now()
		} else if now-since > int64(time.Second) || time.Since(started) > 10*time.Second {
			log.Fatal("a loop")
		}
	}
}
