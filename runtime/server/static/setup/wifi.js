// Choose a network. `wifi` is the answer of GET /api/wifi; `value()` suits POST /api/wifi, or is null.

import { get } from "../api.js";
import { button, explain, field, input, make, refuse } from "./fields.js";

const KEEP = Symbol();
const OTHER = Symbol();
const strength = (signal) => (signal >= 65 ? "strong" : signal >= 35 ? "fair" : "weak");

export function wifiPart(wifi, { ssid: typed = "", hidden: wasHidden = false } = {}) {
  const name = input({ value: typed ?? "" });
  const password = input({ type: "password" });
  const hidden = make("input", { type: "checkbox", checked: wasHidden });
  const options = make("div", { className: "options" });
  const status = make("p", { className: "note", role: "status" });
  const passwordField = field("Wi-Fi password", password);
  const other = make(
    "div",
    { className: "part" },
    field("Network name", name),
    make("label", { className: "check" }, hidden, "It is a hidden network"),
  );
  const group = `network-${name.id}`;
  let chosen;

  function choose(choice) {
    chosen = choice;
    other.hidden = choice !== OTHER;
    passwordField.hidden = choice !== OTHER && !choice?.secured;
  }

  function option(choice, label, detail) {
    const radio = make("input", { type: "radio", name: group, checked: choice === chosen, onchange: () => choose(choice) });
    return make("label", {}, radio, make("span", {}, label), detail && make("small", {}, detail));
  }

  function list({ near, current, saved }, wanted) {
    const usual = current || saved.length ? KEEP : undefined;
    choose(typeof wanted === "symbol" ? wanted : wanted ? (near.find((each) => each.ssid === wanted) ?? OTHER) : usual);
    options.replaceChildren(
      ...near.map((each) => option(each, each.ssid, strength(each.signal) + (each.secured ? "" : ", open"))),
      option(OTHER, "Another network"),
    );
    const keep = option(KEEP, current ? `Stay on ${current}` : saved.length ? "Keep the saved networks" : "No Wi-Fi for now");
    if (usual) options.prepend(keep);
    else options.append(keep);
  }

  async function lookAgain() {
    status.textContent = "";
    try {
      const found = await get("/api/wifi");
      list(found, chosen?.ssid ?? chosen);
      status.textContent = `Networks in range: ${found.near.length}.`;
    } catch (error) {
      status.textContent = explain(error);
    }
  }

  function value() {
    if (chosen === KEEP) return null;
    if (!chosen) refuse(options.querySelector("input"), "Choose a network.");
    if (chosen === OTHER && !name.value) refuse(name, "Type the network's name.");
    const secret = passwordField.hidden ? "" : password.value;
    if ((chosen.secured || secret) && new Blob([secret]).size < 8) refuse(password, "A Wi-Fi password has at least 8 characters.");
    return { ssid: chosen.ssid ?? name.value, password: secret, hidden: chosen === OTHER && hidden.checked };
  }

  list(wifi, wasHidden ? OTHER : typed);
  const networks = make("fieldset", {}, make("legend", {}, "Network"), options);
  const again = make("div", {}, button("Look again", lookAgain));
  return { element: make("div", { className: "part" }, networks, again, status, other, passwordField), value };
}
