from bench.api.run import run_sweep
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    return invocation.show(run_sweep(invocation.configs, invocation.composer))
