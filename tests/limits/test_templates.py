"""The section "Templates and patches"."""
import json

from harness.objects import appset, config_map, list_generator
from limits.caps import MIB
from limits.table import DROP_ALL, Bound, each_size

LARGE_ROW = list_generator({"name": "app", "large": "x" * (MIB - 100)})
VALUES = "/spec/source/helm/valuesObject"


def source(**fields):
    return {"spec": {"source": fields}}


def one_row(**fields):
    return appset("set", list_generator("app"), **fields)


def legacy(generator=LARGE_ROW, template=None, **fields):
    """Go templates have a lower limit of their own."""
    return appset("set", generator, goTemplate=False,
                  template={"metadata": {"name": "app"}, **(template or {})}, **fields)


def one_field(mib):
    return legacy(template=source(path="{{large}}" * mib))


def many_fields(mib):
    return legacy(template=source(helm={"valueFiles": ["{{large}}"] * mib}))


def patch_text(mib):
    return legacy(patches=[{"merge": source(helm={"valueFiles": ["{{large}}"] * mib})}])


def matrix_child(mib):
    child = list_generator({f"key{n}": "{{large}}" for n in range(mib)})
    return legacy({"matrix": {"generators": [LARGE_ROW, child]}} | DROP_ALL)


def compiled_copies(count):
    """The template takes about a mebibyte, and gives little."""
    template = source(path="{{ if 0 }}" + "x" * (MIB - 4000) + "{{ end }}app")
    return appset("set", *(list_generator(f"app-{n}") for n in range(count)), template=template)


def with_variables(template):
    return [one_row(template=template, annotations={"appsetd/variables-from": "configmap/texts"}),
            config_map("texts", {"LARGE": "x" * (MIB - 1000)}, {"appsetd/variables": "true"})]


def variables_in_one_field(mib):
    return with_variables(source(path="${LARGE}" * mib))


def variables_in_many_fields(mib):
    return with_variables(source(helm={"valueFiles": ["${LARGE}"] * mib}))


def nested_defaults(depth):
    return with_variables(source(path="${UNSET:-" * depth + "x" + "}" * depth))


def nest(depth):
    return {"a": nest(depth - 1)} if depth else "end"


def patched(values, *ops):
    return one_row(template=source(helm={"valuesObject": values}), patches=[{"ops": list(ops)}])


def deep_pointer(depth):
    return patched(nest(1), {"op": "remove", "path": VALUES + "/a" * (depth - 4)})


def deep_result(depth):
    return patched(nest(100),
                   {"op": "add", "path": VALUES + "/a" * 100, "value": nest(depth - 104)})


def copies(count):
    return patched({"a": "x" * (MIB - 100)},
                   *[{"op": "copy", "from": VALUES + "/a", "path": VALUES + "/b"}] * count)


def moves(count):
    return patched({"0": "x" * (MIB - 100)}, *(
        {"op": "move", "from": f"{VALUES}/{n}", "path": f"{VALUES}/{n + 1}"} for n in range(count)))


def doublings(count):
    return patched({"a": "x" * 100}, *(
        {"op": "copy", "from": VALUES, "path": f"{VALUES}/{n}"} for n in range(count)))


def carried(*names):
    parameters = [{"name": name, "value": "1"} for name in names]
    return one_row(template=source(helm={"parameters": parameters}),
                   annotations={"appsetd/helm-parameters-as-values": "true"})


def helm_index(index):
    return carried(f"list[{index}]")


def helm_steps(count):
    return carried(".".join("a" * count))


def helm_gaps(count):
    return carried(*(f"list{n}[1000]" for n in range(count // 1000)))


def aliased_mebibytes(count):
    """A short YAML list that is nearly `count` MiB as JSON."""
    return f"[&a {'x' * (MIB // 16 - 10)}{', *a' * (16 * count - 1)}]"


def typed_value(mib):
    return one_row(template=source(helm={"valueFiles": aliased_mebibytes(mib)}))


def string_merges(mib):
    text = json.dumps(source(helm={"valueFiles": "LIST"})).replace('"LIST"', aliased_mebibytes(1))
    return one_row(patches=[{"merge": text}] * mib)


@each_size(
    *(Bound("Rendered text", make, 64, [65, 20_000], "the output is over 64 MiB", mib=256)
      for make in (one_field, many_fields, patch_text, matrix_child)),
    Bound("Memory of a set's template", compiled_copies, 250, [260, 5000],
          "templates and patches take more than 256 MiB", mib=384),
    *(Bound("Text after variables", make, 63, [65, 20_000],
            "with its variables the text is over 64 MiB", mib=256)
      for make in (variables_in_one_field, variables_in_many_fields)),
    Bound("Nesting of `${A", nested_defaults, 200, [201, 100_000], "defaults nest deeper than 200"),
    Bound("Nesting of `${A", deep_pointer, None, [201, 100_000], "it nests deeper than 200"),
    Bound("Nesting of `${A", deep_result, 200, [201], "the result nests deeper than 200"),
    Bound("JSON that `copy`", copies, 16, [17, 10_000], "patches copy and move over 16 MiB"),
    Bound("JSON that `copy`", moves, 16, [17], "patches copy and move over 16 MiB"),
    Bound("JSON that `copy`", doublings, None, [60], "patches copy and move over 16 MiB", mib=256),
    Bound("Helm parameter", helm_index, 1000, [1001, 2**31], "its index is over 1000", status=0),
    Bound("Helm parameter", helm_steps, 30, [31, 100_000], "more than 30 steps", status=0),
    Bound("Helm parameter", helm_gaps, 100_000, [101_000, 10_000_000], "more than 100000 gaps",
          status=0),
    Bound("JSON from strings", typed_value, 8, [9, 64], "read as YAML give over 8 MiB", mib=256),
    Bound("JSON from strings", string_merges, 8, [9, 200], "read as YAML give over 8 MiB", mib=128),
)
def test_bound(commands, bound, size):
    bound.check(commands, size)
