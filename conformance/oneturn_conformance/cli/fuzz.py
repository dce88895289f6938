import random
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from oneturn_conformance.cli.options import ADAPTER_COMMAND, adapter_argument, seconds, timeout_option
from oneturn_conformance.cli.output import clear_outputs, finish, report_options
from oneturn_conformance.core.settings import AdapterSettings


@click.command("fuzz", context_settings=ADAPTER_COMMAND)
@click.option("--seed", type=int, metavar="N", help="Repeat an earlier search. Random if not given.")
@click.option("--seconds", default=30.0, callback=seconds, metavar="S", help="How long to search (30).")
@click.option("--strict", is_flag=True, help="Also try the inputs that only a SHOULD decides.")
@click.option(
    "--op", "ops", multiple=True, metavar="OP", help="Try only this operation, such as answer.parse."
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
    timeout: float,
    **reports: Path | None,
) -> None:
    """Compare an adapter with the reference on generated inputs."""
    from hypothesis.configuration import set_hypothesis_home_dir

    clear_outputs(reports.values(), command=adapter)
    seed = random.randrange(2**32) if seed is None else seed
    with TemporaryDirectory() as scratch:
        set_hypothesis_home_dir(scratch)  # or it leaves a cache in the user's directory
        from oneturn_conformance.suite.fuzzer import fuzz

        settings = AdapterSettings(command=adapter, strict=strict, timeout=timeout)
        result = fuzz(settings, seed=seed, seconds=seconds, ops=ops)
    finish(result, reports)
