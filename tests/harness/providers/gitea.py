"""Gitea's API v1. Every list has X-Total-Count; that of labels has no Link header."""
from harness.providers.github import contents_json, pull_json
from harness.providers.server import OWNER, TOKEN, Reply, StandIn, route


class Gitea(StandIn):
    prefix = "/api/v1"
    max_response_items = 50

    def repos_spec(self, token):
        return {"gitea": {"api": self.url, "owner": OWNER, "tokenRef": token}}

    def pulls_spec(self, token, repo):
        return {"gitea": {"api": self.url, "owner": OWNER, "repo": repo, "tokenRef": token}}

    def authenticate(self, request):
        if request.headers.get("Authorization") != f"token {TOKEN}":
            raise Reply({"message": "invalid username, password or token"}, 401)

    def page(self, request, items):
        size = min(request.number("limit", 30), self.max_response_items)
        reply = self.numbered_page(request, items, size)
        reply.headers["X-Total-Count"] = len(items)
        return reply

    @route("GET", "/version")
    def get_version(self, request):
        return {"version": "1.25.4"}

    @route("GET", "/orgs/{owner}/repos")
    def list_repos(self, request, owner):
        if owner != OWNER:
            raise self.not_found()
        return self.page(request, [{
            "id": repo.id, "name": repo.name, "owner": {"login": OWNER},
            "default_branch": repo.default_branch or "main", "empty": not repo.branches,
            "archived": repo.archived, "ssh_url": f"git@gitea.example.com:{OWNER}/{repo.name}.git",
            "html_url": f"https://gitea.example.com/{OWNER}/{repo.name}",
            "clone_url": f"https://gitea.example.com/{OWNER}/{repo.name}.git",
        } for repo in self.repos])

    @route("GET", "/repos/{owner}/{name}/labels")
    def list_labels(self, request, owner, name):
        labels = enumerate(self.repo(owner, name).labels, 1)
        reply = self.page(request, [{"id": number, "name": label} for number, label in labels])
        reply.headers.pop("Link", None)
        return reply

    @route("GET", "/repos/{owner}/{name}/branches")
    def list_branches(self, request, owner, name):
        branches = self.repo(owner, name).branches
        return self.page(request, [self.get_branch(request, owner, name, b) for b in branches])

    @route("GET", "/repos/{owner}/{name}/branches/{branch*}")
    def get_branch(self, request, owner, name, branch):
        repo = self.repo(owner, name)
        if branch not in repo.branches:
            raise self.not_found()
        return {"name": branch, "commit": {"id": repo.sha(branch)}}

    @route("GET", "/repos/{owner}/{name}/contents/{path*}")
    def get_contents(self, request, owner, name, path):
        return contents_json(self, self.repo(owner, name), request, path)

    @route("GET", "/repos/{owner}/{name}/pulls")
    def list_pulls(self, request, owner, name):
        return self.page(request, [pull_json(pull) for pull in self.repo(owner, name).open_pulls()])
