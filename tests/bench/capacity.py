"""Has appsetd fill one API server with Applications, and notes what each size costs whom."""
import sys
import time

from bench import report, workload
from bench.contestants import Running, memory_mib
from bench.fleet import Fleet
from harness.cluster import MACHINE_BYTES

CLUSTERS = 200
PER_SET = CLUSTERS * len(workload.SERVICES)
MOST_MIB = MACHINE_BYTES * 0.7 / 2**20  # For the API server and etcd together.
COLUMNS = {"size": "Applications", "rate": "Created a second", "cpu": "Start CPU, s",
           "memory": "Start MiB", "writing_memory": "MiB while creating",
           "apiserver_memory": "kube-apiserver, MiB", "etcd_memory": "etcd, MiB",
           "etcd_database": "etcd's database, MiB"}


def server_figures(server):
    return {"apiserver_memory": memory_mib(server.pid("kube-apiserver"), "VmHWM"),
            "etcd_memory": memory_mib(server.pid("etcd"), "VmHWM"),
            "etcd_database": (server.folder / "etcd/member/snap/db").stat().st_size / 2**20}


def _grow(fleet, sets):
    """Starts appsetd on the fleet so far, and gives it sets until there are that many."""
    with Running("appsetd", fleet) as running:
        running.rest(fleet.is_up_to_date)
        numbers, sent = range(len(fleet.list("ApplicationSet")), sets), time.time()
        for number in numbers:
            fleet.create(workload.matrix_set(f"fleet{number}", f"-{number}"))
        last = running.wait_for_writes(len(numbers) * PER_SET)[-1]
        running.rest(fleet.is_up_to_date)
        return {"rate": len(numbers) * PER_SET / (last.answered - sent),
                "writing_memory": running.memory_mib("VmHWM")}


def _start(fleet):
    with Running("appsetd", fleet) as running:
        running.controller.wait_until_ready()
        cpu = running.rest()
        assert not running.writes("applications")
        return {"cpu": cpu, "memory": running.memory_mib("VmHWM")}


def run(server, sizes):
    """Each size is rounded up to whole sets. Ends early if the servers take too much memory."""
    fleet, results = Fleet(server, "matrix", CLUSTERS), []
    for sets in sorted({-(-size // PER_SET) for size in sizes}):
        figures = {"size": sets * PER_SET, **_grow(fleet, sets), **_start(fleet),
                   **server_figures(server)}
        print(time.strftime("%X"), figures, file=sys.stderr, flush=True)
        results.append(figures)
        if figures["apiserver_memory"] + figures["etcd_memory"] > MOST_MIB:
            break
    return results


def table(results):
    return report.markdown(COLUMNS.values(), ([report.number(figures[key]) for key in COLUMNS]
                                              for figures in results))
