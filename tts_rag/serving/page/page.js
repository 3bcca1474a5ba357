// The conversation, and the course of a question.

import { Refusal, ask } from "./client.js";
import { byId } from "./dom.js";
import { askForKey, currentKey, limitInWords, rememberKey, whatToRead } from "./options.js";
import { Turn } from "./turn.js";

const MESSAGES_REMEMBERED = 20;
const FIRST_PROMPT = byId("question").placeholder;
let conversation = [];
let running;
let failed;

async function submit(event) {
  event.preventDefault();
  const question = byId("question").value.trim();
  if (!question) return;
  running?.abort();
  const own = (running = new AbortController());
  const messages = [...conversation.slice(-MESSAGES_REMEMBERED), { role: "user", content: question }];
  const body = { messages, ...whatToRead() };
  const turn = begin(question, body);
  const sending = { key: currentKey(), signal: own.signal };
  try {
    const onText = (text) => turn.showPartial(text);
    const { text, result } = await ask({ ...body, explain: true }, { ...sending, onText });
    rememberKey();
    if (result) await conclude(turn, result, body, sending);
    else turn.showRemark((byId("progress").textContent = text));
  } catch (error) {
    turn.showProblem(explain(error));
    if (running === own) offerAgain(turn, question, error);
  }
  if (running === own) setStoppable(false);
}

function begin(question, { sources }) {
  failed?.remove();
  const compare = byId("compare").checked;
  const turn = new Turn(question, { limit: limitInWords(), sources, compare });
  byId("thread").append(turn.node);
  byId("question").value = "";
  byId("options").open = false;
  byId("question").focus();
  byId("progress").textContent = "Reading the sources.";
  setBegun(true);
  setStoppable(true);
  turn.reveal();
  return turn;
}

async function conclude(turn, result, body, sending) {
  conversation = [...body.messages, { role: "assistant", content: result.text }];
  turn.showResult(result);
  byId("progress").textContent = `The answer is ${result.status}. ${result.text}`;
  if (!turn.compares) return;
  // Afterwards, so that the answer that matters does not share the machine with this one.
  try {
    const unfiltered = await ask({ ...body, filter: false, explain: true }, sending);
    turn.showComparison(unfiltered.result, result);
  } catch (error) {
    turn.showNoComparison(explain(error));
  }
}

function offerAgain(turn, question, error) {
  failed = turn.node;
  byId("question").value ||= question;
  byId("progress").textContent = "";
  if (error.status === 401) askForKey();
}

function explain(error) {
  if (error.name === "AbortError") return "Stopped.";
  if (!(error instanceof Refusal))
    return "The server cannot be reached. Check that it runs, and ask again.";
  if (error.status !== 401) return error.message;
  return currentKey()
    ? "That API key is wrong. Check it, and ask again."
    : "This server wants an API key. Enter it, and ask again.";
}

function startAnew() {
  running?.abort();
  [running, conversation] = [undefined, []];
  byId("thread").replaceChildren();
  byId("progress").textContent = "A new conversation has begun.";
  byId("question").value = "";
  byId("question").focus();
  setStoppable(false);
  setBegun(false);
}

function setBegun(begun) {
  byId("welcome").hidden = begun;
  byId("anew").hidden = !begun;
  byId("question").placeholder = begun ? "Ask a follow-up" : FIRST_PROMPT;
}

function setStoppable(stoppable) {
  if (!stoppable && document.activeElement === byId("stop")) byId("question").focus();
  byId("stop").hidden = !stoppable;
}

byId("form").addEventListener("submit", submit);
byId("stop").addEventListener("click", () => running.abort());
byId("anew").addEventListener("click", startAnew);
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), textarea");
  if (event.isComposing || byId("document").open) return;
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
