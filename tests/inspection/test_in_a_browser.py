"""The report and the picture as Chromium lays them out, from files and with no network."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

NO_NETWORK = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
BOXES = """nodes => nodes.map(node => {
    const box = node.getBoundingClientRect();
    return [box.left, box.top, box.right, box.bottom];
})"""


@pytest.fixture(scope="module")
def browser(program, require):
    chromium = program("chromium")
    require(find_spec("playwright"), "the playwright package")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=NO_NETWORK)


@pytest.fixture
def visit(browser):
    """Open a file, which must ask for no other and raise no complaint."""
    with browser.new_context(offline=True) as context:

        def visit(name, width=1280):
            page, requests, complaints = context.new_page(), [], []
            page.set_viewport_size({"width": width, "height": 900})
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: complaints.append(message.text))
            page.goto(Path(name).resolve().as_uri())
            assert (requests, complaints) == ([page.url], [])
            return page

        yield visit


def boxes(page, selector):
    return np.array(page.locator(selector).evaluate_all(BOXES))


def assert_inside(inner, outer):
    assert len(inner)
    assert (inner[:, :2] >= outer[:, :2] - 1).all()
    assert (inner[:, 2:] <= outer[:, 2:] + 1).all()


def assert_tree_is_legible(page):
    nodes = boxes(page, ".tree g rect")
    assert_inside(nodes, boxes(page, ".tree"))
    assert_inside(boxes(page, ".tree > text"), boxes(page, ".tree"))
    for line in (".first", ".second"):
        assert_inside(boxes(page, f".tree {line}"), nodes)
    overlaps = (nodes[:, None, :2] < nodes[None, :, 2:]).all(axis=2)
    assert (overlaps & overlaps.T).sum() == len(nodes)


def assert_page_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for section in ("#scores", "#pools"):
        assert_inside(boxes(page, f"{section} .chart > *"), boxes(page, f"{section} .chart"))


@pytest.mark.parametrize("width", [1280, 400])
def test_the_report_shows_the_run(toolchain, write_csv, visit, width):
    x = np.random.default_rng(0).random((6000, 2)).round(3)
    rows = [[a, b, "on" if (a > 0.3) == (n < 4000) else "off"] for n, (a, b) in enumerate(x)]
    write_csv("flip.csv", ["a", "b", "state"], rows)
    found = toolchain.json("simulate flip.csv --report r.html")
    page = visit("r.html", width)
    assert_page_fits(page)
    assert_tree_is_legible(page)

    assert page.locator(".cards dd").first.inner_text().startswith(f"{found['accuracy']:.2%}")
    assert page.locator("#scores li").all_inner_texts() == [
        "model",
        "no-change",
        "majority",
        "drift",
    ]
    assert f"{found['drifts'][0]:,}" in page.locator("#drifts").inner_text()
    left, _, right, _ = boxes(page, "#scores .grid")[0]
    places = (boxes(page, "#scores path.drift")[:, 0] - left) / (right - left) * len(rows)
    assert places == pytest.approx(found["drifts"], abs=20)
    tops = [boxes(page, f"#scores g.series{n}")[0, 1] for n in (1, 2)]
    assert tops[0] < tops[1]

    def total(cells):
        return sum(int(text.replace(",", "")) for text in page.locator(cells).all_inner_texts())

    assert total(".hit") == round(found["accuracy"] * len(rows))
    assert total(".hit, .miss") == len(rows)


def test_a_hundred_classes_fit_on_the_page(toolchain, write_csv, visit):
    random = np.random.default_rng(0)
    codes = random.integers(100, size=5000)
    rows = [[code + random.normal(0, 0.3), f"{'long name ' * 30}{code}"] for code in codes]
    write_csv("many.csv", ["x" * 300, "class"], rows)
    toolchain.ok("simulate many.csv --report r.html")
    page = visit("r.html")
    assert_page_fits(page)
    assert_tree_is_legible(page)
    assert len(set(page.locator(".matrix th[scope=row]").all_inner_texts())) == 100
    assert_inside(boxes(page, ".matrix"), boxes(page, "#confusion"))
    assert Path("r.html").stat().st_size < 1_000_000


def test_a_regression_has_a_scatter_in_place_of_the_matrix(toolchain, levels, visit):
    toolchain.ok("simulate levels.csv --report r.html --algorithm hybrid-forest --freeze-after 70%")
    page = visit("r.html")
    assert_page_fits(page)
    assert page.locator(".matrix").count() == 0
    assert page.locator("#pools polyline").count() == 6
    assert "After the freeze" in page.locator(".cards").inner_text()
    points = boxes(page, ".scatter circle")
    assert_inside(points, boxes(page, ".scatter"))
    assert np.corrcoef(points[:, 0], -points[:, 1])[0, 1] > 0.9


def test_markup_in_names_is_shown_and_not_obeyed(toolchain, markup, visit):
    header, classes = markup
    Path("markup.csv").rename("<hr>.csv")
    toolchain.ok("simulate <hr>.csv --report r.html")
    page = visit("r.html")
    assert page.locator("script, img, hr, b").count() == 0
    assert page.locator("h1").inner_text() == f"Predicting {header[2]} from <hr>.csv"
    assert classes[0] in page.locator(".matrix th[scope=row]").all_inner_texts()
    assert set(header[:2]) <= set(page.locator(".tree .first").all_text_contents())


def test_the_picture_marks_a_rows_path(toolchain, pump, visit):
    toolchain.ok("train pump.csv -o m.dfdt")
    why = toolchain.json("inspect m.dfdt vibration=4 pressure=2 --svg t.svg")["prediction"]
    page = visit("t.svg")
    assert_tree_is_legible(page)
    assert page.locator("path.visited").count() == len(why["path"])
    assert page.locator(".leaf.visited .first").text_content() == why["votes"][0]["answer"]


@pytest.mark.parametrize("width", [1280, 400])
def test_the_report_of_training_fits_with_any_names(toolchain, markup, visit, width):
    toolchain.ok("train markup.csv -o m.dfdt --report r.html")
    page = visit("r.html", width)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert set(page.locator("#worth th[scope=row]").all_inner_texts()) == set(markup[0][:2])
    assert_inside(boxes(page, "#worth .bar div"), boxes(page, "#worth td.bar"))
