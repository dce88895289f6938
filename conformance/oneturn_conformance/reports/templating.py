"""Jinja, set up so that a template cannot forget to escape."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from oneturn_conformance.core import spec
from oneturn_conformance.core.visible import visible_lines
from oneturn_conformance.reports import picture, summary

_ENVIRONMENT = Environment(
    loader=PackageLoader("oneturn_conformance.reports"),
    autoescape=True,
    finalize=lambda value: value if isinstance(value, Markup) else visible_lines(str(value)),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def fill(template: str, **values: object) -> str:
    return _ENVIRONMENT.get_template(template).render(
        summary=summary, pictures=picture, requirements=spec.requirements(), **values
    )
