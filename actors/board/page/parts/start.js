// The form that starts work. The daemon puts it through the same trust check as the command.

import { post } from "../core/api.js";
import { draft, dropDraft, editDraft } from "../core/drafts.js";
import { Remote } from "../core/remote.js";
import { go, workAddress } from "../core/router.js";
import { state, update } from "../core/state.js";
import { everyTab } from "../core/storage.js";
import { h } from "../lib/dom.js";
import { folderName, shellWord } from "../lib/format.js";
import { closeDialog, dialog, dialogTitle, openDialog } from "./dialog.js";
import { commandButton, copyable, notice, select, withCode } from "./widgets.js";

const DRAFT = "new work";
const KINDS = ["quick", "chore", "bug", "feature"];
const ISSUE = /^(?:#?([1-9]\d{0,8}))?$/;

const hasTask = ({ title, issue }) => Boolean(title?.trim() || issue?.trim());

export const startCommand = {
  keys: ["w"],
  label: "Start work",
  run() {
    const local = { setup: new Remote(), error: null, isSending: false };
    openDialog(() => form(local));
  },
};

function chosenRepository(repositories) {
  const named = (path) => repositories.find((each) => each.path === path);
  const earlier = named(draft(DRAFT).repository) ?? named(everyTab.get("repository"));
  return earlier ?? repositories.find((each) => each.trusted) ?? repositories[0];
}

async function submit(local, repository) {
  const written = draft(DRAFT);
  if (local.isSending || !repository || !hasTask(written)) return;
  const [isNumber, issue = 0] = ISSUE.exec(written.issue?.trim() ?? "") ?? [];
  if (isNumber === undefined) return update(local, { error: "Give the issue's number, as #12." });
  update(local, { isSending: true, error: null });
  const request = { ...written, repository: repository.path, issue: Number(issue) };
  try {
    const { id } = await post("/api/work", request);
    everyTab.set("repository", repository.path);
    dropDraft(DRAFT, written);
    closeDialog();
    go(workAddress(id, "transcript"));
  } catch (error) {
    update(local, { isSending: false, error: error.message });
  }
}

function form(local) {
  const { data, error } = local.setup.follow("/api/setup", state.marks?.setup);
  const { repositories = [], agents = [] } = data ?? {};
  const repository = chosenRepository(repositories);
  const { title = "", kind = "quick", agent = "", spec = "", issue = "" } = draft(DRAFT);
  const edit = (name) => (value) => editDraft(DRAFT, { [name]: value });
  const field = (label, control) => h("label.field", h("span", label), control);
  const optional = (name, value, placeholder) =>
    h("input", { value, placeholder, oninput: (event) => edit(name)(event.target.value) });
  const tick = (name, label) =>
    h(
      "label.tick",
      h("input", {
        type: "checkbox",
        checked: draft(DRAFT)[name] ?? false,
        onchange: (event) => edit(name)(event.target.checked),
      }),
      label,
    );
  const isAmbiguous = ({ path }) =>
    repositories.some(
      (other) => other.path !== path && folderName(other.path) === folderName(path),
    );
  const places = repositories.map((each) => [
    each.path,
    (isAmbiguous(each) ? each.path : folderName(each.path)) +
      (each.trusted ? "" : " (not trusted)"),
  ]);
  const usual = [
    "",
    repository?.default_agent ? `Default (${repository.default_agent})` : "Default",
  ];
  const run = () => submit(local, repository);
  return dialog(
    "start",
    "Start work",
    dialogTitle("Start work"),
    h(
      ".form",
      { onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run() },
      h("textarea", {
        value: title,
        rows: 4,
        autofocus: true,
        "aria-label": "Task",
        placeholder: issue ? "Optional: the task in your own words" : "What should the agent do?",
        oninput: (event) => edit("title")(event.target.value),
      }),
      h(
        ".fields",
        field("Repository", select({}, places, repository?.path ?? "", edit("repository"))),
        field(
          "Agent",
          select({}, [usual, ...agents.map((name) => [name, name])], agent, edit("agent")),
        ),
        field(
          "Kind",
          select(
            {},
            KINDS.map((name) => [name, name]),
            kind,
            edit("kind"),
          ),
        ),
        field("Specification", optional("spec", spec, "Optional path")),
        field("GitHub issue", optional("issue", issue, "Optional number")),
      ),
      issue.trim() && notice("quiet", "Anybody can write an issue. Read it before you start it."),
      data && !repository?.trusted && trustAdvice(repository),
      (local.error ?? error) &&
        h("div", { role: "alert" }, notice("bad", h("p.prose", withCode(local.error ?? error)))),
      h(
        ".form-end",
        h(
          "div",
          tick("plan", "Plan first: only look, until I approve a plan"),
          tick("accept_edits", "Allow edits in the worktree without asking"),
          tick("unattended", "Unattended: run in the sandbox, and never ask"),
        ),
        commandButton({
          label: "Start",
          keys: ["Mod+Enter"],
          look: "primary",
          disabled: local.isSending || !repository || !hasTask(draft(DRAFT)),
          run,
        }),
      ),
    ),
  );
}

const trustAdvice = (repository) =>
  notice(
    "warn",
    h("p", "Work starts only in a trusted repository, and trust is granted only in a terminal."),
    copyable(`devplane trust ${shellWord(repository?.path ?? ".")}`),
  );
