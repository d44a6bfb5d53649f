"""The section "Generators"."""
import json
import os

import pytest

from harness import git
from harness.objects import REPO, appset, config_map, list_generator
from harness.providers.plugin import Plugin
from harness.providers.server import Reply
from limits.caps import MIB
from limits.table import DROP_ALL, Bound, each_size, tries

TOO_DENSE = "so many values that reading it needs more than 1024 MiB"


def numbers(count, key="n"):
    return list_generator(*({key: str(n)} for n in range(count)))


def matrix(*children):
    return {"matrix": {"generators": list(children)}}


def rows_of_two_generators(count):
    return appset("set", numbers(50, "name"), list_generator(*(f"b{n}" for n in range(count - 50))))


def dropped_rows(count):
    return appset("set", matrix(numbers(count // 500), numbers(500, "m")) | DROP_ALL)


def megabyte_rows(count):
    large = list_generator({"large": '{{ .n }}{{ repeat 1048000 "x" }}'})
    return appset("set", matrix(numbers(count), large) | DROP_ALL)


def runs(count):
    """The innermost generator runs for each pair of rows of the two others."""
    innermost = list_generator({"pair": "{{ .n }} {{ `{{ .m }}` }}"}) | DROP_ALL
    return appset("set", matrix(numbers(count // 1000), matrix(numbers(1000, "m"), innermost)))


def wide_row(mib):
    return {"name": "app", "k" * (MIB // 16): [0] * (16 * mib)}


def dotted_for_a_selector(mib):
    return appset("set", list_generator(wide_row(mib)) | DROP_ALL)


def nested_generators(depth):
    one = json.dumps(list_generator("app"))
    nest = ('{"matrix": {"generators": [' + one + ",") * depth + one + "]}}" * depth
    return json.dumps(appset("set", "NEST")).replace('"NEST"', nest)


def dense_elements(marks):
    text = f'[{{a: [{{{{ repeat {marks // 3} "{{}}," }}}}]}}]'
    return appset("set", matrix(numbers(1), {"list": {"elements": [], "elementsYaml": text}})
                  | DROP_ALL)


def input_file(size):
    return json.dumps(appset("set", list_generator("app"))).ljust(size)


@each_size(
    Bound("Rows of a set", rows_of_two_generators, 100, [101],
          "more than 100 rows, the limit that --max-applications sets",
          flags=["--max-applications=100"]),
    Bound("Rows of a set", dropped_rows, 250_000, [250_500, 10_000_000], "more than 250000 rows",
          mib=256),
    Bound("Memory of a set's rows", megabyte_rows, 240, [257], "the rows take more than 256 MiB",
          mib=384, flags=["--max-applications=1000"]),
    Bound("Memory of a set's rows", megabyte_rows, 470, [489, 20_000],
          "the rows take more than 488 MiB", mib=768, slow=True),
    Bound("Runs of generators", runs, 99_000, [100_000, 1_000_000],
          "generators ran more than 100000 times", mib=256, flags=["--max-applications=1000"]),
    Bound("Runs of generators", runs, 119_000, [120_000], "generators ran more than 120000 times",
          mib=256, flags=["--max-applications=60000"]),
    Bound("One row as dotted keys", dotted_for_a_selector, 63, [64, 10_000],
          "as dotted keys, the parameters take more than 64 MiB", mib=128),
    Bound("Nesting of any JSON", nested_generators, 64, [65, 20_000], "more than 200 deep",
          status=2),
    Bound("Values in any", dense_elements, 8_300_000, [], "", mib=1024, slow=True),
    Bound("Values in any", dense_elements, None, [8_400_000, 30_000_000], TOO_DENSE, mib=256),
    Bound("One input file", input_file, 64 * MIB, [64 * MIB + 1], "larger than the limit of 64 MiB",
          mib=320, status=2),
)
def test_bound(commands, bound, size):
    bound.check(commands, size)


@tries("One input file")
def test_a_file_of_gigabytes_is_not_read_to_its_end(commands):
    os.truncate(commands.folder / commands.write("huge.yaml", ""), 8192 * MIB)
    done = commands.run("render", "huge.yaml", mib=256)
    assert "larger than the limit of 64 MiB" in done.stderr and done.returncode == 2


def calls(plugin, count):
    return [{"plugin": {"configMapRef": {"name": plugin}, "input": {"parameters": {"n": n}}}}
            for n in range(count)]


@tries("One row as dotted keys")
def test_a_row_is_not_flattened_without_end_for_legacy_tags(commands, serve):
    server = serve(Plugin(wide_row(10_000)))
    done = commands.render([appset("set", *calls("plugin", 1), goTemplate=False),
                            *server.settings()], mib=128)
    assert "as dotted keys, the parameters take more than 64 MiB" in done.stderr


@tries("Values in any")
def test_a_dense_reply_or_file_is_refused_unread(commands, serve):
    dense = '{"output": {"parameters": [' + "{}," * (20 * MIB) + "{}]}}"
    server = serve(Plugin())
    server.tamper = lambda *_: Reply(dense.encode())
    sets = [appset("plugin", *calls("plugin", 1)),
            appset("git", git.generator(REPO, files=["dense"]))]
    commands.write("dense", dense)
    done = commands.render([*sets, *server.settings(requestTimeout="300")], f"--repo={REPO}=.",
                           mib=320)
    assert done.stderr.count(TOO_DENSE) == 2, done.stderr
    assert TOO_DENSE in commands.run("render", "dense", mib=320).stderr


@tries("Fetches of one set at once")
def test_fetches_wait_their_turn(commands, serve, gate):
    """One host gets only 8 requests at once, so it takes many hosts."""
    servers = [serve(Plugin()) for _ in range(36)]
    settings, secret = servers[0].settings()
    documents, generators = [secret], []
    for n, server in enumerate(servers):
        server.tamper = gate.hold
        documents.append(config_map(f"plugin-{n}", {**settings["data"], "baseUrl": server.url,
                                                    "requestTimeout": "300"}))
        generators += calls(f"plugin-{n}", 8)

    done = gate.expect(256, lambda: commands.render([appset("set", *generators), *documents]))
    assert (done.returncode, len(gate.arrivals)) == (0, 288), done.stderr


@tries("Memory of all that one set has read")
@pytest.mark.slow
def test_reading_ends_at_a_gibibyte(commands, serve):
    server = serve(Plugin())
    reply = Reply({"output": {"parameters": [{"large": "x" * 8 * MIB}]}})
    server.tamper = lambda *_: reply
    generators = [call | DROP_ALL for call in calls("plugin", 2000)]

    done = commands.render([appset("set", *generators), *server.settings(requestTimeout="300")],
                           "--max-applications=1000000", mib=1536, seconds=120)
    assert "all that this set reads is more than 1024 MiB" in done.stderr
    assert 120 < len(server.requests) < 150
