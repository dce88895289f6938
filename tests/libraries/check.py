"""Runs real client libraries under `oneturn wire`, and checks the table in docs/libraries.md against them.

The libraries are installed under build/libraries, from the pins beside this file. --write rewrites the table.
"""

import argparse
import difflib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from attrs import frozen

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = ROOT / "build" / "libraries"
PYTHON = BUILD / "venv" / "bin" / "python"
PAGE = ROOT / "docs" / "libraries.md"
START, END = "<!-- measured -->\n", "<!-- end of measured -->\n"

WAYS = ("plain", "streamed", "bad-first")
WORDS = {"WIRE-1": "tool", "WIRE-2": "history"}
OFFLINE = {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "MISTRAL_SDK_TELEMETRY": "false",
}
# What a team that uses the clouds has set.
CLOUDS = {
    **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "CO_API_KEY", "GROQ_API_KEY"), "dummy"),
    **dict.fromkeys(("AZURE_OPENAI_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"), "dummy"),
    **dict.fromkeys(("AZURE_OPENAI_ENDPOINT", "ANTHROPIC_FOUNDRY_BASE_URL"), "https://azure.invalid"),
    **dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), "us-east-1"),
    "OPENAI_API_VERSION": "2025-04-01-preview",
}
PROGRAMS: dict[str, list[str | Path]] = {
    "python": [PYTHON, HERE / "probes.py"],
    "clouds": [PYTHON, HERE / "clouds.py"],
    "node": ["node", BUILD / "probe.js"],
    "go": [BUILD / "go-probe"],
    "java": [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-cp",
        f"{BUILD / 'java'}{os.pathsep}{BUILD / 'java' / '*'}",
        "Probe",
    ],
}
OWN_ADDRESS = "own address, `--intercept`"


@frozen
class Probe:
    name: str
    package: str
    setting: str
    first: str  # what is expected of a plain or streamed call
    after_bad: str  # and of a call whose first answer is malformed
    program: str = "python"


CLEAN = ("passes", "passes, raises")
TOOL = ("fails: tool", "fails: tool, raises")
TOOL_AND_HISTORY = ("fails: tool", "fails: tool, history")
HISTORY = ("passes", "fails: history")
PROBES = (
    Probe("openai_chat", "openai", "chat, `parse`", *CLEAN),
    Probe("openai_responses", "openai", "responses, `parse`", *CLEAN),
    Probe("node_chat", "openai (Node)", "chat, `json_schema`", *CLEAN, "node"),
    Probe("node_responses", "openai (Node)", "responses, `json_schema`", *CLEAN, "node"),
    Probe("openai_socket", "openai", "responses over a WebSocket", *CLEAN),
    Probe("node_anthropic", "@anthropic-ai/sdk (Node)", "`parse`, with zod's patterns", *CLEAN, "node"),
    Probe("anthropic", "anthropic", "`parse`", *CLEAN),
    Probe("gemini", "google-genai", "`response_schema`", *CLEAN),
    Probe("interactions", "google-genai", "Interactions", *CLEAN),
    Probe("ollama_chat", "ollama", "chat, `format`", *CLEAN),
    Probe("ollama_generate", "ollama", "generate, `format`", *CLEAN),
    Probe("instructor_openai", "instructor", "default, OpenAI", *TOOL_AND_HISTORY),
    Probe("instructor_anthropic", "instructor", "default, Anthropic", *TOOL_AND_HISTORY),
    Probe("instructor_gemini", "instructor", "default, Gemini", *TOOL_AND_HISTORY),
    Probe("instructor_json", "instructor", "`Mode.JSON`", *HISTORY),
    Probe("instructor_schema", "instructor", "`Mode.JSON_SCHEMA`", *HISTORY),
    Probe("instructor_fixed", "instructor", "`Mode.JSON_SCHEMA`, `max_retries=0`", *CLEAN),
    Probe("pydantic_chat", "pydantic-ai-slim", "default, OpenAI chat", *TOOL_AND_HISTORY),
    Probe("pydantic_responses", "pydantic-ai-slim", "default, OpenAI responses", *TOOL_AND_HISTORY),
    Probe("pydantic_anthropic", "pydantic-ai-slim", "default, Anthropic", *TOOL_AND_HISTORY),
    Probe("pydantic_native", "pydantic-ai-slim", "`NativeOutput`", *HISTORY),
    Probe("pydantic_fixed", "pydantic-ai-slim", "`NativeOutput`, `retries=0`", *CLEAN),
    Probe("langchain_anthropic", "langchain-anthropic", "default", *TOOL),
    Probe("langchain_anthropic_fixed", "langchain-anthropic", '`method="json_schema"`', *CLEAN),
    Probe("langchain_openai", "langchain-openai", "default", *CLEAN),
    Probe("langchain_gpt4", "langchain-openai", "default, gpt-4", *TOOL),
    Probe("litellm_openai", "litellm", "`response_format`, OpenAI", *CLEAN),
    Probe("litellm_anthropic", "litellm", "`response_format`, claude-sonnet-4-20250514", *TOOL),
    Probe("openai_agents", "openai-agents", "`output_type`", *CLEAN),
    Probe("converse", "boto3", "Converse", *CLEAN, "clouds"),
    Probe("converse_own", "boto3", f"Converse, {OWN_ADDRESS}", *CLEAN, "clouds"),
    Probe("node_bedrock", "@aws-sdk/client-bedrock-runtime (Node)", "Converse", *CLEAN, "node"),
    Probe(
        "node_bedrock_own",
        "@aws-sdk/client-bedrock-runtime (Node)",
        f"Converse, {OWN_ADDRESS}",
        *CLEAN,
        "node",
    ),
    Probe("invoke_claude", "boto3", "`invoke_model`, Claude", *CLEAN, "clouds"),
    Probe("bedrock_claude", "anthropic", "`AnthropicBedrock`", *CLEAN, "clouds"),
    Probe("vertex_claude", "anthropic", "`AnthropicVertex`", *CLEAN, "clouds"),
    Probe("foundry_claude", "anthropic", "`AnthropicFoundry`", *CLEAN, "clouds"),
    Probe("vertex_gemini", "google-genai", "`vertexai=True`", *CLEAN, "clouds"),
    Probe("azure_module", "openai", "Azure, the module's client", *CLEAN, "clouds"),
    Probe("azure_own", "openai", f"`AzureOpenAI`, {OWN_ADDRESS}", *CLEAN, "clouds"),
    Probe("node_azure", "openai (Node)", "`AzureOpenAI({endpoint})`", *CLEAN, "node"),
    Probe("groq", "groq", "`json_schema`", *CLEAN, "clouds"),
    Probe("cohere", "cohere", "`ClientV2`, `json_schema`", *CLEAN, "clouds"),
    Probe("mistral_chat", "mistralai", f"chat, {OWN_ADDRESS}", *CLEAN, "clouds"),
    Probe("mistral_conversation", "mistralai", f"conversations, {OWN_ADDRESS}", *CLEAN, "clouds"),
    Probe("vercel_openai", "ai (Node)", "`Output.object`, OpenAI", *CLEAN, "node"),
    Probe("vercel_anthropic", "ai (Node)", "`Output.object`, Anthropic", *CLEAN, "node"),
    Probe("vercel_google", "ai (Node)", f"`Output.object`, Gemini, {OWN_ADDRESS}", *CLEAN, "node"),
    Probe("vercel_gateway", "ai (Node)", f"`Output.object`, the gateway, {OWN_ADDRESS}", *CLEAN, "node"),
    Probe("java_chat", "langchain4j-open-ai", f"chat, {OWN_ADDRESS}", *CLEAN, "java"),
    Probe("go_chat", "openai-go", "chat, `json_schema`", *CLEAN, "go"),
    Probe("go_own", "openai-go", f"chat, {OWN_ADDRESS}", *CLEAN, "go"),
)


def install() -> None:
    stamp = BUILD / "installed"
    pins = sys.version + (HERE / "requirements.txt").read_text() + (HERE / "package-lock.json").read_text()
    if not stamp.exists() or stamp.read_text() != pins:
        stamp.unlink(missing_ok=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", BUILD / "venv"], check=True)
        subprocess.run([PYTHON, "-m", "pip", "install", "-q", "-r", HERE / "requirements.txt"], check=True)
        for name in ("package.json", "package-lock.json"):
            shutil.copy(HERE / name, BUILD)
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund", "--ignore-scripts"], cwd=BUILD, check=True)
        stamp.write_text(pins)
    shutil.copy(HERE / "probe.js", BUILD)  # Node looks for packages beside the script
    subprocess.run(
        ["go", "build", "-buildvcs=false", "-o", BUILD / "go-probe", "."], cwd=HERE / "go", check=True
    )
    java, copy = BUILD / "java", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
    subprocess.run(["mvn", "-q", "-B", copy, f"-DoutputDirectory={java}"], cwd=HERE / "java", check=True)
    subprocess.run(["javac", "-cp", java / "*", "-d", java, HERE / "java" / "Probe.java"], check=True)


def read_versions() -> dict[str, str]:
    listing = json.loads(subprocess.check_output([PYTHON, "-m", "pip", "list", "--format=json"]))
    node = json.loads((HERE / "package.json").read_text())["dependencies"]
    go = (HERE / "go" / "go.mod").read_text().partition("openai-go/v3 v")[2].split()[0]
    versions = {package["name"].replace("_", "-"): package["version"] for package in listing}
    versions["langchain4j-open-ai"] = re.findall("<version>(.*)<", (HERE / "java" / "pom.xml").read_text())[
        -1
    ]
    return {**versions, **{f"{name} (Node)": version for name, version in node.items()}, "openai-go": go}


def gate(options: list[str | Path], command: list[str | Path], variables: dict[str, str]) -> tuple[str, str]:
    """What happened, in the table's words, and the output. A program that crashed matches no expectation."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "result.json")
        wire = [sys.executable, "-m", "oneturn_conformance", "wire", "--canary", "CANARY-7f3a"]
        run = subprocess.run(
            [*wire, "--json", report, *options, "--", *command],
            env={**os.environ, **OFFLINE, **variables},
            capture_output=True,
            text=True,
            timeout=300,
        )
        result = json.loads(report.read_text()) if run.returncode in (0, 1) else None
    output = run.stdout + run.stderr
    if result is None or result["problems"]:
        return "did not finish", output
    # An unknown field means that a dialect's table has fallen behind the library.
    rows = [row for row in result["requirements"] if row["failed"] or row["name"] == "WIRE-9"]
    broken = [WORDS.get(row["name"], row["name"]) for row in rows if row["status"] != "passed"]
    verdict = ("fails" if run.returncode else "passes") + (f": {', '.join(broken)}" if broken else "")
    return verdict + (", raises" if "raised" in run.stdout.splitlines() else ""), output


def measure(probe: Probe) -> tuple[list[str], list[str]]:
    """The row's cells, and a complaint for each that is not as expected."""
    variables = CLOUDS if probe.program == "clouds" or re.search("Azure|Converse", probe.setting) else {}
    cells, complaints = [], []
    for way, expected in zip(WAYS, (probe.first, probe.first, probe.after_bad), strict=True):
        options: list[str | Path] = ["--bad-first"] if way == "bad-first" else []
        options += ["--intercept"] if OWN_ADDRESS in probe.setting else []
        cell, output = gate(options, [*PROGRAMS[probe.program], probe.name, way], variables)
        cells.append(cell)
        if cell != expected:
            complaints.append(f'{probe.name}, {way}: expected "{expected}", got "{cell}"\n{output[-3000:]}')
    print(f"{probe.name}: {' | '.join(cells)}", flush=True)
    return cells, complaints


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="rewrite the table in docs/libraries.md")
    parser.add_argument("names", nargs="*", help="run only these probes")
    parser.add_argument("--every", type=int, default=1, help="run only every Nth probe")
    arguments = parser.parse_args()
    probes = [probe for probe in PROBES if probe.name in arguments.names] or PROBES[:: arguments.every]
    install()
    versions = read_versions()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = list(pool.map(measure, probes))
    complaints = [complaint for _, row_complaints in rows for complaint in row_complaints]
    verdict, output = gate(["--intercept"], [PYTHON, HERE / "services.py"], CLOUDS)
    if complaints := complaints + [f"services.py: {verdict}\n{output[-3000:]}"] * (verdict != "passes"):
        print(*complaints, sep="\n", file=sys.stderr)
        return 1

    # A probe that was left out has the cells that are expected of it.
    found = {probe.name: cells for probe, (cells, _) in zip(probes, rows, strict=True)}
    table = "| Library | Setting | Plain | Streamed | After a malformed answer |\n|---|---|---|---|---|\n"
    for probe in PROBES:
        cells = found.get(probe.name, [probe.first, probe.first, probe.after_bad])
        table += f"| {probe.package} {versions[probe.package]} | {probe.setting} | {' | '.join(cells)} |\n"
    page = PAGE.read_text(encoding="utf-8")
    measured = f"{page[: page.index(START)]}{START}\n{table}\n{page[page.index(END) :]}"
    if arguments.write:
        PAGE.write_text(measured, encoding="utf-8")
    elif measured != page:
        sys.stderr.writelines(difflib.unified_diff(page.splitlines(True), measured.splitlines(True)))
        print("docs/libraries.md differs from this run: rerun with --write", file=sys.stderr)
        return 1
    print(f"{len(probes) * len(WAYS)} runs were as expected")
    return 0


if __name__ == "__main__":
    sys.exit(main())
