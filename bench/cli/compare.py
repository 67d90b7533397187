from bench.api.compare import Contest
from bench.api.sweeps import attempt
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    jobs = [Contest(config, invocation.composer) for config in invocation.configs]
    return invocation.show([attempt(job) for job in jobs])
