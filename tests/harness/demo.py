"""./dev demo: appsetd on a real API server, from first Application to last."""
import argparse
import contextlib
import signal
import sys
import tempfile

from harness import objects, paths, wait
from harness.cluster import Cluster
from harness.controller import Controller
from harness.namespace import Namespace

SET = """\
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - clusters: {selector: {matchLabels: {runs: shop}}}
          - list: {elements: [{app: web}, {app: cart}]}
  template:
    metadata:
      name: '{{ .name }}-{{ .app }}'
    spec:
      project: default
      source:
        repoURL: https://git.example.com/shop.git
        path: '{{ .app }}'
        targetRevision: '{{ .metadata.labels.release }}'
      destination: {server: '{{ .server }}', namespace: shop}
      syncPolicy:
        '{{ if ne .name "prod" }}automated{{ end }}': {prune: true}
"""

COLUMNS = ("NAME:.metadata.name,SERVER:.spec.destination.server,"
           "REVISION:.spec.source.targetRevision,AUTO-PRUNE:.spec.syncPolicy.automated.prune")


def step(text):
    print(f"\n==> {text}", flush=True)


def kubectl(ns, *arguments):
    print(ns.cluster.kubectl("--namespace", ns.name, *arguments).stdout, end="", flush=True)


def show_when(ns, releases):
    """Waits for each cluster's Applications to be at its release, and prints them."""
    wanted = {f"{cluster}-{app}": release
              for cluster, release in releases.items() for app in ("web", "cart")}
    wait.until_equal(lambda: {name: app["spec"]["source"]["targetRevision"]
                              for name, app in ns.apps().items()}, wanted)
    ns.finish_deletions()
    kubectl(ns, "get", "applications", "-o", f"custom-columns={COLUMNS}")


def add_cluster(ns, name, release):
    ns.create(objects.cluster_secret(name, labels={"runs": "shop", "release": release}))


def tell_story(ns):
    step("Registering the clusters staging and prod, and applying this set")
    print(SET)
    add_cluster(ns, "staging", "v2")
    add_cluster(ns, "prod", "v1")
    ns.create(objects.parse(SET)[0])
    show_when(ns, {"staging": "v2", "prod": "v1"})

    step("A cluster is added: its Applications appear")
    add_cluster(ns, "edge", "v1")
    show_when(ns, {"staging": "v2", "prod": "v1", "edge": "v1"})

    step("prod is labelled release=v2: its Applications change")
    kubectl(ns, "label", "--overwrite", "secret", "cluster-prod", "release=v2")
    show_when(ns, {"staging": "v2", "prod": "v2", "edge": "v1"})

    step("edge is removed: its Applications go")
    kubectl(ns, "delete", "secret", "cluster-edge")
    show_when(ns, {"staging": "v2", "prod": "v2"})

    step("The set's status")
    wait.until_equal(lambda: ns.status("shop").get("resourcesCount"), 4)
    kubectl(ns, "get", "applicationsets")


def keep(ns, controller):
    step("Still running; Ctrl-C cleans up. In another terminal:")
    print(f"export KUBECONFIG={ns.write_kubeconfig(ns.cluster.folder / 'demo.kubeconfig')}")
    print(f"{paths.program('kubectl')} get applicationsets,applications")
    print(f"tail -f {controller.folder / 'log'}")
    print(f"curl http://127.0.0.1:{controller.ports['metrics']}/metrics", flush=True)
    signal.pause()


def main():
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("--keep", action="store_true", help="leave it running until Ctrl-C")
    arguments = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0 if arguments.keep else 1))

    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="appsetd-demo-"))
        step("Starting etcd and kube-apiserver on loopback, and installing the CRDs")
        cluster = Cluster(folder).start(garbage_collector=True)
        stack.callback(cluster.stop)
        ns = Namespace(cluster, "argocd").install_argocd()

        step("Starting appsetd")
        controller = Controller(ns, folder, ["--logformat=text"])
        stack.callback(controller.kill)
        controller.wait_until_ready()

        tell_story(ns)
        if arguments.keep:
            keep(ns, controller)
        step("Cleaning up")


if __name__ == "__main__":
    main()
