"""The signatures that an AppProject demands, checked by real gpg."""
import pytest

from harness import git, objects
from harness.git import generator

FILES = {"a/f": ""}


@pytest.fixture(scope="module")
def signers():
    with git.Signer() as trusted, git.Signer() as stranger:
        yield trusted, stranger


@pytest.fixture
def trusted(signers, render):
    for signer in signers:
        render.mount(f"gpg/source/{signer.id}", signer.public_key)
    return signers[0]


def policy(mode, *keys, repos=("*",)):
    return {"repos": [{"url": url} for url in repos], "gpg": {"mode": mode, "keys": keys}}


def project(*policies, **spec):
    return objects.project("default", sourceIntegrity={"git": {"policies": policies}}, **spec)


def at(repository, *commits):
    return [generator(repository, ["*"], revision=commit) for commit in commits]


def test_head_checks_the_commit_that_is_read(render, server, signers, trusted):
    repo = server.repository(FILES)
    unsigned, foreign, good = (repo.signed_commit(FILES, s) for s in (None, signers[1], trusted))
    text = repo.git("cat-file", "commit", good).replace("A change", "Another change") + "\n"
    forged = repo.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=text.encode())
    repo.git("tag", "-m", "A release", "v1", good)
    # What is in the cache from a time with no policy is checked like anything else.
    assert render.each_paths(at(repo, unsigned)) == [["a"]]
    render.env["ARGOCD_GPG_ENABLED"] = "false"  # The repo-server's switch has no effect here.

    found = render.each_paths(at(repo, unsigned, foreign, forged, "main", "v1"),
                              project(policy("head", trusted.id)))
    assert f'"default" demands signed commits: commit {unsigned} is not signed' in found[0]
    assert f"a key that the project does not list: {signers[1].id}" in found[1]
    assert "bad signature" in found[2]
    assert found[3:] == [["a"], ["a"]]


def test_strict_checks_all_history_back_to_a_seal(render, server, signers, trusted):
    repo = server.repository({})
    first = repo.signed_commit(FILES, trusted)
    unsigned = repo.signed_commit(FILES, None, "Argocd-gpg-seal: by nobody")
    repo.signed_commit(FILES, trusted)
    after = repo.signed_commit(FILES, trusted)
    repo.signed_commit(FILES, signers[1], "Argocd-gpg-seal: by a stranger")
    falsely_sealed = repo.signed_commit(FILES, trusted)
    seal = repo.signed_commit(FILES, trusted, "Reviewed\n\nargocd-gpg-seal: all is well")
    repo.signed_commit(FILES, trusted)

    found = render.each_paths(at(repo, after, falsely_sealed, first, seal, "main"),
                              project(policy("strict", trusted.fingerprint.lower())))
    assert f"commit {unsigned} is not signed" in found[0]
    assert "does not list" in found[1]
    assert found[2:] == [["a"]] * 3


def test_strict_is_not_satisfied_by_a_history_that_the_server_cuts_short(render, server, trusted):
    repo = server.repository(FILES)
    (repo.path / "shallow").write_text(repo.signed_commit(FILES, trusted) + "\n")

    assert "demands signed commits" in render.paths(
        generator(repo, ["*"]), project(policy("strict", trusted.id)))


def test_where_keys_come_from(render, server, signers):
    signer, other = signers
    repo = server.repository({})
    repo.signed_commit(FILES, signer)
    legacy = objects.project("default", signatureKeys=[{"keyID": signer.id}])
    keyring = objects.config_map("argocd-gpg-keys-cm", {signer.id: signer.public_key})

    assert "holds no public key" in render.paths(generator(repo, ["*"]), legacy)
    assert render.paths(generator(repo, ["*"]), legacy, keyring) == ["a"]
    render.mount(f"gpg/source/{other.id}", other.public_key)
    assert "a key that argocd-gpg-keys-cm lacks" in render.paths(generator(repo, ["*"]), legacy)


def test_which_policy_applies(render, server, trusted):
    names = ["signed", "excepted", "free", "twice", "odd", "uncovered"]
    generators = [generator(server.repository(FILES, f"{name}.git"), ["*"]) for name in names]
    policies = project(
        policy("head", trusted.id, repos=["*/{signed,excepted,twice}.git", "!*/exc*"]),
        policy("none", repos=["*/free.git", "*/tw?ce.git"]),
        policy("all", repos=["*/odd.git"]), signatureKeys=[{"keyID": trusted.id}])

    signed, excepted, free, twice, odd, uncovered = render.each_paths(generators, policies)
    assert "is not signed" in signed and "more than one policy" in twice and '"all"' in odd
    assert excepted == free == uncovered == ["a"]
    templated = {"spec": {"project": "{{ .p }}"}}
    assert render.paths(generators[0], policies, template=templated) == ["a"]
    assert "policies[0]: repos[0].url" in render.paths(
        generators[0], project(policy("head", repos=["[*"])))
    assert "--repo reads no commit" in render.paths(
        generators[0], policies, flags=[f"--repo={server.url}/signed.git=."])
