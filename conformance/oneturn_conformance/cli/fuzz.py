import random
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from click.core import ParameterSource

from oneturn_conformance.cli.options import ADAPTER_COMMAND, adapter_argument, seconds, timeout_option
from oneturn_conformance.cli.output import FILE, clear_outputs, finish, report_options
from oneturn_conformance.core.files import BadFile
from oneturn_conformance.core.result import Result
from oneturn_conformance.core.settings import AdapterSettings


def _replay(settings: AdapterSettings, path: Path) -> Result:
    from oneturn_conformance.suite import replay

    try:
        return replay.replay(settings, replay.read_case(path))
    except BadFile as error:
        return Result(command="fuzz", name=settings.command[0], errors=(str(error),))


@click.command("fuzz", context_settings=ADAPTER_COMMAND)
@click.option("--seed", type=int, metavar="N", help="Repeat an earlier search. Random if not given.")
@click.option("--seconds", default=30.0, callback=seconds, metavar="S", help="How long to search (30).")
@click.option("--strict", is_flag=True, help="Also try the inputs that only a SHOULD decides.")
@click.option(
    "--op", "ops", multiple=True, metavar="OP", help="Try only this operation, such as answer.parse."
)
@click.option(
    "--replay",
    type=FILE,
    metavar="FILE",
    help="Send only this case: as it was printed, or in a --json result.",
)
@timeout_option
@report_options
@adapter_argument
def command(
    adapter: tuple[str, ...],
    seed: int | None,
    seconds: float,
    strict: bool,
    ops: tuple[str, ...],
    replay: Path | None,
    timeout: float,
    **reports: Path | None,
) -> None:
    """Compare an adapter with the reference on generated inputs."""
    from hypothesis.configuration import set_hypothesis_home_dir

    source = click.get_current_context().get_parameter_source
    if replay and any(source(name) != ParameterSource.DEFAULT for name in ("seed", "seconds", "ops")):
        raise click.UsageError("--replay makes no search, so it takes no --seed, --seconds or --op.")
    clear_outputs(reports.values(), replay, command=adapter)
    settings = AdapterSettings(command=adapter, strict=strict, timeout=timeout)
    if replay:
        finish(_replay(settings, replay), reports)
    seed = random.randrange(2**32) if seed is None else seed
    with TemporaryDirectory() as scratch:
        set_hypothesis_home_dir(scratch)  # or it leaves a cache in the user's directory
        from oneturn_conformance.suite.fuzzer import fuzz

        result = fuzz(settings, seed=seed, seconds=seconds, ops=ops)
    finish(result, reports)
