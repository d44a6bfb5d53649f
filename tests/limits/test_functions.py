"""The section "Functions and YAML"."""
import base64
import json

import pytest

from harness.objects import appset, list_generator
from limits.caps import MIB
from limits.table import Bound, each_size, tries

STEPS = "the template takes more than 20000000 steps"
REGEX_WORK = "the limit is 20000000 steps and 64 MiB"
MEMORY = "the template needs more than 128 MiB of memory"


def running(*texts, rows=1, **parameters):
    """A set whose template has these fields."""
    generator = list_generator(*({"name": f"app-{n}", **parameters} for n in range(rows)))
    return appset("set", generator,
                  template={"spec": {"source": {"helm": {"valueFiles": list(texts)}}}})


def evaluating(pipeline, **parameters):
    return running("{{ $_ := " + pipeline + " }}", **parameters)


# Steps, memory and output


def loop(count):
    return f"{{{{ range {count} }}}}{{{{ end }}}}"


def loop_turns(count):
    return running(loop(count))


def loop_turns_in_ten_fields(count):
    return running(*[loop(count // 10)] * 10)


def costly_rows(count):
    return running(loop(19_900_000), rows=count)


def long_string(mib):
    return evaluating(f'repeat {mib * MIB} "x"')


def strings_in_many_fields(mib):
    """What is put into the row outlasts its field."""
    return running(*(f'{{{{ $_ := set . "key{n}" (repeat {MIB} "x") }}}}' for n in range(mib)))


def doubled_string(count):
    return running('{{ $s := "x" }}' + "{{ $s = cat $s $s }}" * count)


def escaping(function, character):
    def make(mib):
        return evaluating(f"{function} (repeat {mib * MIB} {json.dumps(character)})")

    make.__name__ = function
    return make


def output(size):
    return running(f"{{{{ range {size // 1024} }}}}{'x' * 1024}{{{{ end }}}}")


# Nesting


def blocks(depth):
    return running("{{ if 1 }}" * depth + "{{ end }}" * depth)


def parentheses(depth):
    return evaluating("(" * depth + "1" + ")" * depth)


def recursion(depth, blocks=0):
    call = '{{ if gt . 1 }}{{ template "again" sub . 1 }}{{ end }}'
    return running('{{ define "again" }}' + "{{ if 1 }}" * blocks + call + "{{ end }}" * blocks
                   + f'{{{{ end }}}}{{{{ template "again" {depth} }}}}')


def tpl_recursion(depth):
    text = '{{ if gt .n 1 }}{{ tpl .text (dict "text" .text "n" (sub .n 1)) }}{{ end }}'
    return evaluating(f'tpl .text (dict "text" .text "n" {depth})', text=text)


def deep_value(name, use):
    def make(depth):
        return running(f"{{{{ $v := 1 }}}}{{{{ range {depth} }}}}{{{{ $v = list $v }}}}"
                       f"{{{{ end }}}}{{{{ {use} }}}}")

    make.__name__ = name
    return make


def calls_of_ten_levels(levels):
    return recursion(levels // 10, blocks=8)


# YAML


def reading(text, directives=""):
    """The text is read as a file is, without a row's limits."""
    return json.dumps(running()) + "\n...\n" + directives + "---\n" + text


def aliased_values(count):
    return reading(f"a: &a [{'0,' * 999}]\nb: [{'*a,' * (count // 1000)}]")


def aliased_mebibytes(count):
    return reading(f"a: &a {'x' * MIB}\nb: [{'*a,' * count}]")


def tenfold_aliases(levels):
    return reading("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n"
                                           for n in range(levels)))


def yaml_depth(depth):
    return reading("a: " + "[" * (depth - 1) + "]" * (depth - 1))


def depth_through_aliases(depth):
    return reading(f"a: &a {'[' * 100}{']' * 100}\nb: {'[' * (depth - 101)}*a{']' * (depth - 101)}")


def tag_directive(size):
    return reading("a: 1", "%TAG !a! tag:".ljust(size, "x") + "\n")


def yaml_function(name, pipeline):
    def make(size):
        return evaluating(pipeline.format(text=f'(repeat {size} "x")'))

    make.__name__ = name
    return make


def dense_list(count):
    return f'(print "[" (repeat {count} "0,") "0]")'


def dense_text(function):
    def make(count):
        return evaluating(f"{function} {dense_list(count)}")

    make.__name__ = "dense_" + function
    return make


def dense_typed_value(count):
    helm = "{valuesObject: {a: {{ " + dense_list(count) + " }} } }"
    return appset("set", list_generator("app"), template={"spec": {"source": {"helm": helm}}})


def dense_template_patch(count):
    patch = "spec: {source: {helm: {valuesObject: {a: {{ " + dense_list(count) + " }} } } } }"
    return appset("set", list_generator("app"), templatePatch=patch)


# Regular expressions, versions and keys


def matching(pattern, text='"a"'):
    return evaluating(f"mustRegexMatch .pattern {text}", pattern=pattern)


def long_pattern(size):
    return matching("[" + "a" * (size - 2) + "]")


def nested_groups(depth):
    return matching("(" * depth + "a" + ")" * depth)


def folded_classes(count):
    return matching("(?i)" + r"[\x{100}-\x{10FFFF}]" * count)


def compiled_classes(count):
    return matching("[ac]" * count)


def one_loop(length):
    return matching("^.*$", f'(repeat {length} "a")')


def nested_loops(length):
    return matching("^(a+)+b", f'(repeat {length} "a")')


def counted_loops(length):
    return matching("^(a+){500}b", f'(repeat {length} "a")')


def constraint(size):
    return evaluating('semverCompare .constraint "1.0.0"', constraint=">0".ljust(size))


def der(tag, content):
    size = len(content)
    return bytes([tag, size] if size < 128 else [tag, 0x82, *size.to_bytes(2, "big")]) + content


def key_bits(bits):
    """An RSA key in form only: finding primes of this size would take minutes."""
    def odd(size):
        return der(2, ((1 << size) - 1).to_bytes(size // 8 + 1, "big"))

    half = bits // 2
    key = der(0x30, der(2, b"\0") + odd(bits) + der(2, b"\1\0\1") + odd(bits - 1)
              + odd(half) + odd(half - 1) * 4)
    label = "RSA PRIVATE KEY-----\n"
    pem = f"-----BEGIN {label}{base64.encodebytes(key).decode()}-----END {label}"
    return evaluating('genCAWithKey "ca" 1 .key', key=pem)


def expensive(name, call, count, slow):
    def make(times):
        return running(f"{{{{ range {times} }}}}{{{{ $_ := {call} }}}}{{{{ end }}}}")

    make.__name__ = name
    return Bound("Expensive calls", make, count - 1, [count], STEPS, mib=128, seconds=60, slow=slow)


@each_size(
    *(Bound("Template steps of one row", make, 19_900_000, [20_000_010, 10**15], STEPS)
      for make in (loop_turns, loop_turns_in_ten_fields)),
    Bound("Template steps of one set", costly_rows, None, [252],
          "too many steps in all (the limit is 5000000000)", seconds=300, slow=True),
    Bound("Memory that the templates", long_string, 127, [128, 10**6], MEMORY, mib=256),
    Bound("Memory that the templates", strings_in_many_fields, 120, [129, 10_000], MEMORY, mib=256),
    Bound("Memory that the templates", doubled_string, 24, [60], MEMORY, mib=256),
    *(Bound("Memory that the templates", escaping(function, character), 1, [60], MEMORY, mib=256)
      for function, character in [("toJson", "<"), ("toPrettyJson", "<"), ("toRawJson", "\1"),
                                  ("quote", "\1"), ("html", '"'), ("js", "<"),
                                  ("urlquery", "<")]),
    Bound("Memory that the templates", escaping("toYaml", "<"), None, [60], MEMORY, mib=256),
    Bound("Template output", output, 32 * MIB - 1024, [32 * MIB + 1024, MIB * MIB],
          "the output is larger than 32 MiB", mib=256),
    *(Bound("Nesting of blocks", make, 200, [201, 100_000], "deeper than 200 levels")
      for make in (blocks, parentheses, recursion, tpl_recursion, deep_value("printed", "$v"),
                   deep_value("compared", "deepEqual $v $v"), deep_value("copied", "deepCopy $v"))),
    Bound("All of these together", calls_of_ten_levels, 990, [1010], "deeper than 1000 levels"),
    *(Bound("What the aliases", make, inside, past,
            "aliases expand to more than 400000 values or 64 MiB", mib=192, status=2)
      for make, inside, past in [(aliased_values, 400_000, [401_000]),
                                 (aliased_mebibytes, 64, [65]), (tenfold_aliases, 5, [30])]),
    Bound("YAML nesting", yaml_depth, 200, [201, 1_000_000], "nested more than 200 deep", status=2),
    Bound("YAML nesting", depth_through_aliases, 200, [201], "nested more than 200 deep", status=2),
    Bound("`%TAG` directives", tag_directive, 1024, [1025, 10 * MIB],
          "%TAG directives have at most 1024 bytes", status=2),
    *(Bound("Input of `fromYaml`", make, 3_700_000, [4 * MIB], MEMORY, mib=256)
      for make in (yaml_function("fromYaml", 'fromYaml (print "a: " {text})'),
                   yaml_function("fromYamlArray", 'fromYamlArray (print "- " {text})'),
                   yaml_function("toYaml", "toYaml {text}"))),
    *(Bound("Values in a text", dense_text(function), 900_000, [1_100_000, 10_000_000], MEMORY,
            mib=256) for function in ("fromYamlArray", "mustFromJson")),
    *(Bound("Values in a text", make, 900_000, [1_100_000, 10_000_000], "so many values", mib=256)
      for make in (dense_typed_value, dense_template_patch)),
    Bound("A regular expression", long_pattern, 16384, [16385, MIB], "at most 16384 bytes"),
    Bound("A regular expression", nested_groups, 100, [101, 8000], "nested more than 100 deep"),
    Bound("A regular expression", folded_classes, 30, [31, 800], "too many wide classes"),
    Bound("A regular expression", compiled_classes, 1000, [4000], "expression is too large"),
    Bound("One regex search", one_loop, 400_000, [800_000, 30_000_000], REGEX_WORK, mib=192),
    Bound("One regex search", nested_loops, 100_000, [30_000_000], REGEX_WORK, mib=192),
    Bound("One regex search", counted_loops, 10, [1000], REGEX_WORK, mib=192),
    Bound("A version constraint", constraint, 4096, [4097], "at most 4096 bytes"),
    Bound("A private key", key_bits, 8192, [8200, 65536], "private key of at most 8192 bits"),
    expensive("rsa4096", 'genPrivateKey "rsa"', 5, slow=True),
    expensive("dsa", 'genPrivateKey "dsa"', 5, slow=True),
    expensive("rsa2048", 'genCA "ca" 1', 20, slow=True),
    expensive("derivePassword", 'derivePassword 1 "long" "a" "b" "c"', 25, slow=True),
    expensive("bcrypt", 'bcrypt "a"', 50, slow=True),
    expensive("ecdsa", 'genPrivateKey "ecdsa"', 500, slow=False),
    expensive("ed25519", 'genPrivateKey "ed25519"', 500, slow=False),
)
def test_bound(commands, bound, size):
    bound.check(commands, size)


@tries("Template steps of one set")
def test_ten_rows_that_run_out_use_up_the_steps_of_their_set(commands):
    endless = running(loop(10**15), rows=1000)
    endless["metadata"]["annotations"] = {"appsetd/on-error": "continue"}
    done = commands.render(endless)
    assert done.stderr.count(STEPS) == 10 and "990 more rows have faults" in done.stderr


@tries("One written YAML document")
@pytest.mark.parametrize("items, status", [(150_000, 0), (190_000, 1)])
def test_indentation_cannot_swell_a_document(commands, items, status):
    values = [0] * items
    for _ in range(185):
        values = {"a": values}
    deep = appset("set", list_generator("app"),
                  template={"spec": {"source": {"helm": {"valuesObject": values}}}})
    done = commands.run("render", commands.write("set.json", deep), mib=256)
    assert done.returncode == status
    assert ("the YAML would be larger than 64 MiB" in done.stderr) == bool(status)
