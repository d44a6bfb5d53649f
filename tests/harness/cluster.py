"""A real etcd, kube-apiserver and garbage collector on loopback.

All of a cluster's state is in its folder, so several processes can use one cluster.
"""
import contextlib
import fcntl
import json
import os
import secrets
import shutil
import signal
import subprocess
from pathlib import Path

from harness import objects, paths, wait
from harness.api import Api, ApiError
from harness.ports import free_port

TEST_CRDS = sorted((Path(__file__).parent / "crds").glob("*.yaml"))
OUR_CRD = paths.MANIFESTS / "crds" / "full" / "applicationset.yaml"
STOCK_FOLDER = paths.SHARED / "argocd-crds"
STOCK_CRD = STOCK_FOLDER / "applicationset-crd.yaml"
STOCK_OTHERS = [STOCK_FOLDER / "application-crd.yaml", STOCK_FOLDER / "appproject-crd.yaml"]

CRD_CHOICES = {
    "ours": [*TEST_CRDS, OUR_CRD],
    "stock": [*STOCK_OTHERS, STOCK_CRD],
    "ours-on-stock": [*STOCK_OTHERS, OUR_CRD],
}

WRITE_VERBS = ["create", "update", "patch", "delete", "deletecollection"]
MACHINE_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
# The servers collect garbage seldom, until one of them takes half of the machine.
GO_SETTINGS = {"GOGC": "200", "GOMEMLIMIT": str(MACHINE_BYTES // 2)}
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {"level": "None", "resources": [{"group": "authorization.k8s.io"}]},
        {"level": "Request", "userGroups": ["system:serviceaccounts"], "verbs": WRITE_VERBS},
        {"level": "Metadata", "userGroups": ["system:serviceaccounts"]},
    ],
}


class Cluster:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.audit_log = self.folder / "audit.log"
        self.kubeconfig = self.folder / "kubeconfig"
        self.api = None  # The administrator's client, once started.
        self._settings = {}
        self._children = {}

    def start(self, crds=CRD_CHOICES["ours"], flags=(), garbage_collector=False):
        """Attaches to the folder's cluster if it has one. `flags` go to kube-apiserver."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with open(self.folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (self.folder / "settings.json").exists():
                self._use(json.loads((self.folder / "settings.json").read_text()))
                return self
            self._use({"port": free_port(), "etcd": f"http://127.0.0.1:{free_port()}",
                       "token": secrets.token_hex(16), "flags": list(flags)})
            try:
                self._write_configuration()
                self._start_etcd()
                self.start_apiserver()
                self.install_crds(*crds)
                if garbage_collector:
                    self.start_garbage_collector()
            except BaseException:
                self.stop()
                raise
            (self.folder / "settings.json").write_text(json.dumps(self._settings))
        return self

    def stop(self):
        for pid_file in self.folder.glob("*.pid"):
            self._kill(pid_file.stem)
        (self.folder / "settings.json").unlink(missing_ok=True)

    def start_apiserver(self):
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers={self._settings['etcd']}",
            f"--secure-port={self._settings['port']}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/16",
            "--cert-dir=.",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--audit-policy-file=audit-policy.json",
            f"--audit-log-path={self.audit_log.name}",
            "--audit-log-maxsize=100000",
            *self._settings["flags"])
        wait.until(self._is_ready, "kube-apiserver", timeout=3 * wait.TIMEOUT)

    def kill_apiserver(self):
        self._kill("kube-apiserver")

    def restart_apiserver(self):
        self.kill_apiserver()
        self.start_apiserver()

    def back_up_etcd(self):
        with self.frozen("etcd"):
            shutil.copytree(self.folder / "etcd", self.folder / "etcd-backup")

    def restore_etcd(self):
        """As Kubernetes' docs say: with the API server stopped. The revision goes back too."""
        self.kill_apiserver()
        self._kill("etcd")
        shutil.rmtree(self.folder / "etcd")
        (self.folder / "etcd-backup").rename(self.folder / "etcd")
        self._start_etcd()
        self.start_apiserver()

    @contextlib.contextmanager
    def frozen(self, name="kube-apiserver"):
        """Within this, the server keeps its connections open and says nothing."""
        os.kill(self.pid(name), signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self.pid(name), signal.SIGCONT)

    def start_garbage_collector(self):
        """Call it after install_crds(): a running collector takes half a minute to see a kind."""
        self._spawn("kube-controller-manager", f"--kubeconfig={self.kubeconfig.name}",
                    "--controllers=garbage-collector-controller", "--leader-elect=false",
                    "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400")

    def install_crds(self, *files):
        """Creates or replaces them. A replaced schema takes effect a moment later."""
        crds = [self.api.apply(crd) for file in files for crd in objects.load(file)]
        for crd in crds:
            wait.until(lambda: self._is_established(crd), crd["metadata"]["name"])

    def kubectl(self, *arguments, stdin=None, check=True):
        """Runs kubectl as the administrator, and returns the finished process."""
        done = subprocess.run(
            [paths.program("kubectl"), f"--kubeconfig={self.kubeconfig}",
             f"--cache-dir={self.folder / 'kubectl'}", *map(str, arguments)],
            input=stdin, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def pid(self, name):
        return int((self.folder / f"{name}.pid").read_text())

    def _use(self, settings):
        self._settings = settings
        self.api = Api(f"https://127.0.0.1:{settings['port']}", self.folder / "apiserver.crt",
                       settings["token"])

    def _write_configuration(self):
        (self.folder / "tokens.csv").write_text(f"{self.api.token},admin,admin,system:masters\n")
        (self.folder / "audit-policy.json").write_text(json.dumps(AUDIT_POLICY))
        self.api.write_kubeconfig(self.kubeconfig)
        subprocess.run(["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout",
                        "-out", self.folder / "accounts.key"], check=True)

    def _start_etcd(self):
        clients, peers = self._settings["etcd"], f"http://127.0.0.1:{free_port()}"
        self._spawn("etcd", "--data-dir=etcd", "--unsafe-no-fsync",
                    f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}",
                    f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}",
                    f"--initial-cluster=default={peers}",
                    "--experimental-watch-progress-notify-interval=5s")

    def _spawn(self, name, *arguments):
        with open(self.folder / f"{name}.log", "ab") as log:
            self._children[name] = subprocess.Popen(
                [paths.program(name), *arguments], cwd=self.folder, env=GO_SETTINGS,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        (self.folder / f"{name}.pid").write_text(str(self._children[name].pid))

    def _kill(self, name):
        # With a watch open, kube-apiserver would outlive SIGTERM by a minute.
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid(name), signal.SIGKILL)
        (self.folder / f"{name}.pid").unlink()
        if name in self._children:
            self._children.pop(name).wait()

    def _is_ready(self):
        for name, child in self._children.items():
            if child.poll() is not None:
                log = (self.folder / f"{name}.log").read_text()
                raise RuntimeError(f"{name} exited with {child.returncode}:\n{log[-2000:]}")
        return self._answers("/readyz")

    def _is_established(self, crd):
        status = self.api.get(crd["kind"], crd["metadata"]["name"])["status"]
        spec, version = crd["spec"], crd["spec"]["versions"][0]["name"]
        return (any(c["type"] == "Established" and c["status"] == "True"
                    for c in status.get("conditions") or [])
                and self._answers(f"/apis/{spec['group']}/{version}/{spec['names']['plural']}"))

    def _answers(self, path):
        try:
            self.api.request("GET", path, limit=1)
        except (OSError, ApiError):
            return False
        return True
