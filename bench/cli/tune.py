from bench.cli.invocation import Invocation
from bench.jobs.sweeps import attempt
from bench.jobs.tune import plan_tuning


def main(invocation: Invocation) -> int:
    jobs = [plan_tuning(config, invocation.composer) for config in invocation.configs]
    return invocation.show([attempt(job) for job in jobs])
