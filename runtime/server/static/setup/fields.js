// Labelled controls. All text goes in as text.

let made = 0;

export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "role" || name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children.filter(Boolean));
  return element;
}

export const button = (label, onclick, className = "") => make("button", { type: "button", onclick, className }, label);

export const input = (properties = {}) =>
  make("input", { autocomplete: "off", autocapitalize: "none", spellcheck: false, ...properties });

// `options` are [value, label] pairs. A value that is not among them is added.
export function fill(list, options, value = "") {
  const all = options.some(([each]) => each === value) ? options : [[value, value], ...options];
  list.replaceChildren(...all.map(([each, label]) => new Option(label, each)));
  list.value = value;
  return list;
}

export const select = (options, value) => fill(make("select"), options, value);

export function field(label, control, hint = "") {
  control.id = `field-${++made}`;
  const help = make("p", { className: "hint", id: `${control.id}-hint`, hidden: !hint }, hint);
  control.setAttribute("aria-describedby", help.id);
  const shown = control.type === "password" ? withShow(control, label) : control;
  return make("div", { className: "field" }, make("label", { htmlFor: control.id }, label), shown, help);
}

function withShow(control, label) {
  const show = button("Show", () => {
    control.type = control.type === "password" ? "text" : "password";
    show.setAttribute("aria-pressed", control.type === "text");
  });
  show.setAttribute("aria-label", `Show ${label}`);
  show.setAttribute("aria-pressed", false);
  return make("div", { className: "secret" }, control, show);
}

export function refuse(control, message) {
  control.focus();
  throw new Error(message);
}

export const explain = (error) =>
  error instanceof TypeError ? "The device does not answer. Check that you are still connected to it." : error.message;
