from bench.api.tune import tune_and_test
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    return invocation.each(tune_and_test)
