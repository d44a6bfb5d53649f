"""Runs `appsetd diff -o json`."""
import json
from dataclasses import dataclass

from harness.command import appsetd


@dataclass
class Diff:
    code: int
    stderr: str
    summary: dict
    sets: dict  # By name, without the namespace.

    @property
    def effects(self):
        return [effect for found in self.sets.values() for effect in found["applications"]]

    def names(self, action, state="planned"):
        return [e["name"] for e in self.effects if (e["action"], e["state"]) == (action, state)]

    def effect(self, name):
        [effect] = [e for e in self.effects if e["name"] == name]
        return effect


def diff(*arguments, **options):
    done = appsetd("diff", "-o", "json", *arguments, **options)
    assert done.stdout, done.stderr
    output = json.loads(done.stdout)
    sets = {found["applicationSet"].split("/")[1]: found for found in output["sets"]}
    return Diff(done.returncode, done.stderr, output["summary"], sets)
