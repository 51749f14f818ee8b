// The frame: signing in, the one event stream, and the page that the hash names.

import { explain, get } from "../api.js";
import { h, toast } from "../dom.js";
import { controlLink } from "../remedy.js";
import { signedIn } from "../sign-in.js";
import { useZone } from "../times.js";
import { _ } from "../words.js";
import { showQuestion } from "./asking.js";
import { followAtmosphere } from "./atmosphere.js";
import { reviewDrafts } from "./forget-drafts.js";
import { icon } from "./icons.js";
import { installed } from "./installed.js";
import { follow, whileVisible } from "./stream.js";
import { guardAgainstThumbs } from "./thumbs.js";

const BROUGHT = Object.fromEntries(Object.entries(installed.pages).flatMap(([name, { title, within }]) => (within ? [] : [[name, _(title)]])));
const PAGES = {
  talk: _("Talk"),
  reminders: _("Reminders"),
  memory: _("Memory"),
  mind: _("Mind"),
  body: _("Body"),
  tools: _("Model tools"),
  usage: _("Usage"),
  ...BROUGHT,
  settings: _("Settings"),
};
const RINGING = {
  alarm: _("An alarm is ringing on the device."),
  timer: _("A timer is ringing on the device."),
  reminder: _("A reminder is ringing on the device."),
};
const IN_THE_BAR = 4;
const $ = (selector) => document.querySelector(selector);
const events = new EventTarget();
const lookAtAtmosphere = followAtmosphere(events);
const RESTART_MS = 3000; // saving a setting breaks the link for less
let about, visit, losing;

function buildNavigation() {
  const links = Object.entries(PAGES).map(([name, title]) => h("a", { href: `#/${name}` }, icon(name, installed.pages[name]?.icon), h("span", {}, title)));
  const more = h("button", { id: "more", type: "button", "aria-expanded": false, "aria-controls": "rest" }, icon("more"), _("More"));
  const open = (yes) => more.setAttribute("aria-expanded", yes);
  addEventListener("click", ({ target }) => open(more.contains(target) && more.getAttribute("aria-expanded") === "false"));
  $("nav").addEventListener("keydown", ({ key }) => key === "Escape" && (open(false), more.focus()));
  $("nav").append(...links.slice(0, IN_THE_BAR), more, h("div", { id: "rest" }, links.slice(IN_THE_BAR)));
  $("nav").ariaLabel = _("Pages");
  $("#skip").textContent = _("Skip to the page");
  $("#skip").onclick = () => $("main").focus();
}

async function showPage({ focus }) {
  const asked = location.hash.match(/^#\/(\w+)/)?.[1];
  const name = Object.hasOwn(PAGES, asked) ? asked : installed.pages[asked]?.within || "talk";
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const main = h("main", { tabindex: -1, "data-page": name, "aria-label": PAGES[name], "aria-busy": true });
  $("main").replaceWith(main);
  $("#rail").hidden = false;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  document.title = `${PAGES[name]} · ${about.name}`;
  scrollTo(0, 0);
  if (focus) main.focus({ preventScroll: true });
  try {
    const page = await import(name in BROUGHT ? `../${name}/page.js` : `./${name}.js`);
    if (!signal.aborted) await page.show(main, { signal, events, about });
  } catch (error) {
    if (signal.aborted) return;
    if (!error.status) console.error(error);
    const again = h("button", { onclick: () => location.reload() }, _("Try again"));
    const reason = [_("This page could not be shown. {reason}", { reason: explain(error) }), " ", controlLink(error)];
    main.replaceChildren(h("h1", {}, PAGES[name]), h("p", { class: "note bad", role: "alert" }, reason), h("div", {}, again));
    // A browser remembers a module that failed to load until the document is loaded again.
    events.addEventListener("reconnected", () => location.reload(), { signal });
  }
  main.removeAttribute("aria-busy");
}

function signedOut() {
  visit?.abort();
  visit = undefined;
  $("main").replaceWith(h("main", { hidden: true }));
  $("#rail").hidden = true;
  clearBanner();
}

async function enter() {
  await signedIn(signedOut);
  about = Object.assign(about ?? {}, await get("/api/about"));
  useZone(about.timezone);
  $("#name").textContent = about.name;
  $("#model").textContent = about.model ?? "";
  if (!visit) await lookAtAtmosphere();
}

function onEvent(event) {
  if (event.type === "asking" || (event.type === "open" && !event.resumed)) showQuestion(event, about);
  if (["open", "forgot"].includes(event.type)) reviewDrafts().catch(() => {}); // the next opening looks again
  if (event.type === "rang") toast(`${RINGING[event.kind] ?? ""} ${event.text}`);
  if (event.type !== "open") return events.dispatchEvent(new CustomEvent(event.type, { detail: event }));
  clearBanner();
  if (visit) events.dispatchEvent(new CustomEvent("reconnected", { detail: event }));
  else showPage({ focus: false });
}

function lost() {
  const tell = () => ($("#banner").textContent ||= _("Inro is not running, or out of reach. Reconnecting…"));
  losing ??= setTimeout(tell, visit ? RESTART_MS : 0);
}

function clearBanner() {
  losing = clearTimeout(losing);
  $("#banner").textContent = "";
}

function onHashChange(event) {
  if (!visit) return;
  if (!events.dispatchEvent(new CustomEvent("navigating", { cancelable: true, detail: event }))) return;
  if (/^#[^/]/.test(location.hash)) signedIn(signedOut).then(() => showPage({ focus: false }), lost); // a link's code
  else showPage({ focus: true });
}

// What was last used stays in view above them.
function makeRoomForNotices() {
  new ResizeObserver(() => {
    const { top, height } = $("#notices").getBoundingClientRect();
    document.documentElement.style.setProperty("--notices", `${height}px`);
    const used = $("main :focus")?.getBoundingClientRect();
    if (used?.bottom > top && used.top < top + height && used.height < top) scrollBy(0, used.bottom - top + 8);
  }).observe($("#notices"));
}

export function openPanel() {
  guardAgainstThumbs();
  makeRoomForNotices();
  buildNavigation();
  addEventListener("hashchange", onHashChange);
  const place = {};
  whileVisible(new AbortController().signal, (signal) => follow("/api/events", signal, { place, before: enter, event: onEvent, lost }));
}
