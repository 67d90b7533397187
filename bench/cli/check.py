from bench.cli.invocation import Invocation
from bench.jobs.check import run_contract


def main(invocation: Invocation) -> int:
    return invocation.each(run_contract)
