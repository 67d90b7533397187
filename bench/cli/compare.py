from bench.api.compare import compare_algorithms
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    return invocation.each(compare_algorithms)
