"""Makes one prediction through an endpoint that you name.

    python examples/predict.py --base-url http://127.0.0.1:8080/v1 --model NAME

It needs the extra `openai` or `anthropic`. A key is read from OPENAI_API_KEY or ANTHROPIC_API_KEY.
"""

import argparse
import os

from oneturn import Lesson, Model, Pass, Pending, predict
from oneturn.clients import anthropic_model, openai_model

WORK = "Plan: take the pool's lock, call the billing service over HTTP, then update the cache and unlock."
LOCK = Lesson("L1", "Is a lock held during I/O?", ["network call under a lock"], "every thread stalls")
RETRY = Lesson("L2", "Is the retry bounded?", ["retry loop"], "an outage becomes a flood")
PENDING = [Pending(RETRY, before="retry until it works", after="retry three times, with backoff")]


def connect(options: argparse.Namespace) -> Model:
    key = os.environ.get(f"{options.dialect.upper()}_API_KEY", "unused")  # a local server wants none
    if options.dialect == "anthropic":
        from anthropic import Anthropic

        return anthropic_model(Anthropic(base_url=options.base_url, api_key=key))
    from openai import OpenAI

    return openai_model(OpenAI(base_url=options.base_url, api_key=key), temperature=options.temperature)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--dialect", choices=["openai", "anthropic"], default="openai")
    parser.add_argument("--max-tokens", type=int, default=1024)
    parser.add_argument("--temperature", type=float, help="for the openai dialect")
    options = parser.parse_args()

    quarantine = Pass(options.model, options.max_tokens)
    outcome = predict(connect(options), quarantine, WORK, [LOCK], PENDING)
    if not outcome:
        print(f"No prediction ({outcome.reason}): {outcome.detail!r}. L2 stays pending.")
        return
    print(f"Prediction, for {outcome.cost:g} tokens:")
    for applied in outcome.applies:
        print(f"  {applied.id} applies, with grade {applied.grade}")
    for judged in outcome.resolved:
        print(f"  {judged.id} is {judged.verdict}: {judged.label or 'still pending'}")


if __name__ == "__main__":
    main()
