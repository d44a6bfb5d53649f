"""The section "Providers and plugins"."""
import re
import time
from datetime import datetime

import pytest

from harness import wait
from harness.objects import appset
from harness.providers.github import GitHub
from harness.providers.gitlab import GitLab
from harness.providers.model import Pull, Repo
from harness.providers.plugin import Plugin
from harness.providers.samples import pull_request, scm_provider, token_secret
from harness.providers.server import Reply
from harness.sets import REFRESH
from limits.caps import MIB
from limits.table import DROP_ALL, Bound, each_size, slow, tries


def listing(server):
    return [appset("set", pull_request(server) | DROP_ALL), token_secret()]


def call(number=0):
    return {"plugin": {"configMapRef": {"name": "plugin"}, "input": {"parameters": {"n": number}}}}


def paged(server, pages, per_page, **members):
    """An empty page follows the last."""
    def page(request, _):
        number = request.number("page", 1)
        pulls = [{"iid": number * per_page + n, "source_branch": "a", "target_branch": "b",
                  **members} for n in range(per_page)]
        return Reply(pulls, headers={"X-Next-Page": number + 1}) if number <= pages else Reply([])

    server.tamper = page
    return listing(server)


def pages(count, server):
    return paged(server, count - 1, 1)


def mebibytes(count, server):
    return paged(server, count, 1, title="x" * (MIB - 2000))


def first_replies(server, count, reply):
    server.tamper = lambda *_: len(server.requests) < count and reply
    return listing(server)


def redirects(count, server):
    server.tamper = lambda request, _: len(server.requests) < count and Reply(
        status=302, headers={"Location": request.target})
    return listing(server)


def refusal(seconds):
    return Reply(b"Retry later", 429, {"Retry-After": seconds})


def pause(seconds, server):
    return first_replies(server, 1, refusal(seconds))


def retries(count, server):
    return first_replies(server, count, refusal(0))


@each_size(
    Bound("Pages, items", pages, 5000, [5001], "the list has more than 5000 pages", slow=True),
    Bound("Pages, items", mebibytes, 128, [129], "the list takes more than 128 MiB", mib=384,
          slow=True),
    Bound("Redirects", redirects, 5, [6], "more than 5 redirects"),
    Bound("Rate-limit pause", pause, 10, [], "", slow=True),
    Bound("Rate-limit pause", pause, None, [11], "the rate limit is reached; no request is sent"),
    Bound("Rate-limit pause", retries, 3, [4], "the rate limit is reached"),
)
def test_bound(commands, serve, bound, size):
    bound.check(commands, size, serve(GitLab(Repo("shop"))))


@tries("Pages, items")
def test_an_endless_list_of_small_items_is_given_up(commands, serve):
    """Pull requests are larger, and reach the limit on memory first. A repository that fails is
    read a second time, and the cap has room for one copy of the list."""
    server = serve(GitHub(Repo("shop")))

    def page(request, _):
        number = request.number("page", 1)
        return request.path.endswith("/branches") and Reply(
            [{"name": f"{number}-{n}", "commit": {"sha": "1"}} for n in range(2500)],
            headers={"Link": f'<{server.page_url(request, page=number + 1)}>; rel="next"'})

    server.tamper = page
    generator = scm_provider(server, {"allBranches": True})
    done = commands.render([appset("set", generator), token_secret()], mib=256)
    assert "page 101: the list has more than 250000 items" in done.stderr


@tries("Rate-limit pause")
def test_a_plugin_is_not_asked_again_and_a_pause_lasts_an_hour_at_most(commands, serve):
    server, start = serve(Plugin()), time.time()
    server.tamper = lambda *_: refusal(10**9)
    done = commands.render([appset("set", call()), *server.settings()])
    end = datetime.fromisoformat(re.search(r"no request is sent before (\S+)", done.stderr)[1])
    assert start + 3590 < end.timestamp() <= time.time() + 3600

    server.tamper = lambda *_: refusal(0)
    assert commands.render([appset("set", call()), *server.settings()]).returncode == 1
    assert len(server.requests) == 2


@tries("Parallel requests")
def test_requests_to_one_host_wait_their_turn(commands, serve, gate):
    server = serve(Plugin())
    server.tamper = gate.hold
    documents = [appset("set", *map(call, range(100))), *server.settings(requestTimeout="300")]
    done = gate.expect(8, lambda: commands.render(documents))
    assert (done.returncode, len(server.requests)) == (0, 100), done.stderr


@tries("Requests a minute")
@pytest.mark.slow
def test_a_thousand_repositories_stay_under_github_s_limit(commands, serve):
    server = serve(GitHub(*(Repo(f"r{n}") for n in range(1000))))
    done = commands.render([appset("set", scm_provider(server) | DROP_ALL), token_secret()])
    assert done.returncode == 0, done.stderr
    assert [request.status for request in server.requests] == [200] * 1011


@tries("Time for one provider request")
@pytest.mark.parametrize("kind, settings, seconds", [
    (Plugin, {"requestTimeout": "1"}, 1), slow(Plugin, {}, 30), slow(GitLab, None, 60)])
def test_a_silent_server_is_given_up(commands, serve, gate, kind, settings, seconds):
    server = serve(kind())
    server.tamper = gate.hold
    done = commands.render(listing(server) if kind is GitLab
                           else [appset("set", call()), *server.settings(**settings)])
    assert f"within {seconds}s" in done.stderr and done.returncode == 1


@tries("Requests in a row with no reply")
def test_a_server_that_never_answers_is_left_alone(commands, serve):
    server = serve(Plugin())
    server.tamper = lambda *_: Reply(b"cut short", cut=True)
    done = commands.render([*(appset(f"set-{n}", call()) for n in range(9)), *server.settings()])
    assert len(server.requests) == 8
    assert "the server is not answering; no request is sent" in done.stderr.splitlines()[-1]


@tries("Reads of a list")
def test_a_list_that_keeps_losing_items_is_read_four_times(ns, serve, controller):
    server = serve(GitHub(Repo("shop", pulls=[Pull(n, f"b{n}") for n in range(1, 151)])))
    ns.create(token_secret())
    ns.create(appset("set", pull_request(server, filters=[{"branchMatch": "^b1$"}]),
                     template={"metadata": {"name": "pr-{{.number}}"}}))
    ns.wait_for_apps("pr-1")
    reads = []

    def lose_one(request, _):
        if request.number("page", 1) == 1:
            reads.append(server.repos[0].pulls.pop())

    server.tamper = lose_one
    ns.patch("ApplicationSet", "set", {"metadata": {"annotations": {
        REFRESH: "true"}}})
    ns.wait_for_condition("set", "ErrorOccurred", message="lost items in each of 4 reads in a row")
    wait.until(lambda: len(reads) % 4 == 0, "a whole number of tries")
    assert list(ns.apps()) == ["pr-1"]
