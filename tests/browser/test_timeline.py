"""An administrator's errands on the page: of a made-up pool of 5,000, and of a campaign's night."""

import os
import time
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.published import (
    published_results,
    with_members,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.report import (
    build_report,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.listing import (
    Listed,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render.page import (
    render_page,
    render_past_page,
)
from campaign import recording
from campaign.engine import past_of
from sample_history import T0, cut, episode, history, lost, pool, told

MARKUP = '"><img src=x></script><b>{{ 7 * 7 }}</b>'
CRASH = "20231114T233640Z-submit"
TAB, ENTER = "\ue004", "\ue007"
NIGHT = Path(__file__).parents[1] / "campaign/recordings/2801-afdea62.xz"


@pytest.fixture(scope="module", autouse=True)
def _zones(browser):
    """The controller is in India, a node in California and the reader in Japan."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "TZ", "IST-5:30")
        time.tzset()
        browser.devtools("Emulation.setTimezoneOverride", timezoneId="Asia/Tokyo")
        yield
    time.tzset()


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The collector goes, a schedd crashes under 800 jobs, and 1,100 workers have a small fault."""
    crash = episode(
        "daemon_crashing",
        5000,
        5060,
        stops=["schedd"],
        summary="It died at 2023-11-14 15:36:40 UTC-08:00.",
    )
    histories = pool(
        5000, cm=[episode("daemon_down", 2500, 3500, stops=["collector"])], submit=[crash]
    )
    for number in range(5000):
        own = [episode("collector_unreachable", 2510, 3600, "at-cm", how="failed")]
        if number < 1100:
            own.append(
                episode(
                    "receiver_stalled",
                    4000 + 5 * number,
                    4001 + 5 * number,
                    severity="warning",
                    fix=f"Mend {number}.",
                )
            )
        histories[f"w{number}"]["episodes"] = own
    figures = [(T0 + 7500 + 10 * n, 5 + n) for n in range(9)]
    lossy = cut(
        7500,
        7600,
        "submit",
        "path_lossy",
        figures=figures,
        evidence={"loss_percent": 13},
        lines=["13% to 192.0.2.11:9618"],
    )
    histories["w4321"]["episodes"].append(lossy)
    histories["w4999"]["watched"] = [(T0, T0 + 5000)]
    histories[MARKUP] = history("w", [episode("port_taken", 100, 200, summary=MARKUP)])
    runs = [lost(f"7.{n}", f"w{2000 + n}", 1400, 5030) for n in range(800)]
    runs += [lost("123.4", "w4321", 7000, 7590, cores=4), lost("123.40", "w4321", 7400, 7590)]
    listed = {h: Listed(h, of["node"]["kinds"], "watched", of) for h, of in histories.items()}
    report = build_report(with_members({}, listed), published_results(listed, listed, []), T0)
    path = tmp_path_factory.mktemp("timeline") / "pool-health.html"
    path.write_text(render_page(report._replace(past=told(histories, runs), servers=[])))
    return path


def share_of(browser, selector):
    """Where it begins and how wide it is, in its track."""
    found = f"document.querySelector('{selector}')"
    return browser.evaluate(
        f"[{found}.offsetLeft, {found}.offsetWidth].map(n => n / {found}.parentNode.offsetWidth)"
    )


def test_the_first_screen_has_the_costliest_incident_and_causes_are_on_top(browser, page):
    browser.show(page)
    first = browser.texts("#worst li")[0]
    assert first.startswith(
        "daemon_crashing on submit from 2023-11-15 05:06:40 to 05:07:40 UTC+05:30"
    )
    assert first.endswith("800 jobs; 807 core-hours lost")
    assert browser.evaluate("document.querySelector('#worst').getBoundingClientRect().bottom") < 900
    assert browser.visible(".row .who")[:3] == ["submit", "10.17.56.0/24: 10 workers", "cm"]
    assert page.stat().st_size < 3 * 2**20


def test_the_limits_keep_the_worst_and_say_what_is_left_out(browser, page):
    browser.show(page)
    assert "Left out: the 104 least (104 warning)" in browser.texts("#timeline")[0]
    assert len(browser.visible(".incident")) == 20
    assert sum("CRITICAL" in each for each in browser.visible(".incident")) == 4
    browser.click("#more")
    assert len(browser.visible(".incident")) == 1000


@pytest.mark.parametrize("name", ["w421", " W421.example.org", "10.1.136.2", "10.1.136.2:9618"])
def test_a_host_is_found_alone_by_any_of_its_names(browser, page, name):
    browser.show(page)
    browser.type("#find", name)
    assert browser.visible(".row .who") == ["w421"]
    assert [each.split()[1] for each in browser.visible(".incident")] == [
        "daemon_down",
        "receiver_stalled",
    ]


@pytest.mark.parametrize(
    ("job", "told"),
    [
        ("123.4", "05:40:00 UTC+05:30 to 2023-11-15 05:49:50 UTC+05:30, reran, 2,360"),
        ("7.799", "reran, 3,630"),
    ],
)
def test_a_job_shows_its_own_run_and_loss(browser, page, job, told):
    browser.show(page)
    browser.type("#find", job)
    [line] = browser.visible("#runs li")
    assert line.startswith(f"{job} of ann")
    assert f"{told} core-seconds lost" in line


def test_the_axis_is_true_and_an_hour_can_be_chosen(browser, page):
    browser.show(page)
    browser.type("#find", "cm")
    assert share_of(browser, ".cause") == pytest.approx([0.25, 0.1], abs=0.005)
    assert browser.texts(".axis span")[0] == "04:00"  # The period begins at 03:43:20.
    assert share_of(browser, ".axis span")[0] == pytest.approx(0.1, abs=0.005)
    browser.click("#hour option:nth-child(3)")
    assert browser.texts(".axis span")[:2] == ["04:00", "04:10"]
    assert share_of(browser, ".cause") == pytest.approx([1500 / 3600, 1000 / 3600], abs=0.005)


def test_it_says_when_a_host_was_not_watched(browser, page):
    browser.show(page)
    browser.type("#find", "w4999")
    assert (
        "Not watched: 2023-11-15 05:06:40 UTC+05:30 to 2023-11-15 06:30:00"
        in browser.texts("#found")[0]
    )


@pytest.mark.parametrize("link", [CRASH, "20231114T233655Z-submit"])
def test_a_link_opens_its_incident_though_its_start_has_moved(browser, page, link):
    browser.show(page, link=f"#{link}")
    assert browser.evaluate("[...document.querySelectorAll('.incident[open]')].map(e => e.id)") == [
        CRASH
    ]
    assert "It died at 2023-11-15 05:06:40 UTC+05:30." in browser.texts(".incident[open]")[0]


def test_a_link_has_moved_the_focus_before_the_next_key_can_come(browser, page):
    browser.show(page)
    link = f"document.querySelector('a[href=\"#{CRASH}\"]')"
    focused = "document.activeElement.closest('.incident[open]')?.id"
    assert browser.evaluate(f"({link}.click(), [{focused}, location.hash])") == [CRASH, f"#{CRASH}"]


def test_the_keyboard_alone_copies_an_incident_for_a_ticket(browser, page):
    browser.show(page)
    browser.press(TAB, TAB, ENTER)
    browser.press(TAB, TAB, ENTER)
    assert browser.texts(".incident[open] .copy") == ["Copied"]
    ticket = browser.evaluate("document.querySelector('textarea').value")
    for each in (
        "w4321 (10.17.56.2)",
        "13% to 192.0.2.11:9618",
        "05:48:20 to 05:50:00 UTC+05:30",
        "between 5 and 13 % lost",
    ):
        assert each in ticket
    assert (
        len(browser.evaluate("document.querySelector('polyline').getAttribute('points')").split())
        == 9
    )


def test_a_print_has_the_bars_and_the_incidents_open(browser, page):
    browser.show(page)
    browser.devtools("Emulation.setEmulatedMedia", media="print")
    browser.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert (
        browser.evaluate("getComputedStyle(document.querySelector('.cause')).printColorAdjust")
        == "exact"
    )
    assert (len(browser.visible(".incident[open]")), browser.visible(".controls")) == (20, [])


def test_a_nodes_text_stays_text_and_a_phone_needs_no_sideways_scroll(browser, page):
    browser.show(page, width=380, link=f"#{CRASH}")
    assert browser.texts("img, b") == []
    assert MARKUP in browser.visible(".row .who")
    assert browser.evaluate("document.documentElement.scrollWidth") <= 380


def test_each_incident_of_a_real_night_opens_from_its_link_and_is_found_by_its_job(
    browser, tmp_path
):
    past, path = past_of(recording.load(NIGHT)), tmp_path / "night.html"
    path.write_text(render_past_page(past))
    browser.show(path)
    assert len({each.reference for each in past.incidents}) == len(past.incidents) > 30
    for each in past.incidents:
        browser.evaluate(f"(location.hash = '{each.reference}', onhashchange())")
        assert browser.evaluate("document.activeElement.parentNode.id") == each.reference
    costly = max(past.incidents, key=lambda each: len(each.costs))
    browser.type("#find", costly.costs[0].job)
    assert costly.reference in browser.evaluate(
        "[...document.querySelectorAll('#runs a')].map(a => a.hash.slice(1))"
    )
