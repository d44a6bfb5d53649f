"""Runs appsetd with the kernel holding it to caps. Each process that it starts inherits them.

Past the memory cap an allocation fails and appsetd aborts; past the CPU cap it is killed.
"""
import json
import os
import resource
import subprocess

from harness import paths

MIB = 1 << 20
MEMORY_MIB = 64  # Of heap and thread stacks, unless a trial states another.
CONTROLLER_MEMORY_MIB = 128
CPU_SECONDS = 20
WALL_SECONDS = 300  # For a process that hangs without working.


def hold(pid, mib):
    """Caps a process that is running."""
    resource.prlimit(pid, resource.RLIMIT_DATA, (mib * MIB, mib * MIB))
    resource.prlimit(pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


class Commands:
    """Runs commands in a folder that is also their home, with none of the caller's settings."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        """`content` is a text, an object or a list of objects."""
        if isinstance(content, list):
            content = {"kind": "List", "items": content}
        text = content if isinstance(content, str) else json.dumps(content)
        (self.folder / name).write_text(text)
        return name

    def run(self, *arguments, mib=MEMORY_MIB, seconds=CPU_SECONDS, env=None):
        command = ["prlimit", f"--data={mib * MIB}", f"--cpu={seconds}", "--core=0",
                   paths.appsetd(), *map(str, arguments)]
        env = {"PATH": os.environ["PATH"], "HOME": self.folder, "TMPDIR": self.folder,
               "GIT_CONFIG_NOSYSTEM": "1", **(env or {})}
        done = subprocess.run(command, cwd=self.folder, env=env, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=WALL_SECONDS + 3 * seconds)
        assert done.returncode >= 0, (f"ended by signal {-done.returncode} under caps of {mib} MiB "
                                      f"and {seconds} s: {done.stderr[-2000:]}")
        return done

    def render(self, content, *flags, **options):
        return self.run("render", "-o", "name", *flags, self.write("input.yaml", content),
                        **options)

    def diff(self, before, after, *flags, **options):
        return self.run("diff", *flags, "--base", self.write("before.yaml", before),
                        self.write("after.yaml", after), **options)
