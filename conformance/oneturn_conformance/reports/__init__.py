"""One module for each report format."""

FORMATS = {
    "json": "the full result as JSON",
    "junit": "JUnit XML",
    "markdown": "Markdown, for a job summary",
    "html": "one self-contained HTML page",
    "sarif": "SARIF 2.1.0, for code scanning",
    "annotations": "the commands that make GitHub Actions mark the lines",
    "badge": "an SVG badge",
}
