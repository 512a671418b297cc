// The form that starts work or a task file. It passes the same trust check as the command.

import { post } from "../core/api.js";
import { draft, dropDraft, editDraft } from "../core/drafts.js";
import { projectName } from "../core/projects.js";
import { Remote } from "../core/remote.js";
import { go, rivalsAddress, runAddress, workAddress } from "../core/router.js";
import { state, update } from "../core/state.js";
import { everyTab } from "../core/storage.js";
import { h } from "../lib/dom.js";
import { firstLine, shellWord } from "../lib/format.js";
import { closeDialog, dialog, dialogTitle, openDialog } from "./dialog.js";
import { chosen, DRAFT, edit, field, plainly, several, tick, typed } from "./start-fields.js";
import { boundFields, fileFields, newPreview, preview, runChoices } from "./start-file.js";
import { toast } from "./toasts.js";
import { commandButton, copyable, notice, segmented, select, withCode } from "./widgets.js";

const KINDS = ["quick", "chore", "bug", "feature"];
const CAUTION_MS = 15_000;
const ISSUE = /^(?:#?([1-9]\d{0,8}))?$/;
const SHARED = `kind agent rivals spec plan accept_edits unattended land fallback may_change_tests
  base after key`.split(/\s+/);
const FOLDED = "base after fallback sandbox may_change_tests from only jobs budget_usd until";
const SOURCES = [
  [false, "One task"],
  [true, "A task file"],
];

function opener(isFile) {
  return () => {
    const written = draft(DRAFT);
    // A choice that is left from an earlier draft must not apply unseen.
    const isUnfolded = FOLDED.split(" ").some((name) => written[name]?.length ?? written[name]);
    const remotes = { setup: new Remote(), preview: newPreview() };
    const local = { ...remotes, isFile, isUnfolded, error: null, isSending: false };
    openDialog(() => form(local));
  };
}

export const startCommand = { keys: ["w"], label: "Start work", run: opener(false) };
export const runFileCommand = { keys: ["W"], label: "Run a task file", run: opener(true) };

function chosenRepository(repositories) {
  const named = (path) => repositories.find((each) => each.path === path);
  const earlier = named(draft(DRAFT).repository) ?? named(everyTab.get("repository"));
  return earlier ?? repositories.find((each) => each.trusted) ?? repositories[0];
}

function isReady({ isSending, isFile, preview: { data, isBehind } }, repository) {
  const { title, issue, from } = draft(DRAFT);
  if (isSending || !repository) return false;
  if (!isFile) return [title, issue, from].some((each) => each?.trim());
  return !isBehind && data?.tasks.length + data?.under_way.length > 0;
}

const tell = (cautions) => cautions.length > 0 && toast(cautions.join("\n\n"), "warn", CAUTION_MS);

async function startWork(shared, { title, issue = "", from, rivals }) {
  const [isNumber, number = 0] = ISSUE.exec(issue.trim()) ?? [];
  if (isNumber === undefined) throw new Error("Give the issue's number, as #12.");
  const request = { ...shared, title, from, issue: Number(number) };
  const { id, cautions } = await post("/api/work", request);
  tell(cautions);
  return rivals?.length ? rivalsAddress(id) : workAddress(id, "transcript");
}

async function startRun(shared, written) {
  const { id, cautions } = await post("/api/runs", { ...shared, ...runChoices(written) });
  tell(cautions);
  return runAddress(id);
}

async function submit(local, repository) {
  if (!isReady(local, repository)) return;
  if (!draft(DRAFT).key) editDraft(DRAFT, {});
  const written = draft(DRAFT);
  const shared = {
    ...Object.fromEntries(SHARED.map((name) => [name, written[name]])),
    repository: repository.path,
    sandbox: { on: true, off: false }[written.sandbox],
  };
  update(local, { isSending: true, error: null });
  try {
    const address = await (local.isFile ? startRun : startWork)(shared, written);
    everyTab.set("repository", repository.path);
    dropDraft(DRAFT, written);
    closeDialog();
    go(address);
  } catch (error) {
    update(local, { isSending: false, error: error.message });
  }
}

function form(local) {
  const { data, error } = local.setup.follow("/api/setup", state.marks?.setup);
  const { repositories = [], agents = [] } = data ?? {};
  const repository = chosenRepository(repositories);
  const { isFile } = local;
  const written = draft(DRAFT);
  const run = () => submit(local, repository);
  const problem = local.error ?? error;
  return dialog(
    "start",
    "Start work",
    dialogTitle("Start work"),
    h(
      ".form",
      { onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run() },
      segmented("From", SOURCES, isFile, (wanted) =>
        update(local, { isFile: wanted, error: null }),
      ),
      isFile ? h(".fields", { key: "file" }, fileFields()) : task(written),
      isFile && repository?.trusted && preview(local.preview, repository.path, written),
      h(".fields", usualFields(repositories, repository, agents, isFile)),
      h(
        "div",
        tick("plan", "Plan first: only look, until I approve a plan"),
        tick("accept_edits", "Allow edits in the worktree without asking"),
        tick("unattended", "Unattended: run in the sandbox, and never ask"),
        tick("land", "Land it once it is verified"),
      ),
      h(
        "details.rarer",
        { open: local.isUnfolded },
        h("summary", "More choices"),
        h(".fields", isFile && boundFields(), rarerFields(repository, agents, isFile)),
        tick("may_change_tests", "Accept changed and removed tests, and only list them"),
      ),
      !isFile &&
        written.issue?.trim() &&
        notice("quiet", "Anybody can write an issue. Read it before you start it."),
      data && !repository?.trusted && trustAdvice(repository),
    ),
    h(
      ".form-end",
      problem && h(".grow", { role: "alert" }, notice("bad", h("p.prose", withCode(problem)))),
      commandButton({
        label: "Start",
        keys: ["Mod+Enter"],
        look: "primary",
        disabled: !isReady(local, repository),
        run,
      }),
    ),
  );
}

const task = ({ title = "", issue, from }) =>
  h("textarea", {
    value: title,
    rows: 4,
    autofocus: true,
    "aria-label": "Task",
    placeholder:
      issue || from ? "Optional: the task in your own words" : "What should the agent do?",
    oninput: (event) => edit("title")(event.target.value),
  });

function usualFields(repositories, repository, agents, isFile) {
  const places = repositories.map(({ path, trusted }) => [
    path,
    projectName(path) + (trusted ? "" : " (not trusted)"),
  ]);
  const usual = repository?.default_agent ? `Default (${repository.default_agent})` : "Default";
  return [
    field("Repository", select({}, places, repository?.path ?? "", edit("repository"))),
    chosen("Agent", "agent", [["", usual], ...plainly(agents)]),
    several("Rivals", "rivals", plainly(agents)),
    chosen("Kind", "kind", plainly(KINDS)),
    typed("Specification", "spec", "Optional path"),
    !isFile && typed("GitHub issue", "issue", "Optional number"),
  ];
}

function rarerFields(repository, agents, isFile) {
  const earlier = state.work
    .filter((each) => each.repository === repository?.path && each.standing !== "closed")
    .map((each) => [each.id, firstLine(each.title).slice(0, 60)]);
  return [
    typed("Base branch", "base", "The usual one"),
    several("After", "after", earlier),
    !isFile && typed("Verify a branch", "from", "Made elsewhere"),
    chosen("Fallback", "fallback", [["", "None: wait"], ...plainly(agents)]),
    chosen("Sandbox", "sandbox", [
      ["", "If unattended"],
      ["on", "Yes"],
      ["off", "No"],
    ]),
  ];
}

const trustAdvice = (repository) =>
  notice(
    "warn",
    h("p", "Work starts only in a trusted repository, and trust is granted only in a terminal."),
    copyable(`devplane trust ${shellWord(repository?.path ?? ".")}`),
  );
