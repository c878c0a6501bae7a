import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import Evidence
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.report import (
    build_report,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.results import (
    no_result,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.for_the_pool import (
    diagnosis_of,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.health import (
    examine,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.folder import (
    read_logs,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.stamps import Clock
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render.page import (
    render_page,
)
from sample_fleet import (
    dead_collector,
    give,
    logs_request,
    refusing,
    registration,
    sound_pool,
    troubled_report,
)

NO_TOKEN = "AUTHENTICATE:1004:Failed to authenticate using IDTOKENS"


@pytest.fixture(scope="module")
def large_page(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "pool-health.html"
    path.write_text(render_page(troubled_report()))
    return path


def test_the_verdict_comes_first_and_5000_hosts_fit_two_screens(browser, large_page):
    browser.show(large_page)
    assert browser.evaluate("document.body.innerText").startswith("The pool has critical faults")
    assert browser.texts("h3") == [
        "CRITICAL 7 workers host_unreachable",
        "CRITICAL 40 workers path_broken",
        "WARNING 212 workers conntrack_full",
    ]
    assert browser.evaluate("document.documentElement.scrollHeight") < 2000
    assert browser.texts("[src], [href]") == []


def test_the_matrix_puts_broken_paths_first(browser, large_page):
    browser.show(large_page)
    sound = "→ answered ← answered"
    assert browser.texts("#paths tbody tr")[0] == f"40 workers {sound} {sound} → answered ← dropped"
    assert "4,953 workers" in browser.texts("tbody th")


def test_a_bar_is_as_long_as_the_share_in_use(browser, large_page):
    browser.show(large_page)
    bar = "document.querySelector('.bar')"
    share = browser.evaluate(f"{bar}.firstChild.offsetWidth / {bar}.offsetWidth")
    assert share == pytest.approx(300 / 1200, abs=0.01)


def test_a_click_shows_every_host_and_a_phone_needs_no_sideways_scroll(browser, large_page):
    browser.show(large_page, width=380)
    assert "w0211.example.org" not in browser.texts("#findings")[0]
    browser.click("article.warning summary")
    assert "w0211.example.org" in browser.texts("#findings")[0]
    assert browser.evaluate("document.documentElement.scrollWidth") <= 380


def test_log_text_and_host_names_stay_text(browser, tmp_path):
    markup = "<img src=x><b>{{ 7 * 7 }}</b>&amp;"
    (tmp_path / "MasterLog").write_text(
        f"07/15/20 10:10:04 ERROR: Child pid 7 appears hung! Killing it hard. {markup}"
    )
    members, results = sound_pool(1)
    members["submit"].append(markup)
    own = diagnosis_of(*examine(logs_request(tmp_path), 1)) | {"clock": [0, 0]}
    results[markup] = no_result("") | {"diagnosis": own, "asked": [0, 0]}
    (tmp_path / "page.html").write_text(render_page(build_report(members, results, 0)))
    browser.show(tmp_path / "page.html")
    browser.click("article summary")
    assert browser.texts("img, b") == []
    assert markup in browser.texts("dd")[-1]
    assert markup in browser.texts("h3")[0]
    assert markup in browser.texts("thead th")


def test_echoes_are_shown_under_their_cause(browser, tmp_path):
    now = time.mktime((2026, 3, 2, 9, 6, 0, 0, 0, -1))
    line = "Failed to start non-blocking update to <192.0.2.10:9618>."
    (tmp_path / "StartLog").write_text("".join(f"03/02/26 09:0{n}:02 {line}\n" for n in (0, 5)))
    without_a_token = Evidence(
        now,
        bursts=read_logs(tmp_path / "StartLog", Clock(now), None).bursts,
        registrations=[registration("UNPROVEN", said=NO_TOKEN)],
    )
    members, results = sound_pool(50)
    for host in members["worker"][:12]:
        give(results, host, without_a_token)
    (tmp_path / "page.html").write_text(render_page(build_report(members, results, now)))
    browser.show(tmp_path / "page.html")
    assert browser.texts("h3")[0] == "CRITICAL 12 workers authentication_failed"
    assert browser.texts("article:first-of-type .echoes code") == ["collector_unreachable"]
    assert "collector_unreachable" not in " ".join(browser.texts("h3"))


def test_a_dead_collector_is_one_card_and_like_hosts_share_a_row(browser, tmp_path):
    (tmp_path / "page.html").write_text(render_page(build_report(*dead_collector(5000), 0)))
    browser.show(tmp_path / "page.html")
    assert browser.texts("h3") == ["CRITICAL cm daemon_down"]
    assert "5,000 workers, 2 submit nodes" in browser.texts(".echoes strong")
    assert len(browser.texts("#deployed tbody tr")) == 1


def test_refused_callers_share_a_row_and_the_pools_own_come_first(browser, tmp_path):
    members, results = sound_pool(50)
    for host in members["worker"]:
        give(results, host, refusing("198.51.100.7"))
    give(results, "cm", refusing("10.0.0.1", is_enforced=False))
    (tmp_path / "page.html").write_text(render_page(build_report(members, results, 0)))
    browser.show(tmp_path / "page.html")
    assert [" ".join(row.split()) for row in browser.texts("#callers tbody tr")] == [
        (
            "10.0.0.1 w0000.example.org, of the pool 9618/tcp 1,200 cm would be refused"
            ' poolnet_addresses: [..., "10.0.0.1"]'
        ),
        (
            "198.51.100.7 a stranger 9618/tcp 60,000 50 workers refused"
            ' poolnet_trusted_networks: [..., "198.51.100.7"]'
        ),
    ]
