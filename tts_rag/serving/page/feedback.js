// Telling the track record that a source was right, wrong or out of date.

import { Refusal, sendFeedback } from "./client.js";
import { action, element } from "./dom.js";
import { currentKey } from "./options.js";

export function feedbackButtons(source) {
  const note = element("small", { role: "status" });
  const buttons = ["Right", "Wrong", "Out of date"].map((label) =>
    action(() => mark(label), { "aria-pressed": false }, label),
  );

  async function mark(label) {
    try {
      await sendFeedback(source, label, { key: currentKey() });
      for (const button of buttons) button.ariaPressed = button.textContent === label;
      note.textContent = "Noted for later questions.";
    } catch (error) {
      const reason = error instanceof Refusal ? error.message : "The server cannot be reached.";
      note.textContent = `Not noted. ${reason}`;
    }
  }

  const group = { class: "feedback", role: "group", "aria-label": `Feedback on ${source}` };
  return element("div", group, buttons, note);
}
