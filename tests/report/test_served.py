"""The report and MLflow's UI in a browser, on loopback."""

import shutil
import socket
from types import SimpleNamespace

import psutil
import pytest

import bench
from bench.cli.main import main
from tests.helpers import in_a_new_folder, start
from tests.tracking.users import write_generated_ml_100k

pytestmark = pytest.mark.slow

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium on the path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        arguments = [*_QUIET, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_default_timeout(90_000)
    yield page
    page.close()


@pytest.fixture(scope="module")
def reproduced(browser, tmp_path_factory, empty_workspace):
    """The address of a report with one of a paper's tables, and that table's cells."""
    with in_a_new_folder(tmp_path_factory, empty_workspace) as folder:
        write_generated_ml_100k()
        cells = bench.reproduce(tables=[9], algorithms=["sar", "als"]).cells
        return SimpleNamespace(url=(folder / "results/report.html").as_uri(), cells=cells)


@pytest.fixture
def narrow_paper_page(page, reproduced):
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto(reproduced.url)
    return page


def test_the_report_fetches_nothing(page, reproduced):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(reproduced.url)
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []


def test_the_report_opens_with_the_counts_of_verdicts(narrow_paper_page):
    assert narrow_paper_page.locator("#verdicts strong").all_inner_texts() == ["0", "0", "0", "14", "191"]


def test_the_report_fits_a_narrow_screen(narrow_paper_page):
    assert narrow_paper_page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_every_image_is_shown(narrow_paper_page):
    assert narrow_paper_page.evaluate(
        "document.images.length >= 6 && [...document.images].every(image => image.naturalWidth)"
    )


def test_a_value_links_to_its_run(narrow_paper_page, reproduced):
    cell = reproduced.cells.iloc[0]
    link = narrow_paper_page.locator(f"#table-9 a[href*='{cell['run_id']}']").first
    assert link.inner_text() == f"{cell['value']:.4f}"


def test_a_metric_links_to_its_definition(narrow_paper_page):
    narrow_paper_page.locator("#table-9").get_by_role("link", name="ndcg@10").click()
    assert narrow_paper_page.locator("dt:target").inner_text() == "ndcg@k, in the convention paper"


def test_the_link_of_the_ui_leads_to_the_metrics(page, workspace):
    result = bench.run(dataset="ratings.csv", algorithm="ease", metrics="ndcg")
    with socket.create_server(("127.0.0.1", 0)) as busy, start("ui", f"port={busy.getsockname()[1]}") as process:
        try:
            link = process.stdout.readline().removeprefix("Open ").strip()
            servers = psutil.Process(process.pid).children(recursive=True)
            connections = [connection for server in servers for connection in server.net_connections()]
            listening = {connection.laddr.ip for connection in connections if connection.status == "LISTEN"}
            assert listening == {"127.0.0.1"} and f":{busy.getsockname()[1]}/" not in link
            assert f'href="{link.partition("/#")[0]}/#/' in (workspace / "report.html").read_text()
            page.goto(link.partition("/runs?")[0])  # as on a first visit to the experiment
            page.get_by_role("link", name="ease on ratings.csv").first.dispatch_event("click")
            page.get_by_text(f"{result.metrics['ndcg@10']:.9f}"[:8]).first.wait_for()
            assert result.run_id in page.url and page.get_by_text("ndcg_at_10").first.is_visible()
        finally:
            process.terminate()
    assert not psutil.wait_procs(servers, timeout=30)[1]


@pytest.fixture(scope="module")
def report_of_runs(browser, tmp_path_factory, empty_workspace):
    with in_a_new_folder(tmp_path_factory, empty_workspace) as folder:
        assert main(["run", "-m", "dataset=ratings.csv", "algorithm=ease,popularity"]) == 0
        bench.compare(dataset="ratings.csv", algorithms=["itemknn", "random"], seeds=2)
        return folder / "results/report.html"


@pytest.fixture
def narrow_runs_page(page, report_of_runs):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(report_of_runs.as_uri())
    return page


def test_names_stay_beside_their_numbers(narrow_runs_page):
    narrow_runs_page.evaluate("document.querySelectorAll('.scroll').forEach(table => { table.scrollLeft = 999 })")
    assert 0 <= narrow_runs_page.locator("td.name", has_text="itemknn").first.bounding_box()["x"] < 40


def test_the_filter_finds_runs(narrow_runs_page):
    narrow_runs_page.locator("#filter").fill("ease")
    assert narrow_runs_page.locator("main td.name:visible").all_inner_texts() == ["ease on ratings.csv"]


def shown_sections(page):
    return page.locator("main section:visible").evaluate_all("sections => sections.map(section => section.id)")


def test_the_filter_finds_a_table_by_its_data_set(narrow_paper_page):
    narrow_paper_page.locator("#filter").fill("ml-1m")
    assert "table-10" in shown_sections(narrow_paper_page) and "table-5" not in shown_sections(narrow_paper_page)


def test_the_filter_takes_no_end_of_a_word_and_says_when_nothing_matches(narrow_runs_page):
    narrow_runs_page.locator("#filter").fill("als")  # as in "trials" and "intervals"
    assert shown_sections(narrow_runs_page) == [] and narrow_runs_page.locator("#no-match").is_visible()


def test_the_filter_agrees_with_its_box_after_back(narrow_runs_page):
    narrow_runs_page.locator("#filter").fill("itemknn")
    filtered = shown_sections(narrow_runs_page)
    narrow_runs_page.goto("about:blank")
    narrow_runs_page.go_back()
    narrow_runs_page.wait_for_timeout(300)
    is_filled = narrow_runs_page.locator("#filter").input_value() == "itemknn"
    assert len(filtered) == 1 and (shown_sections(narrow_runs_page) == filtered) == is_filled


def test_a_table_that_scrolls_says_so(narrow_runs_page):
    narrow_runs_page.locator(".cue:visible").first.wait_for()
    overflowing = "regions => regions.filter(region => region.scrollWidth > region.clientWidth + 1).length"
    assert narrow_runs_page.locator(".cue:visible").count() == narrow_runs_page.locator(".scroll:visible").evaluate_all(
        overflowing
    )


def test_a_mean_opens_the_runs_behind_it(narrow_runs_page):
    narrow_runs_page.locator("a[href*='-runs-']").first.dispatch_event("click")
    assert "random" in narrow_runs_page.locator("td:target:visible").inner_text()
