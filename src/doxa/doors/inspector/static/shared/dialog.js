// A question that must be answered before an act.

import { fill, h } from "./dom.js";
import { DOUBLE_PRESS, isRepeat, notePress } from "./presses.js";
import { button, problem } from "./widgets.js";

/**
 * Gives what `act` gives, or null if it is called off. A refusal is shown, and it stays open,
 * unless what it asked about has changed: that is thrown.
 *
 * The press that opened it cannot answer it. Its button is off at first and never starts with the
 * focus. Enter answers from a field only once that is filled in, and never if the act is `final`.
 */
export function ask({ title, body, verb, danger = false, final = false, act }) {
  return new Promise((resolve, reject) => {
    let result = null;
    const refusal = h("div");
    const onclick = (event) => isRepeat(event) && event.preventDefault();
    const look = danger || final ? "danger" : "primary";
    const submit = h(`button.${look}`, { type: "submit", disabled: true, onclick }, verb);
    const cancel = button("Cancel", (event) => isRepeat(event) || dialog.close());

    async function onsubmit(event) {
      event.preventDefault();
      if (submit.disabled) return;
      notePress();
      submit.disabled = cancel.disabled = true;
      try {
        result = await act();
        dialog.close();
      } catch (error) {
        if (error.status === "changed") {
          reject(error);
          return dialog.close();
        }
        fill(refusal, problem(error));
        submit.disabled = cancel.disabled = false;
        submit.focus();
      }
    }
    function onkeydown(event) {
      if (event.key !== "Enter" || event.target.matches("textarea")) return;
      const typed = event.target.matches("input[type=text]") && event.target.value;
      const inField = event.target.matches("input, select");
      if (event.repeat || (inField && (final || !typed))) event.preventDefault();
    }
    function onclose() {
      dialog.remove();
      resolve(result);
    }
    const oncancel = (event) => cancel.disabled && event.preventDefault();
    const heading = h("h2", { tabindex: -1 }, title);
    const form = h(
      "form",
      { onsubmit, onkeydown, autocomplete: "off" },
      heading,
      h("div.body", body, final && h("p.hint", "This cannot be undone.")),
      refusal,
      h("div.buttons", cancel, submit),
    );
    const dialog = h("dialog", { "aria-label": title, onclose, oncancel }, form);
    dialog.addEventListener("click", (event) => {
      if (isRepeat(event) && event.target.closest("a, .check")) event.preventDefault();
      else if (event.target.closest("a")) dialog.close();
    });
    document.body.append(dialog);
    dialog.showModal();
    (form.querySelector("textarea, select, input:not([type=checkbox])") ?? heading).focus();
    setTimeout(() => (submit.disabled = false), DOUBLE_PRESS);
  });
}
