"""Both controllers, given the same seeded random sets and then a new edition of each.

APPSETD_RANDOM_SETS  the seeds, as FIRST-END (default 0-30)
"""
import os
from collections import Counter

import pytest

from harness import git, outcomes, random_sets
from harness.cluster import STOCK_FOLDER
from harness.namespace import Namespace
from harness.repo_server import RepoServer

SEEDS = range(*map(int, os.environ.get("APPSETD_RANDOM_SETS", "0-30").split("-")))


def without_precedence(found, sets):
    """Where one generator's row does not render and a later generator fails, the reference reports
    the first of these, and appsetd the second."""
    for appset in sets:
        conditions = found[appset["metadata"]["name"]]["conditions"]
        if len(appset["spec"]["generators"]) > 1 and conditions.get(
                "ParametersGenerated", "").startswith("False"):
            conditions["ErrorOccurred"] = "True"
    return found


@pytest.mark.skipif(not STOCK_FOLDER.is_dir(), reason=f"{STOCK_FOLDER} is absent")
def test_random_sets_give_the_outcomes_of_the_reference(
        cluster, serve, start_controller, start_reference, tmp_path):
    repo_server = serve(RepoServer(tmp_path))
    repository = serve(git.HttpServer(tmp_path / "served")).repository(random_sets.FILES)
    theirs, ours = (Namespace(cluster).install_argocd() for _ in range(2))
    for ns in theirs, ours:
        outcomes.apply_all(ns, random_sets.SURROUNDINGS)

    def run(start, ns, sets, *flags):
        assert len(outcomes.apply_all(ns, sets)) == len(sets)
        controller = start(*flags, namespace=ns, env=outcomes.UNTHROTTLED)
        outcomes.wait_for_rest(controller, len(sets))
        return controller

    for edition in range(2):
        sets = random_sets.sets(SEEDS, repository.url, edition)
        run(start_reference, theirs, sets, *repo_server.flags).stop()
        wanted = outcomes.read(theirs)
        applications = sum(len(outcome["applications"]) for outcome in wanted.values())
        print(f"edition {edition}: {len(sets)} sets, {applications} Applications,",
              Counter(outcome["conditions"].get("ErrorOccurred") for outcome in wanted.values()))
        assert applications > len(sets) / 2

        controller = run(start_controller, ours, sets)
        outcomes.wait_for(ours, without_precedence(wanted, sets),
                          lambda found, sets=sets: without_precedence(found, sets))
        controller.stop()
        for ns in theirs, ours:
            ns.finish_deletions()
