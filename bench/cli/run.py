from bench.cli.invocation import Invocation
from bench.jobs.run import run_sweep


def main(invocation: Invocation) -> int:
    return invocation.show(run_sweep(invocation.configs, invocation.composer))
