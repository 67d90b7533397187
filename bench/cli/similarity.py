from bench.api.similarity import similarity_sweep
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    return invocation.show(similarity_sweep(invocation.configs, invocation.composer))
