"""The report and MLflow's UI in a browser, on loopback."""

import shutil
import socket
from pathlib import Path

import psutil
import pytest

import bench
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
    assert page.locator(f"#table-9 a[href*='{cells['run_id'][0]}']").first.inner_text() == f"{cells['value'][0]:.4f}"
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
            assert f'href="{link.partition("/#")[0]}/#/' in (workspace / "report.html").read_text()
            page.goto(link)
            page.get_by_role("link", name="ease on ratings.csv").first.dispatch_event("click")
            page.get_by_text(f"{result.metrics['ndcg@10']:.9f}"[:8]).first.wait_for()
            assert result.run_id in page.url and page.get_by_text("ndcg_at_10").first.is_visible()
        finally:
            process.terminate()
    assert not psutil.wait_procs(servers, timeout=30)[1]


def test_names_stay_beside_their_numbers_and_the_filter_finds_runs(page, cli, workspace):
    cli("run", "-m", "dataset=ratings.csv", "algorithm=ease,popularity")
    bench.compare(dataset="ratings.csv", algorithms=["itemknn", "random"], seeds=2)
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto((workspace / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('.scroll').forEach(own => { own.scrollLeft = 999 })")
    assert 0 <= page.locator("td.name", has_text="itemknn").first.bounding_box()["x"] < 40
    page.locator("#filter").fill("ease")
    assert page.locator("main td.name:visible").all_inner_texts() == ["ease on ratings.csv"]
