// Runs the oneturn corpus under `go test`, with no Python. To use this file in your own port, change
// the import of package adapter and the default of -corpus.
package port_test

import (
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"lukechampine.com/blake3"

	"oneturn.example/port/adapter"
)

var (
	corpus = flag.String("corpus", "../../corpus", "the folder of case files")
	strict = flag.Bool("strict", false, "fail on a case of the level SHOULD too")
)

type testCase struct {
	ID, Level, Op, Catches string
	Requirements           []string
	Input, Output          json.RawMessage
	Before                 []request
	Wording                *struct{ Text, Check, From, Word string }
}

type request struct {
	Op    string
	Input json.RawMessage
}

func TestCorpus(t *testing.T) {
	for _, c := range claimedCases(t) {
		t.Run(c.ID, func(t *testing.T) {
			difference := c.check(t)
			if difference != "" && c.Level == "SHOULD" && !*strict {
				t.Skipf("%v is only recommended: %s", c.Requirements, difference)
			} else if difference != "" {
				t.Errorf("%v: %s\nThis case catches: %s", c.Requirements, difference, c.Catches)
			}
		})
	}
}

// claimedCases reads the files at the top of the corpus. Its folders hold cases for gates.
func claimedCases(t *testing.T) (cases []testCase) {
	paths, _ := filepath.Glob(filepath.Join(*corpus, "*.json"))
	found := map[string]bool{}
	for _, path := range paths {
		var file struct {
			Profile string
			Cases   []testCase
		}
		text, err := os.ReadFile(path)
		must(t, err)
		must(t, json.Unmarshal(text, &file))
		if slices.Contains(adapter.Profiles, file.Profile) {
			found[file.Profile] = true
			cases = append(cases, file.Cases...)
		}
	}
	if len(found) < len(adapter.Profiles) {
		t.Fatalf("%s lacks the cases of one of the profiles %v", *corpus, adapter.Profiles)
	}
	return cases
}

// check says how the implementation differs from the case, or gives "".
func (c testCase) check(t *testing.T) string {
	if rule := c.Wording; rule != nil {
		text := adapter.Wording[rule.Text]
		holds := map[string]bool{
			"filled":  strings.TrimSpace(text) != "",
			"differs": text != adapter.Wording[rule.From],
			"lacks":   !strings.Contains(strings.ToLower(text), rule.Word),
		}
		if !holds[rule.Check] {
			return fmt.Sprintf("the wording fails %+v", *rule)
		}
		return ""
	}
	for _, earlier := range c.Before {
		_, _ = adapter.Perform(earlier.Op, encode(t, expand(decode(t, earlier.Input)))) // Not judged.
	}
	output, err := adapter.Perform(c.Op, encode(t, expand(decode(t, c.Input))))
	must(t, err) // An error is a failure at either level.
	got, want := decode(t, encode(t, output)), expand(decode(t, c.Output))
	if !reflect.DeepEqual(got, want) {
		return fmt.Sprintf("%s gave\n%+.400q\nand not\n%+.400q", c.Op, encode(t, got), encode(t, want))
	}
	return ""
}

// expand replaces each $text and $hash with its string.
func expand(value any) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = expand(item)
		}
	case map[string]any:
		if parts, ok := value["$text"].([]any); ok {
			return join(parts)
		}
		if parts, ok := value["$hash"].([]any); ok {
			sum := blake3.Sum256([]byte(join(parts)))
			return hex.EncodeToString(sum[:6])
		}
		for key, member := range value {
			value[key] = expand(member)
		}
	}
	return value
}

func join(parts []any) string {
	var text strings.Builder
	for _, part := range parts {
		if form, ok := part.(map[string]any); !ok {
			text.WriteString(part.(string))
		} else if name, ok := form["wording"].(string); ok {
			text.WriteString(adapter.Wording[name])
		} else {
			text.WriteString(strings.Repeat(form["repeat"].(string), int(form["times"].(float64))))
		}
	}
	return text.String()
}

// decode makes every number a float64, so 0 equals 0.0, as the protocol asks.
func decode(t *testing.T, text []byte) (value any) {
	must(t, json.Unmarshal(text, &value))
	return value
}

func encode(t *testing.T, value any) []byte {
	text, err := json.Marshal(value)
	must(t, err)
	return text
}

func must(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}
