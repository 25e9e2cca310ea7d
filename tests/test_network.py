"""Outages, refusals and proxies, against servers on loopback."""

import json
import threading
import time

import pytest
from benchpin.sources import network
from support.proxies import Proxy
from support.servers import Server, closed_port, self_signed
from support.workspace import assert_error, pulled

GIT, HUB = "tau2_retail", "eva_itsm"
BOTH = pytest.mark.parametrize(("domain", "pattern"), [(GIT, "/tau2/"), (HUB, "/api/datasets/")])


def test_by_default_a_fault_is_waited_out_for_a_minute():
    assert network.patience() == 60


@pytest.mark.parametrize("value", ["soon", "-1", "nan"])
def test_a_patience_that_is_no_number_is_an_error(ws, server, monkeypatch, value):
    monkeypatch.setenv("BENCHPIN_PATIENCE", value)
    server.fail("", 503)
    assert_error(ws("pull", GIT, code=2), "BENCHPIN_PATIENCE", "seconds")


@pytest.mark.parametrize(
    ("domain", "pattern", "fault", "why"),
    [
        (GIT, "/tau2/", 502, "HTTP 502"),
        (GIT, "command=fetch", 522, "HTTP 522"),
        (GIT, "/tau2/", "drop", "cut off"),
        (GIT, "command=fetch", "cut", "cut off"),
        (GIT, "/tau2/", "hang", "timed out"),
        (GIT, "deepen 1", "stall", "timed out"),
        (HUB, "/api/datasets/", 503, "HTTP 503"),
        (HUB, "/api/datasets/", "hang", "timed out"),
        (HUB, "/resolve/", "drop", "cut off"),
        (HUB, "/resolve/", "stall", "timed out"),
        (HUB, "/resolve/", 429, "HTTP 429"),
    ],
)
def test_an_outage_is_waited_out_aloud(ws, server, sample, monkeypatch, domain, pattern, fault, why):
    monkeypatch.setenv("BENCHPIN_TIMEOUT", "1")
    monkeypatch.setenv("BENCHPIN_PATIENCE", "12")
    server.fail(pattern, fault, seconds=1.5)
    notices = [line for line in ws("pull", domain).err.splitlines() if "; trying again in " in line]
    assert why in notices[0]
    assert pulled(ws, domain) == pulled(sample, domain)


@BOTH
def test_a_fault_that_lasts_is_waited_for_only_so_long(ws, server, monkeypatch, domain, pattern):
    monkeypatch.setenv("BENCHPIN_PATIENCE", "3")
    server.fail(pattern, 503)
    started = time.monotonic()
    assert_error(ws("pull", domain, code=2), "HTTP 503", "tried for 3 s", "BENCHPIN_PATIENCE")
    assert 3 <= time.monotonic() - started < 10


@BOTH
def test_no_second_wait_goes_past_the_time_that_was_announced(ws, server, domain, pattern):
    server.fail(pattern, 429, Retry_After=2)
    outcome = ws("pull", domain, code=2)
    assert_error(outcome, "limiting requests", "tried for")
    assert outcome.err.count("trying again") == 1


@pytest.mark.parametrize(
    ("domain", "pattern", "cause"), [(GIT, "/tau2/", "no git repository"), (HUB, "/api/datasets/", "not a hub's")]
)
def test_an_empty_answer_is_not_blamed_on_the_pin_or_the_data(ws, server, domain, pattern, cause):
    server.fail(pattern, 200)
    assert_error(ws("pull", domain, code=2), cause, "url")


@pytest.mark.parametrize("token", ["hf_\u00e9", "hf_a\u200b", "hf_a\x1bb"])
def test_a_token_that_was_pasted_badly_is_named_and_not_shown(ws, server, monkeypatch, token):
    monkeypatch.setenv("HF_TOKEN", token)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    outcome = ws("pull", HUB, code=2)
    assert_error(outcome, "a character that no token has", "HF_TOKEN")
    assert token not in outcome.err


def test_a_wait_that_the_server_asks_for_does_not_use_up_the_patience(ws, server):
    server.fail("/tau2/", 403, times=1, Retry_After=2)
    server.fail("/tau2/", 503, times=1)
    assert "limiting requests (HTTP 403); it asks to wait 2 s" in ws("pull", GIT).err


@pytest.mark.parametrize(("source", "domain"), [("tau2", GIT), ("eva_bench", HUB)])
def test_with_no_network_a_pull_fails_at_once(ws, server, monkeypatch, source, domain):
    monkeypatch.setenv("BENCHPIN_PATIENCE", "60")
    with closed_port() as holder:
        url = ws.params["sources"][source]["url"].replace(server.url, f"http://127.0.0.1:{holder.getsockname()[1]}")
        ws.set(f"sources.{source}.url", url)
        outcome = ws("pull", domain, code=2)
    assert_error(outcome, "cannot connect", "--sample", "BENCHPIN_MIRROR")
    assert outcome.err.count("trying again in 1 s") == outcome.err.count("trying again") == 1


def test_a_server_that_has_just_answered_and_now_refuses_connections_is_waited_for(ws, sample, cold, monkeypatch):
    monkeypatch.setenv("BENCHPIN_PATIENCE", "20")
    upstream = ws.root / "sample-upstream/sample.invalid"
    with Server(upstream) as first:
        ws.set("sources.tau2.url", f"{first.url}/tau2")
        ws.set("sources.tau2.checkout", None)
        ws("pull", "tau2_airline")
    with Server(upstream, port=first.server_port, listens=False) as restarted:
        threading.Timer(2, restarted.start).start()
        assert "cannot connect: refused, or no such host; trying again" in ws("pull", GIT).err
    assert pulled(ws, GIT) == pulled(sample, GIT)


def proof_of_the_hub(ws):
    record = json.loads((ws.root / "data/upstream" / HUB / ".pulled.json").read_bytes())
    return record["evidence"]["eva_bench"]["source"]["proof"]


def test_a_hubs_git_endpoint_is_waited_for_and_then_done_without(ws, server, tmp_path, monkeypatch):
    server.hub_has_git = True
    server.fail("/datasets/.*info/refs", 503, times=3)
    assert "weaker" not in ws("pull", HUB).err and proof_of_the_hub(ws) == "git"

    monkeypatch.setenv("BENCHPIN_CACHE", str(tmp_path / "empty"))
    server.fail("/datasets/.*info/refs", 503)
    assert "HTTP 503" in ws("pull", HUB).err.partition("warning: ")[2] and proof_of_the_hub(ws) == "listing"
    ws.set("sources.eva_bench.proof", "git")
    assert_error(ws("pull", HUB, code=2), "HTTP 503")


@pytest.mark.parametrize(("token", "status"), [("", 401), ("hf_other", 403)])
def test_a_gated_data_set_names_its_terms_and_the_token(ws, server, monkeypatch, token, status):
    monkeypatch.setenv("HF_TOKEN", token)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    server.fail("/resolve/.*jsonl", status, X_Error_Code="GatedRepo")
    outcome = ws("pull", HUB, code=2)
    assert_error(outcome, f"{server.url}/datasets/sample/eva-bench: ", "gated", "terms", "HF_TOKEN")
    assert ("your token does not open it" in outcome.err) == bool(token)
    assert "network" not in outcome.err and "trying again" not in outcome.err


def through(proxy, ws, domain, code=0, **env):
    """In a process of its own, since the HTTP client reads the proxy's variables once."""
    env = {"all_proxy": proxy, "no_proxy": "", "NO_PROXY": "", **env}
    return ws.run("benchpin", "pull", domain, env=env, code=code)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_both_clients_go_through_a_socks_proxy(ws, server, sample, scheme):
    with Proxy(server) as proxy:
        through(f"{scheme}://{proxy.address}", ws, HUB)
    assert proxy.tunnels == len(server.requests) > 4 and pulled(ws, HUB) == pulled(sample, HUB)


def test_a_proxy_that_is_not_there_is_named_and_no_proxy_gets_round_it(ws, server):
    ws("pull", "eva_airline")
    with closed_port() as holder:
        proxy = f"socks5://127.0.0.1:{holder.getsockname()[1]}"
        for domain in (GIT, HUB):
            assert_error(through(proxy, ws, domain, code=2), "cannot connect", "all_proxy")
        through(proxy, ws, HUB, no_proxy="127.0.0.1")


def test_a_proxy_of_a_kind_that_the_hubs_client_lacks_is_named(ws, server):
    with closed_port() as holder:
        outcome = through(f"socks://127.0.0.1:{holder.getsockname()[1]}", ws, HUB, code=2, no_proxy="127.0.0.1")
    assert_error(outcome, "proxy cannot be used", "socks5://", "all_proxy")


@pytest.fixture
def secure(ws, cold, tmp_path, program, monkeypatch):
    """A trusted https server, which both tau2 and the hub's data set are pulled from."""
    pem = self_signed(program("openssl"), tmp_path)
    for variable in ("SSL_CERT_FILE", "GIT_SSL_CAINFO"):
        monkeypatch.setenv(variable, str(pem))
    with Server(ws.root / "sample-upstream/sample.invalid", certificate=pem) as server:
        for source in ("tau2", "eva_bench"):
            url = ws.params["sources"][source]["url"].replace("https://sample.invalid", server.url)
            ws.set(f"sources.{source}.url", url)
            ws.set(f"sources.{source}.checkout", None)
        yield server


@pytest.mark.parametrize("domain", [GIT, HUB])
def test_an_http_proxys_refusal_is_final_and_its_outage_is_not(ws, secure, domain):
    with Proxy(secure) as proxy:
        for status in (403, 407):
            proxy.statuses = [status] * 9
            refused = through(f"http://{proxy.address}", ws, domain, code=2)
            assert_error(refused, "proxy cannot be used", str(status))
            assert "trying again" not in refused.err
        proxy.statuses = [502, 429, 408]
        assert through(f"http://{proxy.address}", ws, domain, BENCHPIN_PATIENCE=10).err.count("trying again") == 3


@pytest.mark.parametrize(("domain", "variable"), [(GIT, "GIT_SSL_CAINFO"), (HUB, "SSL_CERT_FILE")])
def test_a_missing_file_of_certificates_is_named_at_once(ws, secure, domain, variable):
    outcome = ws.run("benchpin", "pull", domain, env={variable: ws.root / "missing.pem"}, code=2)
    assert_error(outcome, "trusted certificates is missing", variable)
    assert "trying again" not in outcome.err
