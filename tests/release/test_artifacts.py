"""Each file of a release, used as its user would. e2e/test_image.py runs the image as a pod."""
import json
import re
import subprocess
import tarfile

import pytest

from harness import dist, git, installs, objects
from harness.providers import keys
from harness.providers.plugin import Plugin

pytestmark = pytest.mark.slow

GLIBC = {"libc.so.6", "libm.so.6", "libresolv.so.2"}
UNPACK = f"""mkdir '/any folder'; tar -xzf /dist/{dist.tarball().name} -C '/any folder'
ln -s '/any folder/{dist.name(dist.NATIVE)}'/bin/* /usr/local/bin"""
INSTALL = f"dpkg --install /dist/{dist.deb().name}"


@pytest.fixture
def root(tmp_path):
    return dist.BareRoot(tmp_path / "root")


def trust_on_debian(root):
    root.output("cat >/usr/local/share/ca-certificates/ours.crt; update-ca-certificates",
                keys.certificate())


def test_the_checksums_cover_every_file():
    checked = subprocess.run(["sha256sum", "--check", "--strict", "SHA256SUMS"], cwd=dist.FOLDER,
                             capture_output=True, text=True, check=True).stdout
    assert sorted(re.findall(r"^(.*): OK$", checked, re.MULTILINE)) == sorted([
        dist.IMAGE.name, f"appsetd-{dist.VERSION}.tgz", "install.yaml",
        *(file(arch).name for arch in dist.ARCHES for file in (dist.tarball, dist.deb))])


@pytest.mark.parametrize("install", [UNPACK, INSTALL], ids=["tarball", "deb"])
def test_renders_from_git_and_a_plugin_over_https_with_the_systems_roots(root, serve, tmp_path,
                                                                         install):
    pem = tmp_path / "server.pem"
    pem.write_text(keys.certificate() + keys.private_key())
    repository = serve(git.HttpServer(tmp_path, pem, pem)).repository({"apps/web/a.yaml": ""})
    plugin = serve(Plugin({"name": "from-plugin"}, certificate=pem))
    documents = json.dumps([
        objects.appset("git", git.generator(repository, directories=["apps/*"]),
                       template={"metadata": {"name": "{{.path.basename}}"}}),
        objects.appset("plugin", {"plugin": {"configMapRef": {"name": "plugin"}}}),
        *plugin.settings()])
    root.output(install)

    untrusted = root.run("appsetd render -o name -", documents)
    assert (untrusted.returncode, untrusted.stdout) == (1, "") and not plugin.requests
    trust_on_debian(root)
    for program in "appsetd", "kubectl-appset":
        assert root.output(f"{program} render -o name -", documents).split() == [
            "argocd/from-plugin", "argocd/web"]


def test_the_tarball_finds_the_roots_where_fedora_keeps_them(root, serve, tmp_path):
    (tmp_path / "server.pem").write_text(keys.certificate() + keys.private_key())
    plugin = serve(Plugin({"name": "a"}, certificate=tmp_path / "server.pem"))
    root.output(f"{UNPACK}; rm -r /etc/ssl /usr/lib/ssl; mkdir -p /etc/pki/tls/certs\n"
                "cat >/etc/pki/tls/certs/ca-bundle.crt", keys.certificate())
    documents = [objects.appset("s", {"plugin": {"configMapRef": {"name": "plugin"}}}),
                 *plugin.settings()]
    assert root.output("appsetd render -o name -", json.dumps(documents)) == "argocd/a\n"


def test_the_tarball_takes_only_glibc_from_the_system(root):
    """git has brought libraries of its own, so running would not show one that is missing."""
    loaded = root.output(f"{UNPACK}; ldd \"$(realpath /usr/local/bin/appsetd)\"")
    sources = dict(re.findall(r"^\s*(\S+) => (.*)$", loaded, re.MULTILINE))
    assert "libcurl.so.4" in sources
    assert {name for name, path in sources.items() if not path.startswith("/any folder")} <= GLIBC


def test_the_tarball_compares_a_checkout_with_jq_rules(root):
    """jq runs in a second appsetd, which starts with no environment."""
    def web(revision, *rows):
        rules = [{"jqPathExpressions": [".spec.source.targetRevision"]}]
        return json.dumps(objects.appset(
            "web", objects.list_generator(*rows), ignoreApplicationDifferences=rules,
            template={"spec": {"source": {"targetRevision": revision}}}))

    root.output(f"{UNPACK}; git init -q /repo; cd /repo; cat >set.json; git add .\n"
                "git -c user.name=t -c user.email=t@example.com commit -qm first", web("v1", "a"))
    done = root.run("cd /repo; cat >set.json; appsetd diff --base-ref HEAD .", web("v2", "a", "b"))
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.endswith("1 to create, 0 to change, 0 to delete, 1 unchanged\n")


def test_the_deb_has_a_manual_and_completions_and_removes_cleanly(root):
    files = root.output(f"{INSTALL} >&2; dpkg --listfiles appsetd").split()
    assert {"/usr/share/man/man1/appsetd.1.gz", "/usr/share/bash-completion/completions/appsetd",
            "/usr/share/zsh/vendor-completions/_appsetd"} <= set(files)
    assert root.output("dpkg --purge appsetd >&2; find /usr -name '*appset*'") == ""


@pytest.mark.parametrize("arch", dist.ARCHES)
def test_the_tarball_is_small_and_has_a_notice_for_each_library(arch):
    assert dist.tarball(arch).stat().st_size < 20e6
    with tarfile.open(dist.tarball(arch)) as tar:
        names = [name.removeprefix(dist.name(arch)) for name in tar.getnames()]
        index = tar.extractfile(f"{dist.name(arch)}/share/doc/appsetd/notices/README").read()
    libraries = [name.split("/")[-1] for name in names if name.startswith("/lib/appsetd/")]
    owners = subprocess.run(
        ["dpkg-query", "--admindir", dist.WORK / arch / "sysroot/var/lib/dpkg", "--search",
         *(f"*/{library}" for library in libraries)], capture_output=True, text=True, check=True)

    assert len(libraries) > 10
    for package in {*re.findall(r"^[^:]+", owners.stdout, re.MULTILINE), "python3-text-unidecode"}:
        assert f"/share/doc/appsetd/notices/{package}" in names
        assert re.search(f"^{re.escape(package)}: \\S+=\\S+$", index.decode(), re.MULTILINE)
    assert "/share/doc/appsetd/notices/common-licenses/LGPL-2.1" in names


def test_the_tarball_has_the_pages_that_its_readme_links_to():
    arch = dist.ARCHES[0]
    folder = f"{dist.name(arch)}/share/doc/appsetd"
    with tarfile.open(dist.tarball(arch)) as tar:
        readme = tar.extractfile(f"{folder}/README.md").read().decode()
        links = {f"{folder}/{path}" for path in re.findall(r"\]\(([\w./-]+)[#)]", readme)}
        assert len(links) > 10 and links <= set(tar.getnames())


def test_the_image_has_every_architecture():
    index = subprocess.run(["skopeo", "inspect", "--raw", f"oci-archive:{dist.IMAGE}"],
                           capture_output=True, check=True).stdout
    assert sorted(image["platform"]["architecture"]
                  for image in json.loads(index)["manifests"]) == dist.ARCHES


def test_the_chart_and_install_yaml_name_one_image_and_a_server_takes_them(cluster, ns):
    charted = installs.run("helm", "template", "appsetd", "-n", ns.name,
                           dist.FOLDER / f"appsetd-{dist.VERSION}.tgz")
    images = set()
    for text in charted, (dist.FOLDER / "install.yaml").read_text():
        images.add(installs.pod_of(objects.parse(text))["containers"][0]["image"])
        installs.run("kubectl", "--kubeconfig", cluster.kubeconfig, "-n", ns.name, "apply",
                     "--dry-run=server", "-f", "-", stdin=text)
    [image] = images
    assert image.endswith(f":{dist.VERSION}")
