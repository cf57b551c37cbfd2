// Keys and clicks go to the server one at a time, and the page shows only what has been saved.

import { $, draw, element, placed, whole } from "./drawing.js";

const KEYS = {
  Enter: { do: "confirm" },
  x: { do: "delete" },
  Delete: { do: "delete" },
  d: { do: "turn" },
  u: { do: "undo" },
  ArrowLeft: { do: "move", by: -1 },
  ArrowRight: { do: "move", by: 1 },
};
const STOPPED =
  "That was not saved: the review has stopped. Everything before it is saved. " +
  "Run the same command again, and open the address that it prints.";

const start = await (await fetch("start")).json();
const player = new Audio();
const waiting = [];
let view = start.view;
let playedFrom_s = 0;

function complain(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

function play(from_s, to_s) {
  playedFrom_s = from_s;
  player.src = `sound?start_s=${from_s}&length_s=${Math.max(0.1, to_s - from_s)}`;
  player.play().catch(() => {}); // a browser refuses until the first key, and a later play ends it
}

function followPlayer() {
  $("playhead").hidden = player.paused;
  placed($("playhead"), view.window_s, playedFrom_s + player.currentTime);
  if (!player.paused) requestAnimationFrame(followPlayer);
}

function show() {
  draw(start, view, ({ number, stop }) => {
    send({ do: "show" }, { stop: stop ?? view.cursor.stop, vehicle: number });
  });
  complain(view.problem && `Your keys are saved, but: ${view.problem}`);
}

async function saved(key, changes) {
  const body = JSON.stringify({ ...key, cursor: { ...view.cursor, ...changes } });
  const headers = { "Content-Type": "application/json" };
  const answer = await fetch("key", { method: "POST", headers, body }).catch(() => null);
  if (!answer || answer.status === 404) throw new Error(STOPPED);
  if (answer.status === 409) location.reload();
  if (!answer.ok) throw new Error(`That was not saved: ${(await answer.json()).problem}`);
  return answer.json();
}

// Each key applies to where the one before it led, however fast they come.
async function send(key, changes = {}) {
  if (waiting.push([key, changes]) > 1) return;
  const before_s = view.time_s;
  document.body.ariaBusy = true;
  try {
    while (waiting.length) {
      view = await saved(...waiting[0]);
      waiting.shift();
    }
    show();
    if (view.time_s !== before_s) play(...view.play_s);
  } catch (error) {
    waiting.length = 0;
    show();
    complain(error.message);
  }
  document.body.ariaBusy = false;
}

function press(key) {
  if (Object.hasOwn(KEYS, key)) send(KEYS[key]);
  else if (key === " ") player.paused ? play(...view.play_s) : player.pause();
  else if (key === "w") play(...view.window_s);
  else if (key === "a") {
    if (!player.paused) send({ do: "add", time_s: playedFrom_s + player.currentTime });
  } else return false;
  return true;
}

function onKey(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const command = event.ctrlKey || event.metaKey;
  if (event.altKey || (command && key !== "z")) return;
  if (event.target.matches("button") && (key === "Enter" || key === " ")) return;
  // A key that is held down must not vouch for vehicles that nobody saw.
  const held = event.repeat && Object.hasOwn(KEYS, key) && KEYS[key].do !== "move";
  if (held || press(command ? "u" : key)) event.preventDefault();
}

function onTime(id, span, act) {
  $(id).onclick = (event) => {
    const { left, width } = $(id).getBoundingClientRect();
    const [from_s, to_s] = span();
    if (event.detail < 2) act(from_s + ((event.clientX - left) / width) * (to_s - from_s));
  };
}

document.title = `${start.name} · Wayside review`;
$("name").textContent = start.name;
$("map").hidden = $("two-microphones").hidden = !start.two_microphones;
start.classes.forEach((label, at) => {
  const button = element("button", "", ` ${label}`);
  const key = at < 9 ? String(at + 1) : `class ${at}`;
  if (at < 9) button.prepend(element("kbd", "", key));
  Object.assign(button.dataset, { key, vehicle: "" });
  KEYS[key] = { do: "label", label };
  $("classes").append(button);
});
for (const button of document.querySelectorAll("[data-key]")) {
  button.onclick = () => press(button.dataset.key);
}
for (const button of document.querySelectorAll("[data-order]")) {
  button.onclick = () => send({ do: "order" }, { order: button.dataset.order });
}
// A clicked button must not take the focus, or Enter would press it again.
document.onmousedown = (event) => event.target.closest("button") && event.preventDefault();
document.onkeydown = onKey;
onTime("pictures", () => view.window_s, (time_s) => send({ do: "add", time_s }));
onTime("ruler", () => view.window_s, (time_s) => play(time_s, view.window_s[1]));
onTime("overview", () => whole(start), (time_s) => send({ do: "seek", time_s }));
player.onplay = followPlayer;
window.onresize = show;
show();
document.body.ariaBusy = false;
