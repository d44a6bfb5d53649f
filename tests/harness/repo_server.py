"""Argo CD's repo-server and its Redis on loopback, which the reference needs to read git."""
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import wait
from harness.ports import free_port


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class RepoServer:
    """Skips the test without redis-server, or an argocd-repo-server beside $APPSETD_REFERENCE."""

    def __init__(self, folder):
        program = Path(os.environ["APPSETD_REFERENCE"]).with_name("argocd-repo-server")
        if not program.exists() or not shutil.which("redis-server"):
            pytest.skip(f"needs {program} and redis-server")
        self._folder = folder
        self._processes = []
        redis, port = free_port(), free_port()
        self._spawn(redis, "redis-server", "--bind", "127.0.0.1", "--port", str(redis))
        self._spawn(port, program, "--address=127.0.0.1", f"--port={port}",
                    "--metrics-address=127.0.0.1", f"--metrics-port={free_port()}",
                    f"--redis=127.0.0.1:{redis}", "--disable-tls", "--client-ca-path=")
        # For the reference.
        self.flags = [f"--argocd-repo-server=127.0.0.1:{port}", "--repo-server-plaintext"]

    def _spawn(self, port, *command):
        env = {"PATH": os.environ["PATH"], "HOME": self._folder, "TMPDIR": self._folder,
               "ARGOCD_GPG_ENABLED": "false", "ARGOCD_ASK_PASS_SOCK": "ask-pass.sock"}
        with open(self._folder / "repo-server.log", "ab") as log:
            self._processes.append(subprocess.Popen(command, cwd=self._folder, env=env,
                                                    stdin=subprocess.DEVNULL, stdout=log,
                                                    stderr=log))
        wait.until(lambda: listens(port), command[0])

    def stop(self):
        for process in self._processes:
            process.kill()
            process.wait()
