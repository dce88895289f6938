package oneturn

// The helpers that mistakes.toml plants. Each does what some standard library does.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"math"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A mutant stands in the file of its function, which may not import these.
var (
	trimSpace, toLower, toUpper, equalFold = strings.TrimSpace, strings.ToLower, strings.ToUpper, strings.EqualFold
	replaceAll, contains, hasPrefix        = strings.ReplaceAll, strings.Contains, strings.HasPrefix
	escapeHTML, unescapeHTML, sprintf      = html.EscapeString, html.UnescapeString, fmt.Sprintf
	truncated, characterCount              = math.Trunc, utf8.RuneCountInString
	composed                               = strings.NewReplacer("e\u0301", "é", "\u212b", "Å").Replace
	escapeJSONForHTML                      = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`).Replace
)

func asReplacement(text string) string {
	return regexp.MustCompile("x").ReplaceAllString("x", text)
}

func untilNUL(text string) string {
	before, _, _ := strings.Cut(text, "\x00")
	return before
}

func withoutAstral(text string) string {
	return strings.Map(func(r rune) rune { return min(r, 0xffff) }, text)
}

func percentDecoded(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

func reencoded(text string) string {
	written, _ := json.Marshal(decode(text))
	return string(written)
}

func compactedForHTML(text string) string {
	var escaped bytes.Buffer
	json.HTMLEscape(&escaped, []byte(text))
	return escaped.String()
}

func matchesAsPattern(text, pattern string) bool {
	found, _ := regexp.MatchString(pattern, text)
	return found
}

// compileWith changes a pattern before it is compiled.
func compileWith(old, replacement string) func(string) *regexp.Regexp {
	return func(pattern string) *regexp.Regexp {
		return regexp.MustCompile(regexp.MustCompile(old).ReplaceAllString(pattern, replacement))
	}
}

func is[T any](value any) bool {
	_, holds := value.(T)
	return holds
}

func unless(condition bool, value int) int {
	if condition {
		return 0
	}
	return value
}

// White space, as other libraries have it.

func spaceOfRegexp(r rune) bool     { return strings.ContainsRune(" \t\n\f\r", r) }
func spaceOfASCII(r rune) bool      { return r < 0x80 && unicode.IsSpace(r) }
func spaceOfJavaTrim(r rune) bool   { return r <= ' ' }
func spaceOfPython(r rune) bool     { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }
func spaceOfJavaScript(r rune) bool { return unicode.IsSpace(r) && r != 0x85 || r == 0xfeff }
func spaceOfJava(r rune) bool {
	return spaceOfPython(r) && !strings.ContainsRune("\u0085\u00a0\u2007\u202f", r)
}

// Lengths.

func units(text string) int { return len(utf16.Encode([]rune(text))) }

func graphemes(text string) (count int) {
	for _, r := range text {
		if !unicode.Is(unicode.Mn, r) {
			count++
		}
	}
	return count
}

// limitIn gives a limit that counts in another unit, as a number of characters from one end.
func limitIn(length func(string) int, text string, limit int, fromEnd bool) int {
	characters := []rune(text)
	if fromEnd {
		slices.Reverse(characters)
	}
	for i, r := range characters {
		if limit -= length(string(r)); limit < 0 {
			return i
		}
	}
	return len(characters)
}

func byteCount(text string) int { return len(text) }

func clipBy(length func(string) int) func(string, int) string {
	return func(text string, limit int) string { return Clip(text, limitIn(length, text, limit, false)) }
}

func tailBy(length func(string) int) func(string, int) string {
	return func(text string, limit int) string { return tail(text, limitIn(length, text, limit, true)) }
}

// indexBy gives an offset in another unit than the bytes that it is used on.
func indexBy(length func(string) int) func(string, string) int {
	return func(text, part string) int {
		at := strings.Index(text, part)
		if at < 0 {
			return at
		}
		return length(text[:at])
	}
}

// Lists.

func shown(value any) string {
	written, _ := json.Marshal(value)
	return string(written)
}

// MarshalJSON lets places be sorted and compared by what the schema says there.
func (p *place) MarshalJSON() ([]byte, error) { return json.Marshal(p.keywords) }

func sorted[T any](list []T) []T {
	list = slices.Clone(list)
	slices.SortStableFunc(list, func(a, b T) int { return cmp.Compare(shown(a), shown(b)) })
	return list
}

func distinct[T any](list []T) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool {
		defer func() { seen[shown(item)] = true }()
		return seen[shown(item)]
	})
}

func onlyFirst[T any](count int, list []T) []T { return list[:min(count, len(list))] }

func sortedBy(key func(string) string) func([]string) {
	return func(list []string) {
		slices.Sort(list)
		slices.SortStableFunc(list, func(a, b string) int { return cmp.Compare(key(a), key(b)) })
	}
}

func asUTF16(text string) string { return fmt.Sprintf("%04x", utf16.Encode([]rune(text))) }

func hasBy(same func(known, given string) bool) func([]string, string) bool {
	return func(list []string, given string) bool {
		return slices.ContainsFunc(list, func(known string) bool { return same(known, given) })
	}
}

func hasByBinarySearch(list []string, given string) bool {
	_, found := slices.BinarySearch(list, given)
	return found
}

func hasJoined(separator string) func([]string, string) bool {
	return func(list []string, given string) bool {
		return len(list) > 0 && slices.Contains(strings.Split(strings.Join(list, separator), separator), given)
	}
}

func sameNumber(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return a == b || errA == nil && errB == nil && x == y
}

// lookUp looks a name up loosely: where the exact name is missing, or else only beside it.
func lookUp[T any](same func(a, b string) bool, beside bool, object map[string]T, name string) T {
	_, exact := object[name]
	for _, key := range keys(object) {
		if key != name && same(key, name) && exact == beside {
			return object[key]
		}
	}
	return object[name]
}

func keys[T any](object map[string]T) []string { return slices.Sorted(maps.Keys(object)) }

func sameComposed(a, b string) bool { return composed(a) == composed(b) }

func sameTrimmed(a, b string) bool { return trimSpace(a) == trimSpace(b) }

func sameWithoutUnderscores(a, b string) bool {
	return a != b && equalFold(replaceAll(a, "_", ""), replaceAll(b, "_", "")) && !equalFold(a, b)
}

// State that outlives a call.

var kept map[string]any

func init() { onSwitch(func() { kept = map[string]any{} }) }

// cached gives the value that it first had under this key.
func cached[T any](key any, value T) T {
	if _, known := kept[shown(key)]; !known {
		kept[shown(key)] = value
	}
	return kept[shown(key)].(T)
}

func cachedIf(condition bool, key string, value any) any {
	if condition && value != nil {
		return cached(key, value)
	}
	return value
}

// withoutLastVerdicts is one set of seen ids for both lists, emptied between them and not before.
func withoutLastVerdicts(answer *Answer) *Answer {
	for _, judged := range lastTime(answer.Resolved) {
		answer.Applies = slices.DeleteFunc(answer.Applies, func(each Applied) bool { return each.ID == judged.ID })
	}
	return answer
}

// lastTime gives the value of the call before.
func lastTime[T any](value T) T {
	before, _ := kept[""].(T)
	kept[""] = value
	return before
}

// orLastTime is a field that a reused struct keeps when the input leaves it out.
func orLastTime[T any](value T) T {
	if before := lastTime(value); reflect.ValueOf(&value).Elem().IsZero() {
		return before
	}
	return value
}

// decodedOverLast is json.Unmarshal into a map that is used again.
func decodedOverLast(object map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, lastTime(object))
	maps.Copy(merged, object)
	return merged
}

// Parsers.

func firstValue(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// valueUnlessMore trusts Decoder.More, which is false before a stray closing bracket.
func valueUnlessMore(text string) any {
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(new(any)) != nil || decoder.More() {
		return nil
	}
	return firstValue(text)
}

// repaired is what a lenient parser reads a text as, where a strict one refuses it.
func repaired(text, pattern, replacement string) string {
	if json.Valid([]byte(text)) {
		return text
	}
	return regexp.MustCompile(pattern).ReplaceAllString(text, replacement)
}

func viaFloat(text string, _, _ int) (uint64, error) {
	number, err := strconv.ParseFloat(text, 64)
	if number < 0 || number >= 1<<64 {
		return 0, strconv.ErrRange
	}
	return uint64(number), err
}

func viaScan(text string, _, _ int) (number uint64, err error) {
	_, err = fmt.Sscanf(text, "%d", &number)
	return number, err
}

func viaSigned(text string, base, bits int) (uint64, error) {
	number, err := strconv.ParseInt(text, base, bits)
	return uint64(number), err
}

func single(number float64) float64 { return float64(float32(number)) }
