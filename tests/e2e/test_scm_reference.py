"""appsetd and Argo CD's controller, given the same sets and providers, write the same things."""
import pytest

from harness import objects
from harness.namespace import Namespace
from harness.providers import samples
from harness.providers.aws import CodeCommit
from harness.providers.github import GitHub
from harness.providers.plugin import Plugin
from harness.providers.samples import pull_request, scm_provider

REPO_KEYS = ("organization repository repository_id url branch branchNormalized sha short_sha "
             "short_sha_7 labels values.v").split()
PULL_KEYS = ("number title author branch branch_slug target_branch target_branch_slug head_sha "
             "head_short_sha head_short_sha_7 labels values.v").split()
PLUGIN_KEYS = "name size nested.a generator.input.parameters.x values.v".split()

FILTERS = [{"repositoryMatch": "^s"}, {"labelMatch": "none"},
           {"pathsExist": ["deploy/", "deploy/app.yaml"], "pathsDoNotExist": ["frozen"]}]


def in_both_modes(name, generator, keys, row_name, **options):
    """Two sets that write each parameter to an annotation."""
    (spec,) = generator.values()
    for mode, dot in ("go", "."), ("legacy", ""):
        spec = {**spec, "values": {"v": f"{{{{{dot}{row_name[0]}}}}}"}}
        annotations = {key: f"{{{{{dot}{key}}}}}" for key in keys}
        if mode == "go":
            annotations["all"] = "{{ toJson . }}"
        suffix = "-".join(f"{{{{{dot}{key}}}}}" for key in row_name)
        metadata = {"name": f"{name}-{mode}-{suffix}", "annotations": annotations}
        yield objects.appset(f"{name}-{mode}", {next(iter(generator)): spec},
                             template={"metadata": metadata}, goTemplate=mode == "go", **options)


def sets_for(server):
    name, row_name = type(server).__name__.lower(), ["repository", "branchNormalized"]
    yield from in_both_modes(f"{name}-default", scm_provider(server), REPO_KEYS, row_name)
    yield from in_both_modes(
        f"{name}-all", scm_provider(server, {"allBranches": True}, cloneProtocol="https"),
        REPO_KEYS, row_name)
    yield from in_both_modes(
        f"{name}-filtered", scm_provider(server, {"allBranches": True}, filters=FILTERS),
        REPO_KEYS, row_name)
    if not isinstance(server, CodeCommit):
        yield from in_both_modes(f"{name}-pulls", pull_request(server), PULL_KEYS, ["number"])


@pytest.mark.xdist_group("gitea")
def test_every_provider_gives_the_applications_of_the_reference(
        cluster, serve, start_controller, start_reference, request):
    organization = request.getfixturevalue("gitea").organization(samples.repos()[0])
    servers = [serve(kind(*samples.repos())) for kind in samples.ALL]
    plugin = serve(Plugin({"name": "a", "size": 123456, "nested": {"a": [True, None]}}))
    github = next(server for server in servers if isinstance(server, GitHub))
    as_app = scm_provider(github, {"api": None, "tokenRef": None, "appSecretName": "app"})
    sets = [
        *(one for server in [*servers, organization] for one in sets_for(server)),
        *in_both_modes("app", as_app, REPO_KEYS, ["repository"]),
        *in_both_modes("plugin", {"plugin": {"configMapRef": {"name": "plugin"},
                                             "input": {"parameters": {"x": ["y"]}}}},
                       PLUGIN_KEYS, ["name"], goTemplateOptions=["missingkey=default"]),
    ]
    env = {name: value for server in servers for name, value in server.environment().items()}

    def applications_of(start):
        ns = Namespace(cluster).install_argocd()
        for one in [samples.token_secret(), objects.secret("app", github.app_secret_data()),
                    organization.secret(), *plugin.settings(), *sets]:
            ns.create(one)
        process = start(namespace=ns, env=env)
        for one in sets:
            ns.wait_for_condition(one["metadata"]["name"], "ResourcesUpToDate")
        apps = ns.apps()
        process.stop()
        return {name: app["metadata"]["annotations"] for name, app in apps.items()}

    theirs = applications_of(start_reference)
    assert len(theirs) > len(sets)
    assert applications_of(start_controller) == theirs
