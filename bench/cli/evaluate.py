from bench.cli.invocation import Invocation
from bench.jobs.evaluate import evaluate_files


def main(invocation: Invocation) -> int:
    return invocation.each(evaluate_files)
