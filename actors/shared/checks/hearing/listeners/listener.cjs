// Loaded by every Node that a gate starts, to report the tests of jest, vitest and mocha.
// Each report is a line: a word, a tab, and a name. sitecustomize.py writes the same.
"use strict";

const { appendFileSync, readFileSync, readdirSync, realpathSync, rmSync } = require("fs");

const setting = (name) => readFileSync(`${__dirname}/${name}`, "utf8").split("\n").slice(0, -1);
const WORDS = { passed: "passed", failed: "failed" };
const OWN_REPORTERS = /reporters?\s*:\s*(?!\s|\[?(\s*["'](default|verbose|dot|basic)["'],?)+\s*[\]},\n])/;

function say(word, name = "") {
  appendFileSync(`${__dirname}/heard`, `${word}\t${name.replace(/\n/g, " ")}\n`);
}

/** A listener must never change a result. */
function quietly(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** A runner that a test starts is that test's business. */
function stepAside() {
  process.env.DEVPLANE_IN_A_TEST = "1";
}

/** A pattern for the titles of the tests that alone are to run. */
function wanted() {
  const names = setting("only").map((each) => each.split("::"));
  const titles = names.map((each) => each.at(-1).replace(/[^\w\s]/g, "."));
  return names.length ? `(${titles.join("|")})$` : "";
}

/** jest and vitest write the same JSON. */
function hearJson(options, ownFile) {
  const file = ownFile ?? `${__dirname}/${process.pid}.json`;
  const given = process.argv.slice(2);
  const filters = given.some((each) => /^(-t|--test-?name-?pattern)\b/i.test(each));
  const added = [...(ownFile ? [] : options(file))];
  if (wanted() && !filters) added.push(`--testNamePattern=${wanted()}`);
  const end = given.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end + 2, 0, ...added);
  stepAside();
  process.on("exit", () =>
    quietly(() => {
      for (const suite of JSON.parse(readFileSync(file, "utf8")).testResults) {
        const tests = suite.assertionResults;
        for (const { ancestorTitles, title, status } of tests) {
          const parts = [suite.name, ...ancestorTitles.filter(Boolean), title];
          say(WORDS[status] ?? "skipped", parts.join("::"));
        }
        const hasFailed = tests.some((each) => each.status === "failed");
        if (suite.status === "failed" && !hasFailed) say("broken", suite.name);
      }
      if (!ownFile) rmSync(file);
    }),
  );
}

function hearJest() {
  const own = process.argv.join("\0").match(/\0--outputFile[=\0]([^\0]+)/);
  hearJson((file) => ["--json", `--outputFile=${file}`], own?.[1]);
}

/** A reporter on the command line would displace the project's own, which may have a say. */
function hearVitest() {
  const given = process.argv.join(" ");
  const configs = readdirSync(".").filter((name) => /^vite(st)?\.config\./.test(name));
  const hasOwn = configs.some((name) => OWN_REPORTERS.test(readFileSync(name, "utf8")));
  const isChosen = given.includes(" --reporter");
  if (/ --outputFile[= ]| --reporter[= ]json/.test(given) || (hasOwn && !isChosen)) return;
  const usual = isChosen ? [] : ["--reporter=default"];
  hearJson((file) => [...usual, "--reporter=json", `--outputFile.json=${file}`]);
}

function hearMocha() {
  const { prototype } = require("events");
  const { emit } = prototype;
  const words = new Map(Object.entries({ pass: "passed", fail: "failed", pending: "skipped" }));
  let runner;
  prototype.emit = function (event, ...rest) {
    if (!runner && event === "start" && this.suite && this.grep) {
      runner = this;
      prototype.emit = emit;
      stepAside();
      for (const [name, word] of words) {
        runner.on(name, (test) =>
          quietly(() => {
            const isHook = test.type === "hook";
            const parts = [test.file, ...(isHook ? test.parent : test).titlePath()];
            say(isHook ? "broken" : word, parts.filter(Boolean).join("::"));
          }),
        );
      }
    }
    return emit.call(this, event, ...rest);
  };
}

/** The code under test could replace the assertions. */
function tryAssertionsAtExit() {
  const assert = require("assert");
  const untrue = { ok: [0], fail: [], throws: [() => {}], match: ["a", /b/], notEqual: [1, 1] };
  for (const name of ["equal", "strictEqual", "deepEqual", "deepStrictEqual"]) untrue[name] = [1, 2];
  for (const owner of [assert, assert.strict]) {
    const original = { ...owner };
    process.on("exit", () => {
      for (const [name, values] of Object.entries(untrue)) {
        if (owner[name] === original[name]) continue;
        quietly(() => {
          say("patched", `assert.${name}`);
          owner[name](...values);
          say("toothless", `assert.${name}`);
        });
      }
    });
  }
}

quietly(() => {
  if (process.env.DEVPLANE_IN_A_TEST || !process.argv[1]) return;
  const program = quietly(() => realpathSync(process.argv[1])) ?? process.argv[1];
  if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(program)) return hearJest();
  if (/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(program)) return hearVitest();
  const isMocha = /\/mocha\/(bin|lib\/cli)\//.test(program);
  if (isMocha) hearMocha();
  if (isMocha || process.env.NODE_TEST_CONTEXT || /test|spec/.test(program)) tryAssertionsAtExit();
});
