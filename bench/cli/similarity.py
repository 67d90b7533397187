from bench.cli.invocation import Invocation
from bench.jobs.similarity import similarity_sweep


def main(invocation: Invocation) -> int:
    return invocation.show(similarity_sweep(invocation.configs, invocation.composer))
