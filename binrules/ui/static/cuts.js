// Moving, adding and removing cuts on the chart. The server says where a cut may stop.

import { all, around, byId } from "./dom.js";
import { act, follow, isChanging } from "./server.js";

/** @typedef {[value: number, position: number, label: string]} Stop */

/**
 * The cut that is being moved, the stops between its neighbours, and the one that it is at.
 * @type {{handle: HTMLElement, cut: number, stops: Stop[], at: number} | null}
 */
let move = null;
/** @type {number | null} */
let grabbedAt = null;

const LONG_STEP = 5;
// A click that slips by fewer pixels than this is no drag.
const SLIP = 3;

export function isMovingCut() {
  return move !== null;
}

/** @returns {Stop[]} */
function stops() {
  return JSON.parse(byId("plot").dataset.stops ?? "[]");
}

function cuts() {
  return all("[data-cut]").map((each) => Number(each.dataset.cut));
}

/**
 * @param {string} action
 * @param {number[]} values
 */
function operation(action, ...values) {
  const feature = JSON.parse(byId("chart").dataset.operation ?? "{}");
  return { ...feature, action, values: values.map(String) };
}

/**
 * @param {string} action
 * @param {number[]} values
 */
async function edit(action, ...values) {
  const asked = { verb: "edit", operation: operation(action, ...values) };
  if (!(await act(asked, byId("bins-error")))) follow("screen");
}

/**
 * Returns how far across the plot the pointer is, in per cent.
 * @param {MouseEvent} event
 */
function across(event) {
  const { left, width } = byId("plot").getBoundingClientRect();
  return (100 * (event.clientX - left)) / width;
}

/**
 * @param {Stop[]} among
 * @param {number} position
 */
function nearest(among, position) {
  const distances = among.map((each) => Math.abs(each[1] - position));
  return distances.indexOf(Math.min(...distances));
}

/** @param {HTMLElement} handle */
function begin(handle) {
  const cut = Number(handle.dataset.cut);
  const low = Math.max(...cuts().filter((each) => each < cut));
  const high = Math.min(...cuts().filter((each) => each > cut));
  const between = stops().filter(([value]) => low < value && value < high);
  return { handle, cut, stops: between, at: between.findIndex(([value]) => value === cut) };
}

/** @param {number} at */
function moveTo(at) {
  const stop = move?.stops[at];
  if (!move || !stop || at === move.at) return;
  move.at = at;
  drawMove();
  follow("preview", operation("move-cut", move.cut, stop[0]));
}

/** Keeps the handle under the pointer, although the answers come a little behind it. */
function drawMove() {
  const stop = move?.stops[move.at];
  if (!move || !stop) return;
  move.handle.style.left = `${stop[1]}%`;
  move.handle.firstElementChild?.replaceChildren(stop[2]);
}

/** @param {boolean} keeps */
function finish(keeps) {
  if (!move) return;
  const [cut, to] = [move.cut, move.stops[move.at]?.[0] ?? move.cut];
  move = grabbedAt = null;
  if (keeps && to !== cut) edit("move-cut", cut, to);
  else follow("screen");
}

/** @param {HTMLElement} handle */
function type(handle) {
  /** @type {HTMLInputElement} */ (byId(handle.dataset.typed ?? "")).select();
}

/**
 * Returns the stop at which a click would split a bin.
 * @param {MouseEvent} event
 */
function splitUnder(event) {
  const plot = around(event, "[data-stops]");
  if (!plot || move || around(event, ".cut, label") || isChanging()) return undefined;
  const stop = stops()[nearest(stops(), across(event))];
  const isInside = across(event) >= 0 && across(event) <= Number(plot.dataset.width);
  return isInside && stop && !cuts().includes(stop[0]) ? stop : undefined;
}

document.addEventListener("updated", drawMove);

document.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  const [handle, split] = [around(event, "[data-cut]"), splitUnder(event)];
  if (split) {
    byId("ghost").hidden = true;
    edit("add-cut", split[0]);
  } else if (handle) {
    if (move?.handle !== handle) finish(true);
    if (isChanging()) return;
    move ??= begin(handle);
    grabbedAt = event.clientX;
    handle.setPointerCapture(event.pointerId);
  }
});

document.addEventListener("pointermove", (event) => {
  if (move && grabbedAt !== null && Math.abs(event.clientX - grabbedAt) >= SLIP) {
    grabbedAt = Number.NEGATIVE_INFINITY;
    moveTo(nearest(move.stops, across(event)));
  }
  const [ghost, split] = [document.getElementById("ghost"), splitUnder(event)];
  if (!ghost) return;
  ghost.hidden = !split;
  ghost.style.left = `${split?.[1]}%`;
  ghost.firstElementChild?.replaceChildren(`Split at ${split?.[2]}`);
});

document.addEventListener("pointerup", () => grabbedAt !== null && finish(true));
document.addEventListener("pointercancel", () => grabbedAt !== null && finish(false));
document.addEventListener("focusout", (event) => event.target === move?.handle && finish(true));

document.addEventListener("dblclick", (event) => {
  const handle = around(event, "[data-cut]");
  if (handle) type(handle);
});

document.addEventListener("keydown", (event) => {
  const handle = around(event, "[data-cut]");
  if (!handle || isChanging() || event.altKey || event.ctrlKey || event.metaKey) return;
  const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (step) {
    move ??= begin(handle);
    const at = move.at + step * (event.shiftKey ? LONG_STEP : 1);
    moveTo(Math.min(Math.max(at, 0), move.stops.length - 1));
  } else if (event.key === "Escape") finish(false);
  else if (event.key === "Enter" && move) finish(true);
  else if (event.key === "Enter") type(handle);
  else if (event.key === "Delete" || event.key === "Backspace") {
    move = null;
    edit("remove-cut", Number(handle.dataset.cut));
  } else return;
  event.preventDefault();
});
