from bench.cli.invocation import Invocation
from bench.jobs.compare import Contest
from bench.jobs.sweeps import attempt


def main(invocation: Invocation) -> int:
    jobs = [Contest(config, invocation.composer) for config in invocation.configs]
    return invocation.show([attempt(job) for job in jobs])
