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
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.records import (
    Attempt,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render.page import (
    render_page,
)
from sample_history import T0, cut, episode, history, pool, told

MARKUP = '"><img src=x></script><b>{{ 7 * 7 }}</b>'


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """5,000 workers feel the collector go, 300 have a fault of their own, and one is cut off."""
    histories = pool(5000, cm=[episode("daemon_down", 2500, 3500, stops=["collector"])])
    for number in range(5000):
        own = [episode("collector_unreachable", 2510, 3600, "at-cm", how="failed")]
        own += [episode("dns_slow", 20 * number, 20 * number + 1, severity="warning")] * (
            number < 300
        )
        histories[f"w{number}"]["episodes"] = own
    histories["submit"]["episodes"] = [cut(7500, 7600, "w4321")]
    histories["w4999"]["watched"] = [(T0, T0 + 5000)]
    histories[MARKUP] = history("w", [episode("port_taken", 9000, 9100, summary=MARKUP)])
    lost = Attempt("123.4", T0 + 7000, "w4321.example.org", "", T0 + 7590, "lost", "", T0 + 7510)
    listed = {h: Listed(h, its["node"]["kinds"], "watched", its) for h, its in histories.items()}
    report = build_report(with_members({}, listed), published_results(listed, listed, []), T0)
    path = tmp_path_factory.mktemp("timeline") / "pool-health.html"
    path.write_text(render_page(report._replace(past=told(histories, [lost]), servers=[])))
    return path


def test_5000_hosts_fit_a_screen_and_a_bar_is_where_its_time_is(browser, page):
    browser.show(page)
    assert len(browser.visible(".row")) == 30
    assert page.stat().st_size < 2**20
    browser.type("#find", "cm")
    bar = "document.querySelector('.sought .cause')"
    shares = browser.evaluate(
        f"[{bar}.offsetLeft, {bar}.offsetWidth].map(n => n / {bar}.parentNode.offsetWidth)"
    )
    assert shares == pytest.approx([0.25, 0.1], abs=0.005)


def test_a_job_is_found_and_a_click_on_its_bar_opens_the_incident(browser, page):
    browser.show(page)
    browser.type("#find", "123.40")
    assert browser.visible(".incident") == []
    browser.type("#find", "123.4")
    assert browser.visible(".row") == ["w4321", "submit"]
    assert "had to start again" not in browser.visible(".incident")[0]
    browser.click(".sought .cause")
    [card] = browser.visible(".incident")
    assert "1 job had to start again: 123.4. Lost: 590 core-seconds." in card


def test_a_host_is_found_among_its_like_and_its_unwatched_time_is_shown(browser, page):
    browser.show(page)
    browser.type("#find", " W2500 ")
    assert browser.visible(".row") == ["4,698 hosts"]
    assert [each.split()[1:3] for each in browser.visible(".incident")] == [["cm", "daemon_down"]]
    assert browser.visible(".gap") == []
    browser.type("#find", "w4999")
    assert len(browser.visible(".gap")) == 1


def test_a_nodes_text_stays_text_and_a_phone_needs_no_sideways_scroll(browser, page):
    browser.show(page, width=380)
    assert browser.texts("img, b") == []
    assert MARKUP in browser.visible(".row")
    assert browser.evaluate("document.documentElement.scrollWidth") <= 380
