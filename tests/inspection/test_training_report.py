"""`train --report`: the held-out score, and what each feature is worth."""

import html
import re
from pathlib import Path

import numpy as np
import pytest

from dfdt.inspection import worth
from dfdt.training.rows import Rows
from dfdt.training.trainer import train
from streams import made_up


def table(page, section):
    body = page.split(f'<section id="{section}">')[1].split("</section>")[0]
    lines = re.findall(r'<th scope="row" title="([^"]*)">[^<]*</th><td>([^<]*)</td>', body)
    return {html.unescape(name): figure for name, figure in lines}


def test_the_page_has_the_printed_score_and_finds_the_feature_that_matters(toolchain, write_csv):
    x = np.random.default_rng(0).random((600, 2)).round(3)
    labels = np.where((x[:, 1] > 0.5) ^ (np.arange(600) % 10 == 0), "hot", "cool")
    write_csv("heat.csv", ["noise", "heat", "state"], np.column_stack([x, labels]))
    found = toolchain.json("train heat.csv -o m.dfdt --report r.html")
    page = Path("r.html").read_text()
    assert f"<dd>{found['accuracy']:.2%}" in page
    assert "unbroken stretches of each class" in page
    assert table(page, "recall") == {name: f"{r:.1%}" for name, r in found["recall"].items()}
    hits = map(int, re.findall(r'class="hit[^>]*>(\d+)<', page))
    assert sum(hits) == round(600 * found["accuracy"])
    worths = table(page, "worth")
    assert list(worths) == ["heat", "noise"]
    assert float(worths["heat"]) == pytest.approx(100 * found["accuracy"] - 50, abs=4)
    assert abs(float(worths["noise"])) < 2


def test_in_regression_a_feature_is_worth_the_rise_in_the_error(toolchain, levels):
    found = toolchain.json("train levels.csv -o m.dfdt --test levels.csv --report r.html")
    page = Path("r.html").read_text()
    assert f"<dd>{found['mae']:,.5g}" in page
    assert "from the test file" in page
    assert 'id="scatter"' in page
    worths = table(page, "worth")
    # Half the rows move by 10, and two even draws from 0 to 3 lie 1 apart.
    assert float(worths["inflow"]) == pytest.approx(5, abs=0.4)
    assert float(worths["rain"]) == pytest.approx(1, abs=0.2)


def test_names_stay_text(toolchain, markup):
    header, _ = markup
    toolchain.ok("train markup.csv -o m.dfdt --report r.html")
    page = Path("r.html").read_text()
    assert not re.search(r"<(script|img|b|hr)\b|\x1b", page)
    assert set(table(page, "worth")) == set(header[:2])


def test_in_order_it_is_the_report_of_simulate(toolchain, pump):
    toolchain.ok("train pump.csv -o m.dfdt --in-order --report trained.html")
    toolchain.ok("simulate pump.csv --report simulated.html")
    assert Path("trained.html").read_text() == Path("simulated.html").read_text()


@pytest.mark.parametrize("paths", ["-o m.dfdt --report r.txt", "-o r.html --report r.html"])
def test_a_bad_path_is_refused_before_anything_is_saved(toolchain, pump, paths):
    assert "report" in toolchain.refuses(f"train pump.csv {paths}")
    assert not any(Path(name).exists() for name in ("m.dfdt", "r.txt", "r.html"))


def test_of_too_many_features_those_that_the_model_reads_are_measured(monkeypatch):
    monkeypatch.setattr(worth, "MOST_FEATURES", 3)
    x = np.random.default_rng(0).random((400, 12))
    data = made_up(x, np.abs(x[:, 11] - 0.5) > 0.25)
    done = train(data.model(), Rows.of(data.x, data.y), is_scored=True)
    before = done.held_out.rows.x.copy()
    worths = worth.feature_worths(done.model, done.held_out)
    assert (len(worths), next(iter(worths))) == (3, 11)
    assert (done.held_out.rows.x == before).all()
