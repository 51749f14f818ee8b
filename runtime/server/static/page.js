// The page is the handheld: it shows the simulated glass, motor and LED, and stands in for its world.

import { call, events, get } from "./api.js";
import { wireButtons } from "./buttons.js";
import { signedIn } from "./sign-in.js";
import { Speaker } from "./sound.js";
import { addLine, follow, showHistory } from "./transcript.js";

const $ = (selector) => document.querySelector(selector);
const speaker = new Speaker();
const report = (message) => addLine("fault", message);
const MAIN = "/api/conversations/main";
const setHandsFree = wireButtons(report);
let hapticTimer;

const handlers = {
  frame({ png, width }) {
    $("#screen").src = `data:image/png;base64,${png}`;
    $("#screen").classList.toggle("fine", width > 128);
  },
  sound: ({ pcm, rate }) => speaker.play(pcm, rate),
  hands_free: ({ on }) => setHandsFree(on),
  hush: () => speaker.stop(),
  glow({ accent, led }) {
    document.documentElement.style.setProperty("--accent", `rgb(${accent})`);
    $("#led").hidden = !led;
    if (led) $("#led").style.color = `rgb(${led})`;
  },
  haptic({ name }) {
    $("#haptic").textContent = `≋ ${name.replace("_", " ")}`;
    clearTimeout(hapticTimer);
    hapticTimer = setTimeout(() => ($("#haptic").textContent = ""), 1800);
  },
  motor({ steps }) {
    if (matchMedia("(prefers-reduced-motion)").matches) return;
    let delay = 0;
    for (const [strength, seconds] of steps) {
      const swing = [0, 3 * strength, -3 * strength, 0].map((x) => ({ translate: `${x}px` }));
      $("#shell").animate(swing, { delay, duration: 50, iterations: Math.ceil(seconds * 20) });
      delay += seconds * 1000;
    }
  },
  world({ state, typed }) {
    for (const input of $("#world").querySelectorAll("input")) {
      input[input.type === "range" ? "value" : "checked"] = state[input.name];
    }
    $("#battery output").textContent = `${Math.round(state.battery_percent)}%`;
    $("#computer").hidden = !state.host_attached;
    $("#computer").textContent = typed;
  },
};

function banner(text) {
  $("#banner").textContent = text;
  $("#banner").hidden = !text;
}

async function connect(signal) {
  await signedIn(() => {
    $("main").hidden = true;
    banner("");
  });
  if (signal.aborted) return;
  const about = await get("/api/about");
  document.title = $("#name").textContent = about.name;
  $("#about").textContent = about.model ?? "";
  $("#handheld").hidden = $("#world").hidden = !about.simulated;
  $("#menu").hidden = $("#menu-key").hidden = !about.buttons.includes("menu");
  const path = about.simulated ? "/api/sim/events" : "/api/events";
  const response = await call("GET", path, undefined, { signal });
  showHistory((await get(`${MAIN}/messages`)).messages);
  about.caveats.forEach((caveat) => addLine("aside", caveat));
  $("main").hidden = false;
  banner("");
  for await (const event of events(response)) (handlers[event.type] ?? follow)(event);
}

// One tab at a time is the handheld: two would both speak, and use up the browser's connections.
async function stayConnected(signal) {
  while (!signal.aborted) {
    try {
      await connect(signal);
    } catch (error) {
      if (error.status === 401) continue;
    } finally {
      if (signal === connection.signal) setHandsFree(false);
    }
    banner(signal.aborted ? "Inro is open in another tab. Click here to use this one." : "Inro is not running. Waiting for it…");
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

const tabs = new BroadcastChannel("inro");
let connection;
function takeOver() {
  connection?.abort();
  connection = new AbortController();
  const { signal } = connection;
  tabs.postMessage("mine");
  stayConnected(signal);
}
tabs.onmessage = () => connection?.abort();
addEventListener("hashchange", takeOver);

for (const type of ["pointerdown", "keydown"]) {
  addEventListener(type, () => {
    speaker.unlock();
    if (connection.signal.aborted) takeOver();
  });
}

$("#typing").addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = $("#text").value.trim();
  if (!text) return;
  $("#text").value = "";
  try {
    await call("POST", `${MAIN}/messages`, { text, aloud: true, interrupt: true });
  } catch (error) {
    if (error.status === 502) return; // stored, and its failure came as an event
    report(error.message);
    $("#text").value ||= text;
  }
});
$("#afresh").addEventListener("click", () => call("POST", `${MAIN}/new`).catch((e) => report(e.message)));
$("#world").addEventListener("change", ({ target }) => {
  const value = target.type === "range" ? target.valueAsNumber : target.checked;
  call("PUT", "/api/sim/world", { [target.name]: value }).catch((e) => report(e.message));
});

takeOver();
