"""The report and MLflow's UI in a browser, and a real tracking server, all on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import bench
from bench.jobs import ui
from bench.tracking.opening import open_store
from bench.tracking.records import Description
from bench.tracking.store import MLFLOW_ENVIRONMENT
from tests.helpers import generated_ratings, start

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        arguments = [*_QUIET, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(90_000)
        yield page
        browser.close()


def test_the_report_on_a_narrow_screen(page, workspace, monkeypatch, tmp_path):
    Path("ml-100k").mkdir()
    generated_ratings().to_csv("ml-100k/u.data", sep="\t", header=False, index=False)
    monkeypatch.setenv("RECSYS_BENCH_DATA", str(tmp_path))
    cells = bench.reproduce(tables=[9], algorithms=["sar", "als"]).cells
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto((workspace / "report.html").as_uri())
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []
    assert page.locator("#verdicts strong").all_inner_texts() == ["0", "0", "0", "14", "191"]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("document.images.length >= 6 && [...document.images].every(image => image.naturalWidth)")
    assert page.locator(f"#table-9 a[href$='{cells['run_id'][0]}']").first.inner_text() == f"{cells['value'][0]:.4f}"
    page.locator("#table-9").get_by_role("link", name="ndcg@10").click()
    assert page.locator("dt:target").inner_text() == "ndcg@k"


def test_the_link_of_the_ui_leads_to_the_metrics(page, workspace):
    result = bench.run(dataset="ratings.csv", algorithm="ease", metrics="ndcg")
    with socket.create_server(("127.0.0.1", 0)) as busy, start("ui", f"port={busy.getsockname()[1]}") as process:
        try:
            link = process.stdout.readline().removeprefix("Open ").strip()
            servers = psutil.Process(process.pid).children(recursive=True)
            listening = {
                own.laddr.ip for server in servers for own in server.net_connections() if own.status == "LISTEN"
            }
            assert listening == {"127.0.0.1"} and f":{busy.getsockname()[1]}/" not in link
            page.goto(link)
            page.get_by_role("link", name="ease on ratings.csv").first.dispatch_event("click")
            page.get_by_text(f"{result.metrics['ndcg@10']:.9f}"[:8]).first.wait_for()
            assert result.run_id in page.url and page.get_by_text("ndcg_at_10").first.is_visible()
        finally:
            process.terminate()
    assert not psutil.wait_procs(servers, timeout=30)[1]


@pytest.fixture
def tracking_server(workspace, monkeypatch):
    port = ui._free_port(0)
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
        "--backend-store-uri",
        "sqlite:///mlflow.db",
    ]
    environment = os.environ | MLFLOW_ENVIRONMENT | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", *options], cwd=workspace, env=environment, stderr=subprocess.DEVNULL
    )
    try:
        while not ui._answers(port):
            assert server.poll() is None
            time.sleep(0.2)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield f"http://127.0.0.1:{port}"
    finally:
        ui._stop(server)


def test_everything_works_on_a_tracking_server(tracking_server, cli):
    options = {"dataset": "ratings.csv", "metrics": "ndcg"}
    first = bench.run(**options, algorithm="ease", workspace="mine")
    with open_store("mine") as store:
        abandoned = store.start(Description("run", "never finished"))
    assert bench.run(**options, algorithm="ease", k=5, workspace="theirs").reused
    bench.compare(**options, algorithms=["ease", "popularity"], trials=1, workspace="theirs")
    page = Path("theirs/report.html").read_text()
    assert f"{tracking_server}/#/experiments/" in page and first.run_id in page and "Comparison: ease" in page
    assert cli("ui", "workspace=theirs").out.startswith(f"Open {tracking_server}/#/experiments/")
    for workspace, status in (("theirs", "RUNNING"), ("mine", "KILLED")):
        with open_store(workspace) as store:
            assert store.get(abandoned).status == status
    assert not list(Path().glob("*/mlflow.db"))[1:] and not Path("mine/artifacts").exists()
