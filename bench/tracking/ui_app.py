"""MLflow's server for `recsys-bench ui`, which opens on the runs. pyproject.toml offers it to MLflow by name.

MLflow's page starts in its view for generative AI, which is empty for us, unless the browser has stored another choice.
"""

from pathlib import Path
from typing import Any

APP_NAME = "recsys-bench"
_CHOOSE_RUNS = """<script>localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"'</script>"""


def create_app() -> Any:
    """MLflow's own app, whose first page stores that choice if the user has made none."""
    from mlflow.server import app as flask_app
    from mlflow.server.fastapi_app import app

    page = Path(flask_app.static_folder, "index.html").read_text(encoding="utf-8")
    flask_app.view_functions["serve"] = lambda: page.replace("<head>", f"<head>{_CHOOSE_RUNS}", 1)
    return app
