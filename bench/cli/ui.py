import json
from contextlib import suppress

from bench.cli.invocation import Invocation
from bench.config.settings import typed
from bench.errors import RunError
from bench.jobs.ui import UISettings, serving
from bench.messages import say


def main(invocation: Invocation) -> int:
    settings = typed(UISettings, invocation.configs[0])
    with serving(settings) as (link, server), suppress(KeyboardInterrupt):
        print(json.dumps({"url": link}) if settings.format == "json" else f"Open {link}", flush=True)
        if server:
            say("Ctrl-C stops it.")
            if server.wait() > 0:
                raise RunError("MLflow's UI stopped. See ui.log in the workspace.")
    return 0
