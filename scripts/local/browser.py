"""Browser tests: a new user's work in headless Chromium, with a screenshot of every form."""

import re
import shutil
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

from local.client import WORKFLOW_PATH, connect_single_user, wait_for_invocation, wait_for_jobs
from local.server import ROOT

TIMEOUT_MILLISECONDS = 180_000
STEP_TOOLS = ("prepare", "augment", "train", "select", "classify", "validate", "report")
THREE_CLASS_TABLE, CLASS_HEADING, TWO_CLASSES = "spreadsheet.csv", "Patient's status", "case, control"


class GalaxyBrowser:
    """A page on a single-user Galaxy, and an API client for checking what the page did."""

    def __init__(self, page: Page, url: str, screenshot_directory: Path) -> None:
        self.page, self.url, self.screenshot_directory = page, url, screenshot_directory
        self.client, self.history_id = connect_single_user(url)

    def save_screenshot(self, name: str) -> None:
        """Save the viewport as `name`.png."""
        expect(self.page.get_by_text(re.compile("Loading (Toolbox|History)"))).to_have_count(0)
        self.page.screenshot(path=self.screenshot_directory / f"{name}.png")

    def create_history(self, name: str) -> None:
        """Switch to a new, empty history."""
        self.history_id = self.client.histories.create_history(name)["id"]
        self.page.goto(f"{self.url}/history/switch_to_history?hist_id={self.history_id}")

    def upload_file(self, name: str) -> None:
        """Upload test-data/`name` through the upload dialog."""
        self.page.goto(self.url)
        self.page.locator("#activity-upload").click()
        self.page.locator("#regular input[type=file]").set_input_files(ROOT / "test-data" / name)
        self.page.locator("#regular #btn-start").click()
        expect(self.page.locator("#current-history-panel .content-item[data-state=ok]", has_text=name)).to_be_visible()

    def open_form(self, tool: str) -> None:
        """Open the form of aimarkerfinder_`tool`."""
        self.page.goto(f"{self.url}/?tool_id=aimarkerfinder_{tool}")
        expect(self.page.locator("#execute").first).to_be_visible()

    def find_field(self, label: str) -> Locator:
        """Return the text box of the tool form's field with `label`."""
        title = self.page.locator(".ui-form-title-text").get_by_text(label, exact=True)
        return self.page.locator(".ui-form-element", has=title).last.locator("input, textarea").first

    def list_tool_panel(self) -> list[str]:
        """Return the entries of the suite's section in the tool panel, from the top."""
        self.page.goto(self.url)
        self.page.locator(".tool-panel-section .title-link", has_text="AIMarkerFinder").click()
        entries = self.page.locator(".toolTitle a[data-tool-id^=aimarkerfinder]")
        expect(entries.first).to_be_visible()
        return list(entries.all_inner_texts())

    def submit_form(self) -> None:
        """Start the open form's job."""
        self.page.locator("#execute").first.click()
        self.page.wait_for_url("**/jobs/submission/success")

    def run_tool(self, tool: str, values: dict[str, str] | None = None) -> dict[str, str]:
        """Run `tool` with the proposed datasets and `values` by label. Return its output dataset ids by name."""
        self.open_form(tool)
        for label, value in (values or {}).items():
            self.find_field(label).fill(value)
        self.save_screenshot(tool)
        self.submit_form()
        (job,) = wait_for_jobs(self.client, history_id=self.history_id, tool_id=f"aimarkerfinder_{tool}")
        return {name: dataset["id"] for name, dataset in self.client.jobs.show_job(job["id"])["outputs"].items()}

    def download_text(self, dataset_id: str) -> str:
        """Return a dataset's content."""
        return str(self.client.datasets.download_dataset(dataset_id).decode())


def check_step_tools(browser: GalaxyBrowser) -> None:
    """Go from an upload to a scored prediction, accepting every proposed dataset."""
    browser.upload_file("small.tsv")
    for tool in STEP_TOOLS:
        outputs = browser.run_tool(tool)
    assert "AUC" in browser.download_text(outputs["verdict"])
    assert browser.client.datasets.show_dataset(outputs["pdf"])["name"] == "Report on small.tsv"
    browser.upload_file("small_new_samples.tsv")
    outputs = browser.run_tool("predict")
    assert "\nS32\tcase\t" in browser.download_text(outputs["predictions"])
    assert "\nformula\tauc\t" in browser.download_text(outputs["performance"])
    for tool in ("prepare_collection", "split", "merge"):
        browser.open_form(tool)
        browser.save_screenshot(tool)


def check_single_tool(browser: GalaxyBrowser) -> None:
    """Compare two of three classes in one job, and view the HTML report."""
    browser.upload_file(THREE_CLASS_TABLE)
    outputs = browser.run_tool("run", {"Class column": CLASS_HEADING, "Classes to compare": TWO_CLASSES})
    markers = browser.download_text(outputs["markers"])
    assert "\tβ-Ala\tyes\t" in markers
    assert "missing_other" not in markers
    tool_names = browser.list_tool_panel()
    assert [name.split()[1] for name in tool_names[1:]] == ["1", "1", "2", "3", "4", "5", "6", "6a", "6b", "7", "8"]
    browser.page.goto(f"{browser.url}/datasets/{outputs['html']}/preview")
    expect(browser.page.frame_locator("#center iframe:visible").locator("h1").first).to_be_visible()
    browser.save_screenshot("html_report")


def check_workflow(browser: GalaxyBrowser) -> None:
    """Compare two of three classes from the workflow's form, and read the invocation's report."""
    page, client = browser.page, browser.client
    browser.upload_file(THREE_CLASS_TABLE)
    workflow_id = client.workflows.import_workflow_dict({"yaml_content": WORKFLOW_PATH.read_text()})["id"]
    page.goto(f"{browser.url}/workflows/edit?id={workflow_id}")
    expect(page.locator(".workflow-node").first).to_be_visible()
    browser.save_screenshot("workflow_editor")
    page.goto(f"{browser.url}/workflows/run?id={workflow_id}")
    page.locator("[data-label='Class column'] input").fill(CLASS_HEADING)
    page.locator("[data-label='Classes to compare'] input").fill(TWO_CLASSES)
    browser.save_screenshot("workflow")
    page.locator("#run-workflow").click()
    page.wait_for_url("**/workflows/invocations/**")
    (invocation,) = client.invocations.get_invocations(history_id=browser.history_id)
    wait_for_invocation(client, invocation["id"])
    page.goto(f"{browser.url}/workflows/invocations/report?id={invocation['id']}")
    for text in ("AUC", "β-Ala", "Confirmed", 'score("case")'):
        expect(page.get_by_role("cell").filter(has_text=text).first).to_be_visible()
    page.wait_for_function("[...document.querySelectorAll('#center img')].filter(x => x.naturalWidth).length > 0")
    browser.save_screenshot("invocation")
    tables = page.locator(".embedded-dataset, .embedded-dataset-expanded")
    assert tables.evaluate_all("boxes => boxes.map(box => box.scrollHeight > box.clientHeight)") == [False] * 3
    names = [item["name"] for item in client.histories.show_history(browser.history_id, contents=True, visible=True)]
    assert all(name.endswith(THREE_CLASS_TABLE) for name in names), names
    assert not any(name.startswith("Training set") for name in names), names


def check_error_message(browser: GalaxyBrowser) -> None:
    """Check that the history shows which field settles an ambiguous table."""
    browser.upload_file(THREE_CLASS_TABLE)
    browser.open_form("prepare")
    browser.submit_form()
    failed_dataset = browser.page.locator("#current-history-panel .content-item[data-state=error]").first
    failed_dataset.locator(".content-title").click()
    expect(failed_dataset).to_contain_text('Check "Class column"')
    browser.save_screenshot("failure")


SCENARIOS = (check_step_tools, check_single_tool, check_workflow, check_error_message)


def run_scenarios(url: str, screenshot_directory: Path) -> None:
    """Run each of `SCENARIOS` in a history of its own."""
    expect.set_options(timeout=TIMEOUT_MILLISECONDS)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1400, "height": 1300})
        page.set_default_timeout(TIMEOUT_MILLISECONDS)
        # Galaxy would ask doi.org for each citation.
        page.route("**/api/tools/*/citations", lambda route: route.fulfill(json=[]))
        browser = GalaxyBrowser(page, url, screenshot_directory)
        try:
            for scenario in SCENARIOS:
                browser.create_history(scenario.__name__)
                scenario(browser)
                print(scenario.__name__, "passed", flush=True)
        finally:
            page.screenshot(path=screenshot_directory / "last.png")
