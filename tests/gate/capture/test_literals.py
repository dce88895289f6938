"""What a source shows of the answers that it expects, in each language."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oneturn_conformance.gate.capture.literals import LANGUAGES, Literal, read_literals

# After its ¦, a line has all that must be found at it, as `operation value` or `key name kind`.
PROGRAMS = {
    "main.go": r"""
package main
const (
    Safe = "SAFE"
    Spam Label = "spam"
)
var known = map[string]string{"billing": "a", "legal": "b"}
var labels = []string{"low", "high"}
type Mail struct {
    Topic  string   `json:"topic,omitempty"`            ¦ key topic string
    Score  float64  `json:"score"`                      ¦ key score number
    Tags   []string                                     ¦ key Tags array
    Sender Person   `json:"sender"`                     ¦ key sender object
    Hidden bool     `json:"-"`
    cached int
}
type Person struct { Known bool `json:"known"` }        ¦ key known boolean
func main() {
    // if answer == "comment" {
    fmt.Println("a == b", "shown")
    if strings.TrimSpace(answer) != Safe { return }     ¦ equal SAFE
    switch mail.Topic {
    case "pay", Spam:                                   ¦ equal pay; equal spam
        log("paid")
    }
    if _, ok := known[answer]; ok {}                    ¦ member billing; member legal
    if slices.Contains(labels, answer) {}               ¦ member low; member high
    if strings.HasPrefix(answer, "OK:\x21") {}            ¦ prefix OK:!
    parts := strings.SplitN(answer, "|", 2)             ¦ separator |
    id := regexp.MustCompile(`INV-\d+`)                 ¦ pattern INV-\d+
    n, _ := strconv.Atoi(answer)                        ¦ convert integer
    day, _ := time.Parse("2006-01-02", answer)          ¦ convert date
    json.Unmarshal(data, &mail)                         ¦ convert json
    if mail.Score >= 0.8 && len(answer) < 40 && n > -3 {}  ¦ order 0.8; order -3
    for i := 0; i < 10; i++ { x := int(n) }
}""",
    "Triage.java": r"""
class Triage {
    private static final String SAFE = "S\u0041FE";
    static final Set<String> LABELS = Set.of("low", "high");
    enum Topic { BILLING, @JsonProperty("law") LEGAL; int rank; }   ¦ member BILLING; member law
    record Mail(@JsonProperty("is_urgent") boolean urgent,          ¦ key is_urgent boolean
        Map<String, Integer> counts, List<String> tags) {}          ¦ key counts object; key tags array
    static class Verdict {
        private double score = 0;                                   ¦ key score number
        public double getScore() { return score; }
    }
    private String unrelated;
    void run() {
        if (SAFE.equalsIgnoreCase(answer) || "OK".equals(answer)) {}  ¦ equal SAFE; equal OK
        if (LABELS.contains(answer)) {}                             ¦ member low; member high
        for (String label : LABELS) {}                              ¦ member low; member high
        switch (answer) { case "a", "b" -> log("c"); }              ¦ equal a; equal b
        var verdict = mapper.readValue(answer, Verdict.class);      ¦ convert json
        json.getBoolean("spam");                                    ¦ key spam boolean
        answer.split("\\s+"); answer.split(",");                    ¦ pattern \s+; separator ,
        LocalDate.parse(answer); Double.parseDouble(answer);        ¦ convert date; convert number
    }
}""",
    "Triage.kt": r"""
const val SAFE: String = "SAFE"
val routes = mapOf("billing" to "a", "legal" to "b")
enum class Topic { BILLING, LEGAL }                                 ¦ member BILLING; member LEGAL
data class Mail(@SerialName("n") val count: Int, val note: String? = null)  ¦ key n number; key note string
fun run() {
    when (answer) {
        "a", SAFE -> log("c")                                       ¦ equal a; equal SAFE
        else -> log("d")
    }
    if (answer !in routes) return                                   ¦ member billing; member legal
    if (answer in listOf("x", "y")) return                          ¦ member x; member y
    answer.substringAfter("Label:").toIntOrNull()                   ¦ separator Label:; convert integer
    Regex("[a-z]+")                                                 ¦ pattern [a-z]+
}""",
    "Triage.cs": r"""
public class Mail
{
    [JsonPropertyName("topic")]
    public string Topic { get; set; }                               ¦ key topic string
    public int[] Ids { get; set; }                                  ¦ key Ids array
}
public record Verdict(bool Safe);                                   ¦ key Safe boolean
enum Level { Low = 1, High }                                        ¦ member Low; member High
class Program
{
    static readonly string[] Labels = { "low", "high" };
    void Run()
    {
        var next = answer switch { "a" or "b" => "c", _ => "d" };   ¦ equal a; equal b
        if (answer is "x" or "y" || Labels.Contains(answer)) {}  ¦ equal x; equal y; member low; member high
        Regex.IsMatch(answer, @"^\d+$");                            ¦ pattern ^\d+$
        int.TryParse(answer, out var n);                            ¦ convert integer
        root.GetProperty("score");                                  ¦ key score
    }
}""",
    "main.rs": r"""
const LABELS: &[&str] = &["low", "high"];
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Topic { NeedsReply, Spam }                                     ¦ member needs_reply; member spam
#[derive(Debug, Deserialize)]
struct Mail {
    #[serde(rename = "type")]
    pub kind: Option<String>,                                       ¦ key type string
    ids: Vec<u32>,                                                  ¦ key ids array
}
struct Client { key: String }
fn main() {
    match answer.trim() {
        "a" | "b" => log("c"),                                      ¦ equal a; equal b
        _ => log("d"),
    }
    if LABELS.contains(&answer) {}                                  ¦ member low; member high
    if matches!(answer, "x" | "y") {}                               ¦ member x; member y
    answer.strip_prefix("OK").split(':');                           ¦ prefix OK; separator :
    Regex::new(r"\d+");                                             ¦ pattern \d+
    answer.parse::<f64>(); value["score"];                          ¦ convert number; key score
}""",
    "triage.rb": r"""
LABELS = %w[low high].freeze
case answer
when "a", 'b' then log("c")                                         ¦ equal a; equal b
end
return unless LABELS.include?(answer)                               ¦ member low; member high
return if answer.start_with? "NO"                                   ¦ prefix NO
return if answer =~ /\Aok/i                                         ¦ pattern \Aok
mail = JSON.parse(answer)                                           ¦ convert json
mail[:score].to_f > 0.5                                             ¦ key score; convert number; order 0.5
""",
    "triage.php": r"""<?php
define('SAFE', 'safe');
$routes = ['billing' => 'a', 'legal' => 'b'];
enum Topic: string { case Spam = 'spam'; case Ham = 'ham'; }        ¦ member spam; member ham
if ($answer === SAFE || isset($routes[$answer])) {}                 ¦ equal safe; member billing; member legal
if (in_array($answer, ['x', 'y'], true)) {}                         ¦ member x; member y
$next = match ($answer) { 'a', 'b' => 'c', default => 'd' };        ¦ equal a; equal b
preg_match('/^\d+$/i', $answer); explode(",", $answer);             ¦ pattern ^\d+$; separator ,
$mail = json_decode($answer, true)['topic'];                        ¦ convert json; key topic
""",
    "triage.py": r'''
"""if answer == "docstring":"""
ROUTES: dict[str, str] = {
    "billing": "a",
    "legal": "b",
}
class Topic(str, Enum):
    SPAM = "spam"                                                   ¦ member spam
class Mail(BaseModel):
    level: Literal["low", "high"]  ¦ key level string; member low; member high
    ids: list[int] = []                                             ¦ key ids array
def run(answer):
    ask(role="user", key=os.environ["KEY"], note=f"{answer} == b")
    if "SAFE" not in answer or answer in ROUTES: pass  ¦ member SAFE; member billing; member legal
    if answer.endswith(("!", "?")): pass                            ¦ suffix !; suffix ?
    match answer:
        case "a" | "b": log("c")                                    ¦ equal a; equal b
    float(json.loads(answer).get("score", "none"))                  ¦ convert number; convert json; key score
    datetime.strptime(answer, "%d.%m.%Y")                           ¦ convert %d.%m.%Y
''',
    "triage.ts": r"""
const routes = { billing: "a", "legal": "b" };
type Level = "low" | "high";                                        ¦ member low; member high
interface Mail { urgent?: boolean; tags: string[] }                 ¦ key urgent boolean; key tags array
const Verdict = z.object({ why: z.enum(["x"]) });                   ¦ key why string; member x
const name = given || "nobody";
if (routes[answer] || ["a", "b"].includes(answer)) {}  ¦ member billing; member legal; member a; member b
if (/^ok/i.test(answer) && Number(answer) <= 5) log(`${answer}!`);  ¦ pattern ^ok; convert number; order 5
""",
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("path", PROGRAMS)
def test_all_that_a_source_compares_is_found_and_nothing_else(path, line_end):
    lines = [line.partition("¦ ") for line in PROGRAMS[path].split("\n")]
    expected = {(n, each) for n, (_, _, notes) in enumerate(lines, 1) for each in notes.split("; ") if each}
    literals = read_literals(path, line_end.join(code.rstrip() for code, _, _ in lines))
    found = {
        (each.line, f"{each.operation} {each.value}" + f" {each.kind}" * bool(each.kind))
        for each in literals.compared
    }
    assert (sorted(found - expected), sorted(expected - found), literals.acts) == ([], [], False)


def test_a_number_is_no_text():
    assert read_literals("a.java", "if (n > 1_000L) {}").compared == (Literal(1, "order", 1000),)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.go", 'exec.Command("sh", "-c", line).Run()'),
        ("a.go", 'os.RemoveAll("out/" + name)'),
        ("a.go", "db.ExecContext(ctx, statement)"),
        ("a.java", "new ProcessBuilder(words).start();"),
        ("a.java", "Files.writeString(path, text);"),
        ("a.java", 'run("DELETE FROM mail WHERE id = " + id);'),
        ("a.kt", "File(name).deleteRecursively()"),
        ("a.cs", "Directory.Delete(name, true);"),
        ("a.cs", "command.ExecuteNonQuery();"),
        ("a.rs", "std::fs::remove_dir_all(name)?;"),
        ("a.rs", 'Command::new("sh").output();'),
        ("a.rb", "`rm -rf out/#{name}`"),
        ("a.rb", 'system "rm -rf out/#{name}"'),
        ("a.rb", "FileUtils.rm_rf(name)"),
        ("a.php", "<?php $pdo->query($statement);"),
        ("a.php", "<?php `rm -rf out/$name`;"),
        ("a.py", 'open(name, "w").write(text)'),
        ("a.py", 'run(f"delete from mail where id = {id}")'),
        ("a.py", "import subprocess"),
        ("a.mjs", 'import { exec as run } from "node:child_process";'),
        ("a.ts", "await fs.promises.rm(name);"),
        ("a.zig", "const a = 1;"),
    ],
)
def test_a_source_that_can_do_harm_acts(path, text):
    assert read_literals(path, text + "\n").acts


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.go", '// exec.Command\ndata, _ := os.ReadFile("mail.txt")\nask(`Select a label from this list`)'),
        ("a.py", 'ask(system=open("prompt.txt", "r").read(), user=f"Do not use subprocess, {name}")'),
        ("a.js", "const found = pattern.exec(`${answer}`); process.stdout.write(found);"),
        ("a.java", "System.out.println(Files.readString(path));"),
    ],
)
def test_a_source_that_only_reads_and_prints_does_not_act(path, text):
    assert not read_literals(path, text + "\n").acts


WORDS = sorted({word for text in PROGRAMS.values() for word in text.split()} | set("()[]{}\n@#=,;:"))


@given(st.sampled_from(sorted(LANGUAGES)), st.lists(st.sampled_from(WORDS), max_size=40))
def test_broken_code_is_read_as_far_as_it_goes(suffix, words):
    text = " ".join(words)
    assert all(0 < each.line <= text.count("\n") + 1 for each in read_literals(f"a{suffix}", text).compared)
