from oneturn_conformance.result import Result


def show(result: Result) -> None:
    print(result)
