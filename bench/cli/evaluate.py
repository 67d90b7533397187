from bench.api.evaluate import evaluate_files
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    return invocation.each(evaluate_files)
