// Shows one view of the review. Users' text only ever goes into textContent.

export const $ = (id) => document.getElementById(id);
const ARROWS = { right: "→", left: "←" };
const TAG_ROWS = 3;
const TICK_S = 10;

export function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function placed(node, [start_s, end_s], from_s, to_s = from_s) {
  const percent = (time_s) => `${(100 * (time_s - start_s)) / (end_s - start_s)}%`;
  node.style.setProperty("--from", percent(from_s));
  node.style.setProperty("--to", percent(to_s));
  return node;
}

export function whole(start) {
  return [start.recorded_s[0][0], start.recorded_s.at(-1)[1]];
}

// As a player shows it: 1:23, or 2:01:23.
function elapsed(seconds) {
  const all = Math.floor(seconds);
  const two = (number) => String(number).padStart(2, "0");
  const minutes = all < 3600 ? Math.floor(all / 60) : two(Math.floor(all / 60) % 60);
  return `${all < 3600 ? "" : `${Math.floor(all / 3600)}:`}${minutes}:${two(all % 60)}`;
}

function name(vehicle) {
  if (vehicle.label === "background") return vehicle.counted_as || "vehicle";
  return vehicle.label || "vehicle";
}

function styles(vehicle, view) {
  const chosen = vehicle.number === view.cursor.vehicle ? "chosen" : "";
  const way = Object.hasOwn(ARROWS, vehicle.direction) ? vehicle.direction : "";
  return `${vehicle.label === "background" ? "deleted" : way} ${chosen}`;
}

function drawOverview(start, view) {
  const span = (kind) => (times) => placed(element("div", kind), whole(start), ...times);
  $("overview").replaceChildren(
    ...start.recorded_s.map(span("recorded")),
    ...view.watched_s.map(span("watched")),
    span("here")([view.time_s]),
  );
}

function drawTags(view, choose) {
  $("tags").replaceChildren();
  const freeFrom = Array(TAG_ROWS).fill(-Infinity);
  for (const vehicle of view.vehicles) {
    const words = [ARROWS[vehicle.direction], name(vehicle), vehicle.settled && "✓"];
    const tag = element("button", `tag ${styles(vehicle, view)}`, words.filter(Boolean).join(" "));
    tag.tabIndex = -1;
    tag.onclick = () => choose(vehicle);
    $("tags").append(placed(tag, view.window_s, vehicle.time_s));
    const { left, right } = tag.getBoundingClientRect();
    let row = freeFrom.findIndex((free) => free <= left);
    if (row < 0) row = freeFrom.indexOf(Math.min(...freeFrom));
    freeFrom[row] = right + 2;
    tag.style.setProperty("--row", row);
  }
}

function drawMap(start, view) {
  const within = (kind, ...times) => placed(element("div", kind), view.window_s, ...times);
  for (const id of start.two_microphones ? ["map", "spectrogram"] : ["spectrogram"]) {
    const address = `${id}?start_s=${view.window_s[0]}`;
    if ($(id).getAttribute("src") !== address) {
      // The last picture must not stand under the new lines while this one loads.
      $(id).style.opacity = 0;
      $(id).onload = $(id).onerror = () => ($(id).style.opacity = 1);
      $(id).src = address;
    }
  }
  $("marks").replaceChildren(
    ...(view.cursor.order === "time" ? [within("stop", ...view.stop_s)] : []),
    ...view.watched_s.map((times) => within("watched", ...times)),
    ...view.vehicles.map((vehicle) => within(`line ${styles(vehicle, view)}`, vehicle.time_s)),
  );
  const ticks = [];
  const first = Math.max(0, Math.ceil((view.window_s[0] - view.file.start_s) / TICK_S) * TICK_S);
  const last = Math.min(view.window_s[1], view.file.end_s) - view.file.start_s;
  for (let at_s = first; at_s < last; at_s += TICK_S) {
    ticks.push(placed(element("span", "", elapsed(at_s)), view.window_s, view.file.start_s + at_s));
  }
  $("ruler").replaceChildren(...ticks);
}

function headline(vehicle, view) {
  if (!vehicle) {
    return `Nothing was counted in these ${Math.round(view.stop_s[1] - view.stop_s[0])} s`;
  }
  if (vehicle.label === "background") return "No vehicle: deleted";
  const parts = [vehicle.label || (vehicle.stop === null ? "Added: choose its class" : "A vehicle")];
  if (vehicle.direction) parts.push(`going ${vehicle.direction}`);
  if (vehicle.speed_kmh) parts.push(`${Math.round(vehicle.speed_kmh)} km/h`);
  return parts.join(", ");
}

function drawWords(view) {
  const vehicle = view.vehicles.find((one) => one.number === view.cursor.vehicle);
  const where = [`${elapsed(view.time_s - view.file.start_s)} in ${view.file.name}`, view.clock];
  if (vehicle?.counted_as) {
    const sure = vehicle.confidence === null ? "" : `, ${vehicle.confidence}% sure`;
    where.push(`counted as ${vehicle.counted_as}${sure}`);
  }
  $("what").textContent = headline(vehicle, view);
  $("where").textContent = where.filter(Boolean).join(" · ");
  $("confirm").textContent = vehicle ? "Confirm" : "Nothing passed";
  $("progress").textContent = view.progress;
  $("hint").textContent = view.hint;
  for (const button of document.querySelectorAll("[data-vehicle]")) button.disabled = !vehicle;
  for (const button of document.querySelectorAll("[data-order]")) {
    button.setAttribute("aria-pressed", button.dataset.order === view.cursor.order);
  }
}

// The server sends nothing for a recording that is no video.
function drawStills(view) {
  const stills = view.stills_s.map((time_s, at) => {
    const still = Object.assign(new Image(), { alt: ["Before", "Passing", "After"][at] });
    still.onload = () => ($("stills").hidden = false);
    still.onerror = () => {
      still.style.visibility = "hidden";
      if (at === 1 && still.isConnected) $("stills").hidden = true;
    };
    still.src = `still?start_s=${time_s}`;
    return still;
  });
  $("stills").replaceChildren(...stills);
}

export function draw(start, view, choose) {
  drawOverview(start, view);
  drawTags(view, choose);
  drawMap(start, view);
  drawWords(view);
  drawStills(view);
}
