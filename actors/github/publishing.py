"""Bringing GitHub in line with one piece of work. Safe to stop anywhere and begin again."""

import asyncio
import re
import time

from msgspec.structs import replace

from devplane.actors.github import answers, api, description
from devplane.actors.github.programs import Programs, TroubleError
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.projects import datapolicy
from devplane.actors.shared.records.recording import record
from devplane.actors.shared.views.certificate import WITHHELD, certificate, sieved
from devplane.actors.shared.views.work import work_view
from devplane.broker.endpoint import Endpoint
from devplane.schemas.github import PullRequest
from devplane.schemas.layout import Layout
from devplane.schemas.messages import ReportPull
from devplane.schemas.records import Sighting
from devplane.schemas.work.record import Work

RULE = "github.pull_request"
MAX_TITLE = 250  # GitHub takes 256
HOSTED = re.compile(r"(?:\w+://[^/]+/|[^/]+:/?)([\w-]+/[\w.-]+?)(?:\.git)?/?")


class Publishing:
    def __init__(self, work: Work, programs: Programs, bus: Endpoint, layout: Layout) -> None:
        self.work, self.programs, self.bus, self.layout = work, programs, bus, layout
        self.git = Git(work.repository, programs.environment)
        self.pull = work.pull or PullRequest()
        self.policy = datapolicy.policy_of(work.repository, layout)

    async def run(self) -> PullRequest:
        try:
            await self._align()
            self.pull = replace(self.pull, trouble="", detail="")
        except TroubleError as error:
            self.pull = replace(self.pull, trouble=error.cause, detail=str(error))
        await self._report()
        return self.pull

    async def _report(self) -> None:
        await self.bus.request(ReportPull(self.work.id, self.pull), within=None)

    async def _align(self) -> None:
        work = self.work
        # Looking comes first: nothing is pushed without a login, or to a closed pull request.
        if self.pull.number and self.pull.state != "merged":
            await self._look(str(self.pull.number))
        if not work.reviewable or work.stage not in ("idle", "release"):
            return
        if work.checks.commit and work.checks.commit in (self.pull.described, self.pull.landed):
            self.pull = replace(self.pull, withheld="")
            return
        body = await asyncio.to_thread(self._certify)
        if self.pull.withheld:
            return
        remote, name = await asyncio.to_thread(self._destination)
        if why := await asyncio.to_thread(self._what_else_would_leave):
            self.pull = replace(self.pull, withheld=why)
            return
        await self._look_for_branch(name)
        if self.pull.state in ("merged", "closed"):
            self.pull = replace(self.pull, withheld=f"its pull request is {self.pull.state}")
            return
        if self.pull.pushed != work.checks.commit:
            await self._push(remote)
        await (self._describe(body) if self.pull.number else self._open(name, body))

    def _certify(self) -> str:
        """The certificate, unless something withholds the work."""
        work, view = self.work, work_view(self.work, self.layout)
        why = ""
        if not view["verified"]:
            why = (
                "it has changed since its checks passed" if work.is_green else "it is not verified"
            )
        elif (
            self.git.maybe("rev-parse", f"{work.checks.commit}^{{tree}}")
            != work.checks.verified_tree
        ):
            why = "its commit is not the verified tree"
        elif not work.checks.changed:
            why = "it changes nothing"
        elif leaks := [each.path for each in work.checks.flags if each.kind == "secret_added"]:
            why = f"{leaks[0]} seems to hold a secret; if it does not, push the branch yourself"
        elif large := [each.path for each in work.checks.flags if each.kind == "too_large"]:
            why = f"{large[0]} is very large; if it belongs there, push the branch yourself"
        elif (
            work.checkout.branch == work.checkout.base_branch
            or not work.checkout.branch.startswith("devplane/")
        ):
            why = "its branch is not one of Devplane's own"
        self.pull = replace(self.pull, withheld=why)
        return certificate(work, view, self.policy)

    def _what_else_would_leave(self) -> str:
        """A push takes along every commit beneath the work, and the branch's name."""
        work, pushed = self.work, [self.pull.pushed] * bool(self.pull.pushed)
        if self.pull.pushed == work.checks.commit:
            return ""
        unsent = "--ignore-missing", "--not", "--remotes", *pushed, "--"
        beneath = work.checkout.base_commit, *work.landing.dropped
        # Not merges, since work that comes after other work begins from one of Devplane's.
        if own := self.git("rev-list", "-1", "--no-merges", *beneath, *unsent):
            return (
                f"it is built on commits that you have not pushed, such as {own[:10]}; push "
                f"{work.checkout.base_branch} and it follows, or push the branch yourself"
            )
        said = self.git("log", "--no-show-signature", "--format=%B", work.checks.commit, *unsent)
        is_named = not work.terms.hides_title and datapolicy.keeps_private(self.policy, work.title)
        if is_named or self.policy.is_sensitive(said):  # the table has changed since it began
            return (
                "its branch's name or a commit's message has text that [privacy] keeps here; if "
                "that may leave, push the branch yourself"
            )
        return ""

    def _destination(self) -> tuple[str, str]:
        """The remote to push to, and its OWNER/NAME if its address shows that."""
        remotes = self.git.maybe("remote").split()
        wishes = [
            self.git.maybe("config", "remote.pushDefault"),
            "origin",
            *remotes[:1] * (len(remotes) == 1),
        ]
        remote = next((each for each in wishes if each in remotes), None)
        if remote is None:
            raise TroubleError("no_remote", "Or name one as remote.pushDefault." * bool(remotes))
        urls = (self.git.maybe("config", f"remote.{remote}.{key}") for key in ("pushurl", "url"))
        return remote, next((found[1] for url in urls if (found := HOSTED.fullmatch(url))), "")

    async def _look_for_branch(self, name: str) -> None:
        """`gh` knows a branch by its name alone, or with its owner if it is in a fork."""
        branch = self.work.checkout.branch
        for head in [branch, *[f"{name.partition('/')[0]}:{branch}"] * bool(name)]:
            if not self.pull.number:
                await self._look(head)

    async def _look(self, selector: str) -> None:
        try:
            found = await api.pull_request(self.programs, selector)
        except TroubleError as error:
            if "no pull requests found" in error.said:
                return
            raise
        pull = answers.updated(self.pull, found)
        # Just after a push GitHub may still show the commit before, whose checks mean nothing now.
        is_behind = pull.head != pull.pushed and await asyncio.to_thread(
            self._precedes, pull.head, pull.pushed
        )
        if is_behind:
            pull = replace(pull, checks="pending", failing=[])
        if pull.state == "merged":
            pull = replace(pull, landed=await self._landed(pull))
        self.pull = pull
        if pull.opening:
            await self._opened()

    async def _landed(self, pull: PullRequest) -> str:
        """What was pushed, if the merged head holds it. Others may have replaced it."""
        if pull.pushed in ("", pull.head):
            return pull.head
        is_known = await asyncio.to_thread(self._precedes, pull.head, pull.head)
        if is_known:
            holds = await asyncio.to_thread(self._precedes, pull.pushed, pull.head)
        else:
            found = await self.programs.json("pr", "view", str(pull.number), "--json=commits")
            commits = found.get("commits") if isinstance(found, dict) else None
            holds = any(each.get("oid") == pull.pushed for each in commits or ())
        return pull.pushed if holds else pull.head

    def _precedes(self, earlier: str, later: str) -> bool:
        is_hash = bool(later and re.fullmatch("[0-9a-f]{40,64}", earlier))
        return is_hash and self.git.maybe("merge-base", earlier, later) == earlier

    async def _push(self, remote: str) -> None:
        work, branch = self.work, self.work.checkout.branch
        try:
            await self.programs.push(remote, work.checks.commit, work.checkout.branch)
        except TroubleError as error:
            if not re.search(r"\(fetch first\)|\(non-fast-forward\)", error.said):
                raise
            raise TroubleError(
                "rejected",
                f"{branch} on {remote} has commits that this work lacks. In "
                f"{work.checkout.worktree}, run `git pull --no-rebase {remote} {branch}`, then "
                f"`devplane work verify {work.id}`.",
            ) from None
        await self._log(
            "git push", f"{remote} {work.checks.commit}:{work.checkout.branch}", work.checks.commit
        )
        self.pull = replace(self.pull, pushed=work.checks.commit, checks="pending", failing=[])
        await self._report()

    async def _open(self, name: str, certificate: str) -> None:
        work, body = self.work, description.fitted(certificate, self.work.id)
        self.pull = replace(self.pull, opening=True)
        await self._report_sending(body)
        try:
            said = await self._create(name, body)
        except TroubleError as error:
            if "already exists" not in error.said:
                raise
            said = error.said
        address = re.search(r"https?://\S+/pull/(\d+)", said)
        if address is None:
            raise TroubleError("other", f"GitHub gave the pull request no address: {said}")
        self.pull = replace(self.pull, number=int(address[1]), url=answers.line(address[0]))
        self.pull = replace(self.pull, state="open", draft=work.terms.draft)
        await self._opened()

    async def _create(self, name: str, body: str) -> str:
        """Gives GitHub's answer, which holds the address."""
        work, head = self.work, self.work.checkout.branch
        repository = await api.base_repository(self.programs)
        fork = await api.fork(self.programs, repository, name)
        base = work.checkout.base_branch
        remotes = (await asyncio.to_thread(self.git.maybe, "remote")).split()
        if base == "HEAD":
            base = answers.line((repository.get("defaultBranchRef") or {}).get("name"))
        elif base.partition("/")[0] in remotes:
            base = base.partition("/")[2] or base
        if fork and fork.get("isInOrganization"):
            fields = {"title": self._title(), "body": body, "draft": work.terms.draft}
            fields |= {"baseRefName": base, "headRefName": head}
            return await api.open_from(self.programs, fork, repository, fields)
        if fork:
            head = f"{answers.line((fork.get('owner') or {}).get('login'))}:{head}"
        arguments = [f"--head={head}", f"--base={base}", f"--title={self._title()}"]
        arguments += ["--body-file=-", *["--draft"] * work.terms.draft]
        return await self.programs.gh("pr", "create", *arguments, stdin=body)

    def _title(self) -> str:
        title = sieved(self.policy, "goal", self.work.title).partition("\n")[0]
        return (
            self.work.id if title == WITHHELD else answers.line(title)[:MAX_TITLE] or self.work.id
        )

    async def _opened(self) -> None:
        await self._log("gh pr create", self.pull.url, "")
        self.pull = replace(self.pull, opening=False, described=self.pull.pushed)

    async def _describe(self, certificate: str) -> None:
        """The title, and all of the body but the last certificate, may be a person's."""
        work = self.work
        if self.pull.described == work.checks.commit:
            return
        found = await api.with_body(self.programs, self.pull.number)
        before, after = description.around(str(found.get("body") or ""), self.pull.certificates)
        ours = description.fitted(certificate, work.id, len(before + after))
        await self._report_sending(ours)
        await api.set_body(self.programs, found, before + ours + after)
        await self._log("gh pr edit", self.pull.url, work.checks.commit)
        known = [description.fingerprint(ours)]
        self.pull = replace(self.pull, described=work.checks.commit, certificates=known)

    async def _report_sending(self, certificate: str) -> None:
        """So that it is known for ours, even if the answer is never heard."""
        known = dict.fromkeys([*self.pull.certificates, description.fingerprint(certificate)])
        self.pull = replace(self.pull, certificates=list(known))
        await self._report()

    async def _log(self, tool: str, subject: str, commit: str) -> None:
        """The id follows from the deed, so one found done after a crash is still one row."""
        work, key = self.work, f"{self.work.id} {tool} {commit}".strip()
        reason = "the repository opted in, and the checks passed on exactly this tree"
        row = Sighting(
            id=key,
            at=time.time(),
            channel="github",
            vendor="devplane",
            session="",
            tool=tool,
            subject=subject,
            verdict="allow",
            rule=RULE,
            reason=reason,
            call_id=key,
            cwd=work.repository,
            project=work.repository,
            work_id=work.id,
        )
        await record(self.bus, self.layout, row)
