import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pyrepurpose.outputs.report import payload
from pyrepurpose.warehouse.sql import Sql, execute, fetch_column
from tests.support.publish import MARKUP_DRUG, read_report_payload

TABS = ("candidates", "map", "tests", "evaluation", "run")


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not executable:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_report(browser):
    """Open a report. A script error, dialog or subresource request fails the test."""
    page, errors = browser.new_page(viewport={"width": 1440, "height": 900}, offline=True), []
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("console", lambda message: errors.append(message.text))
    page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
    page.on(
        "request", lambda request: request.is_navigation_request() or errors.append(request.url)
    )

    def open_page(path):
        page.goto(path.as_uri())
        expect(page.locator("main[data-tab]"), errors).to_be_visible(timeout=20_000)
        return page

    yield open_page
    page.close()
    assert not errors


@pytest.fixture(scope="module")
def demo_report(demo, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "demo.html"
    demo("report", path)
    return path


def open_tab(page, tab):
    page.locator(f"nav a[data-tab={tab}]").click()
    expect(page.locator(f"main[data-tab={tab}]")).to_be_visible()
    text = page.locator("main").inner_text()
    markup = page.locator("main").inner_html()
    assert not [word for word in ("undefined", "NaN", "[object", ">null<") if word in markup]
    return text


def get_visible_drugs(page):
    return page.locator("#candidates tbody td:nth-child(2)").evaluate_all(
        "cells => cells.map(cell => cell.firstChild.data)"
    )


def test_candidates_tab_searches_sorts_and_shows_evidence(demo, demo_report, open_report):
    def fetch_drugs(order, condition="NOT known"):
        query = f"SELECT drug FROM results.candidate WHERE disease = 'asthma' AND {condition}"
        return [drug for (drug,) in demo.fetch_rows(f"{query} ORDER BY {order}, rank, drug")]

    page = open_report(demo_report)
    page.get_by_label("Find a disease").fill("infarction myocardial")
    expect(page.locator(".picker a")).to_have_text(["heart attack"])
    page.get_by_label("Find a disease").fill("ASTH")
    page.keyboard.press("Enter")
    expect(page.locator("#candidates h2")).to_have_text("asthma")
    assert get_visible_drugs(page) == fetch_drugs("rank")
    page.get_by_label("Show known indications").check()
    assert get_visible_drugs(page) == fetch_drugs("rank", "true") != fetch_drugs("rank")
    page.get_by_role("button", name="Lab", exact=True).click()
    top_drug = fetch_drugs("lab_score DESC", "true")[0]
    assert get_visible_drugs(page)[0] == top_drug
    page.get_by_label("Find a drug").fill(top_drug)
    assert get_visible_drugs(page) == [top_drug]

    page.locator("#candidates tbody tr").click()
    evidence = page.locator("#evidence")
    expect(evidence.locator("h2")).to_contain_text(f"{top_drug} for asthma")
    pair = f"drug = '{top_drug}' AND disease = 'asthma'"
    [(lab_name, contribution)] = demo.fetch_rows(
        "SELECT name, contribution FROM results.lab_score_term JOIN vocab.lab USING (lab) "
        f"WHERE {pair} ORDER BY contribution DESC LIMIT 1"
    )
    expect(evidence.locator("tr", has_text=lab_name)).to_contain_text(f"{contribution:+.2f}opposes")
    explanation = demo("explain", top_drug, "asthma", "--format", "json").json
    expect(evidence).to_contain_text(explanation["similar_drugs"][0]["drug"])

    page.reload()
    expect(evidence.locator("h2")).to_contain_text(f"{top_drug} for asthma")
    evidence.get_by_role("link", name=lab_name).click()
    expect(page.locator("#event-study h2")).to_have_text(f"{top_drug} and {lab_name}")
    expect(page.locator("#event-study svg").first).to_contain_text("after the start")


def test_demo_report_has_all_figures_and_notices(demo, demo_report, open_report):
    page = open_report(demo_report)
    header = page.locator("header").inner_text()
    assert "simulated" in header
    assert "hypotheses for study, not treatment advice" in header
    assert "stale" not in header
    text = "".join(open_tab(page, tab) for tab in TABS)
    for title in (
        *("Score map", "Up and down counts", "Days from the start", "Cases minus controls"),
        *("Precision at K", "Fold enrichment", "ROC curves", "Source weights"),
        *("Attrition", "min_patients_per_drug", "Credits"),
    ):
        assert title in text
    [(auc,)] = demo.fetch_rows(
        "SELECT value FROM results.evaluation WHERE experiment = 'held-out diseases' "
        "AND method = 'ddr' AND metric = 'auc'"
    )
    assert f"{auc:.2f}" in text or f"{auc:.3f}" in text


def test_heat_map_cell_shows_pair_score(demo, demo_report, open_report):
    page = open_report(demo_report)
    open_tab(page, "map")
    [(drug, disease, score)] = demo.fetch_rows(
        "SELECT drug, disease, score FROM results.candidate "
        "JOIN results.score_cluster d ON (d.method, d.name, d.position) = ('candidate', drug, 2) "
        "JOIN results.score_cluster s ON (s.method, s.name, s.position) = ('candidate', disease, 3)"
    )
    [(drug_count, disease_count)] = demo.fetch_rows(
        "SELECT count(DISTINCT drug), count(DISTINCT disease) FROM results.candidate"
    )
    bounds = page.locator("canvas").bounding_box()
    position = {
        "x": 1.5 * bounds["width"] / drug_count,
        "y": 2.5 * bounds["height"] / disease_count,
    }
    page.locator("canvas").hover(position=position)
    expect(page.locator(".readout")).to_contain_text(f"{drug} \N{MULTIPLICATION SIGN} {disease}")
    assert float(page.locator(".readout b").inner_text()) == pytest.approx(score, 0.05, 1e-4)


def test_markup_in_names_is_rendered_as_text(sensitive_database, open_report, tmp_path):
    sensitive_database.cli("report", path := tmp_path / "report.html")
    page = open_report(path)
    assert "simulated" not in page.locator("header").inner_text()
    page.get_by_role("link", name="<b>bold</b> fever").click()
    page.get_by_label("Find a drug").fill("zorb")
    page.locator("#candidates tbody tr").click()
    expect(page.locator("#evidence h2")).to_have_text(f"{MARKUP_DRUG} for <b>bold</b> fever")
    for tab in TABS:
        open_tab(page, tab)
        assert page.locator("img").count() == 0


@pytest.mark.parametrize(
    ("kept_pattern", "expected_text"),
    [
        ("disease_sign", "What a disease does"),
        ("drug_effect", "What drugs do to a test"),
        ("paper", "The published method's score"),
        ("candidate|known|neighbour", "What each kind of evidence added"),
    ],
)
def test_partial_results_render_with_stale_warning(
    demo, copy_database, open_report, tmp_path, kept_pattern, expected_text
):
    cli = copy_database(demo)
    with cli.open_for_write() as connection:
        query = (
            "SELECT table_name FROM meta.stage_state WHERE NOT regexp_matches(table_name, $pattern)"
        )
        for table in fetch_column(connection, query, pattern=kept_pattern):
            execute(connection, "DELETE FROM $table", table=Sql(table))
    assert "Stale" in cli("report", tmp_path / "subset.html").stderr
    page = open_report(tmp_path / "subset.html")
    assert "These results are stale" in page.locator("header").inner_text()
    assert expected_text in "".join(open_tab(page, tab) for tab in TABS)


def test_lists_are_truncated_to_size_limit(demo, monkeypatch, tmp_path):
    path = tmp_path / "report.html"
    monkeypatch.setattr(payload, "_INITIAL_PAIR_LIMIT", 900)
    demo("report", path)
    original_size, original = (
        path.stat().st_size,
        read_report_payload(path)["parts"]["disease/asthma"]["candidates"],
    )
    payload_bytes = max(map(len, path.read_text(encoding="utf-8").splitlines()))
    monkeypatch.setattr(payload, "_MAX_PAYLOAD_BYTES", payload_bytes - 5000)
    demo("report", path)
    truncated = read_report_payload(path)["parts"]["disease/asthma"]["candidates"]
    assert path.stat().st_size < original_size - 5000
    assert truncated["drug"][:10] == original["drug"][:10]
    assert len(truncated["drug"]) < len(original["drug"])
