// One question of the thread, with its answers and their evidence.

import { showFiltered, showNote, showPartial, showUnfiltered } from "./answers.js";
import { openDocument } from "./document.js";
import { byId, counted } from "./dom.js";
import { grid } from "./grid.js";
import { showReferences } from "./references.js";
import { showSources } from "./sources.js";

export class Turn {
  // `sources` are those that were pasted, if any.
  constructor(question, { limit, sources, compare }) {
    this.node = byId("turn").content.firstElementChild.cloneNode(true);
    this.question = this.part(".question").textContent = question;
    this.part(".within").textContent = limit;
    this.part(".filtered").setAttribute("aria-busy", "true");
    this.part(".unfiltered").hidden = true;
    this.compares = compare;
    this.open = (citation) => openDocument(citation, sources);
  }

  part(selector) {
    return this.node.querySelector(selector);
  }

  reveal() {
    this.node.scrollIntoView({ block: "start" });
  }

  showPartial(content) {
    showPartial(this.part(".filtered"), content);
  }

  showRemark(text) {
    this.part(".filtered").classList.add("remark");
    this.showPartial(text);
    showNote(this.part(".filtered"), "");
  }

  showResult(result) {
    showFiltered(this.part(".filtered"), result, this.question, this.open);
    showReferences(this.part(".references"), result, this.open);
    this.compares &&= result.verdicts.length > 0;
    this.part(".unfiltered").hidden = !this.compares;
    this.part(".unfiltered").setAttribute("aria-busy", "true");
    this.showEvidence(result);
  }

  showEvidence(result) {
    showSources(this.part(".kept-sources"), result, true);
    showSources(this.part(".dropped-sources"), result, false);
    this.part(".grid").replaceChildren(...grid(result));
    this.part(".claims").hidden = !result.claims.length;
    const kept = result.verdicts.filter((verdict) => verdict.kept).length;
    this.part(".why > summary").textContent =
      `Evidence: ${kept} of ${counted(result.verdicts.length, "source")} kept`;
    this.part(".why").hidden = !result.verdicts.length;
    const steps = Object.entries(result.seconds).map(
      ([step, spent]) => `${step} ${spent.toFixed(2)} s`,
    );
    const calls = counted(result.usage.llm_calls, "LLM call");
    this.part(".cost").textContent = [...steps, calls].join(" · ");
  }

  showComparison(unfiltered, filtered) {
    showUnfiltered(this.part(".unfiltered"), unfiltered, filtered, this.open);
  }

  showNoComparison(reason) {
    showNote(this.part(".unfiltered"), reason);
  }

  // What had been written goes too: half an answer must not pass for a whole one.
  showProblem(message) {
    this.part(".answers").remove();
    this.part(".problem").textContent = message;
    this.part(".problem").hidden = false;
  }
}
