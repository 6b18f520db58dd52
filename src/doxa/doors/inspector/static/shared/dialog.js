// A question that must be answered before an act.

import { fill, h } from "./dom.js";
import { button, problem } from "./widgets.js";

/** Gives what `act` gives, or null if it is called off. A refusal is shown, and it stays open. */
export function ask({ title, body, verb, danger = false, act }) {
  return new Promise((resolve) => {
    let result = null;
    const refusal = h("div");
    const submit = h(`button.${danger ? "danger" : "primary"}`, { type: "submit" }, verb);
    const cancel = button("Cancel", () => dialog.close());

    async function onsubmit(event) {
      event.preventDefault();
      if (submit.disabled) return;
      submit.disabled = cancel.disabled = true;
      try {
        result = await act();
        dialog.close();
      } catch (error) {
        fill(refusal, problem(error));
        submit.disabled = cancel.disabled = false;
        submit.focus();
      }
    }
    function onclose() {
      dialog.remove();
      resolve(result);
    }
    const oncancel = (event) => submit.disabled && event.preventDefault();
    const form = h(
      "form",
      { onsubmit, autocomplete: "off" },
      h("h2", title),
      h("div.body", body),
      refusal,
      h("div.buttons", cancel, submit),
    );
    const dialog = h("dialog", { "aria-label": title, onclose, oncancel }, form);
    dialog.addEventListener("click", (event) => event.target.closest("a") && dialog.close());
    document.body.append(dialog);
    dialog.showModal();
    (form.querySelector("textarea, select, input:not([type=checkbox])") ?? submit).focus();
  });
}
