// Cards that are forms, for Settings and Peers.

import { explain } from "../setup/fields.js";
import { h, styles } from "./dom.js";

export const formStyles = () => Promise.all([styles("../setup/forms"), styles("forms")]);

// `submit` may return words of success, and what it throws is shown. With no `action` there is no button.
export function formCard({ title, about, action, submit }, ...content) {
  const status = h("p", { class: "note", role: "status" });
  const button = action && h("button", { class: "main" }, action);
  const tell = (text, kind = "") => Object.assign(status, { textContent: text ?? "", className: `note ${kind}` });
  let busy = false;

  async function attempt(work) {
    if (busy) return;
    busy = true;
    button?.setAttribute("aria-disabled", true);
    try {
      tell("");
      tell(await work(tell), "good");
    } catch (error) {
      tell(explain(error), "bad");
    }
    button?.removeAttribute("aria-disabled");
    busy = false;
  }

  const onsubmit = (event) => (event.preventDefault(), attempt(submit));
  const heading = h("div", {}, h("h2", { tabindex: -1 }, title), about && h("p", { class: "hint" }, about));
  const element = h("form", { class: "card form", "aria-label": title, onsubmit }, heading, content, status, button && h("div", { class: "row" }, button));
  return Object.assign(element, { attempt, tell });
}

export const listed = (name, detail, ...actions) => h("li", {}, h("div", {}, name, detail && h("small", {}, detail)), actions);

export const rowButton = (label, subject, onclick) => h("button", { type: "button", "aria-label": `${label} ${subject}`, onclick }, label);
