// The form, and the course of a question.

import { showFailure, showFiltered, showPartial, showUnfiltered, showWaiting } from "./answers.js";
import { Refusal, ask, hasIndex } from "./client.js";
import { byId, counted } from "./dom.js";
import { grid } from "./grid.js";
import { showSources } from "./sources.js";

const [filtered, unfiltered] = [byId("filtered"), byId("unfiltered")];
const TURNS_REMEMBERED = 20;
let conversation = [];
let running;

async function submit(event) {
  event.preventDefault();
  const question = byId("question").value.trim();
  if (!question) return;
  running?.abort();
  const own = (running = new AbortController());
  const earlier = byId("follow").checked ? conversation.slice(-TURNS_REMEMBERED) : [];
  const body = { messages: [...earlier, { role: "user", content: question }], ...whatToRead() };
  const key = byId("key").value.trim();
  const into = (card) => ({ key, signal: own.signal, onText: (text) => showPartial(card, text) });
  let result;
  begin();
  try {
    result = await ask({ ...body, explain: true }, into(filtered));
    conversation = [...body.messages, { role: "assistant", content: result.text }];
    showResult(result, question);
    stored((storage) => storage.setItem("key", key));
    // Afterwards, so that the answer that matters does not share the machine with this one.
    if (!unfiltered.hidden) {
      showUnfiltered(unfiltered, await ask({ ...body, filter: false }, into(unfiltered)), result);
    }
  } catch (error) {
    if (running !== own) return;
    if (result) showFailure(unfiltered, explain(error));
    else showProblem(error);
  }
  if (running === own) setStoppable(false);
}

function whatToRead() {
  const texts = byId("own")
    .value.split(/\n\s*\n/)
    .filter((text) => text.trim());
  const path = byId("path").value.trim();
  if (texts.length) return { sources: texts.map((text, n) => ({ id: `source ${n + 1}`, text })) };
  return path ? { where: { path } } : {};
}

function begin() {
  for (const id of ["welcome", "problem", "evidence"]) byId(id).hidden = true;
  byId("answers").hidden = false;
  unfiltered.hidden = !byId("compare").checked;
  [filtered, unfiltered].forEach(showWaiting);
  byId("cost").textContent = "";
  byId("progress").textContent = "Reading the sources.";
  setStoppable(true);
}

function showResult(result, question) {
  showFiltered(filtered, result, question);
  showSources(byId("kept"), result, true);
  showSources(byId("dropped"), result, false);
  byId("grid").replaceChildren(...grid(result));
  byId("claims").hidden = !result.claims.length;
  byId("evidence").hidden = !result.verdicts.length;
  byId("follow-field").hidden = false;
  byId("key-field").hidden = true;
  byId("progress").textContent = `The answer is ${result.status}. ${result.text}`;
  const steps = Object.entries(result.seconds).map(
    ([step, spent]) => `${step} ${spent.toFixed(2)} s`,
  );
  byId("cost").textContent = [...steps, counted(result.usage.llm_calls, "LLM call")].join(" · ");
}

// What had been written goes too: half an answer must not pass for a whole one.
function showProblem(error) {
  byId("answers").hidden = true;
  byId("progress").textContent = error.name === "AbortError" ? "Stopped." : "";
  if (error.name === "AbortError") return;
  byId("problem").textContent = explain(error);
  byId("problem").hidden = false;
  if (error.status === 401) {
    byId("key-field").hidden = false;
    byId("key").focus();
  }
}

function explain(error) {
  if (error.name === "AbortError") return "Stopped.";
  if (!(error instanceof Refusal))
    return "The server cannot be reached. Check that it runs, and ask again.";
  if (error.status !== 401) return error.message;
  return byId("key").value
    ? "That API key is wrong. Check it, and ask again."
    : "This server wants an API key. Enter it, and ask again.";
}

function setStoppable(stoppable) {
  if (!stoppable && document.activeElement === byId("stop")) byId("question").focus();
  byId("stop").hidden = !stoppable;
}

// Where a browser blocks storage, even looking at it throws.
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

byId("key").value = stored((storage) => storage.getItem("key")) ?? "";
byId("form").addEventListener("submit", submit);
byId("stop").addEventListener("click", () => running.abort());
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), textarea");
  if (event.isComposing) return;
  if (event.key === "Escape") running?.abort();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && typing) {
    event.preventDefault();
    byId("form").requestSubmit();
  }
  if (event.key === "/" && !typing) {
    event.preventDefault();
    byId("question").focus();
    byId("question").select();
  }
});
hasIndex().then(
  (found) => {
    byId("path-field").hidden = !found;
    if (!found) byId("options").open = byId("own").required = true;
  },
  () => {},
);
