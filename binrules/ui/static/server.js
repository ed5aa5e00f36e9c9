// Asking the server, which renders every screen. Requests take turns, and errors are shown in place.

import { all, byId, update } from "./dom.js";

/** @typedef {Record<string, unknown>} Fields */

const UNREACHABLE =
  "The editor isn't answering. Your changes are kept: start binrules ui again, and open its new address.";
const STALE = 409;
const POLL_MS = 1500;
const PATIENCE_MS = 300;

class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

let queue = Promise.resolve(true);
let waiting = 0;
let changing = 0;

/** Tells whether the card is being changed, so that the bins on the screen may be out of date. */
export function isChanging() {
  return changing > 0;
}

/**
 * Returns what a route answers for the place in view.
 * @param {string} route
 * @param {Fields} [body]
 * @param {string} [place]
 */
async function ask(route, body, place = location.search) {
  const { revision } = byId("screen").dataset;
  const request = { headers: revision ? { "x-revision": revision } : undefined };
  const posted = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(route + place, { ...request, ...posted }).catch(() => {
    throw new Refusal(UNREACHABLE, 0);
  });
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response.text();
}

/**
 * Does some work once the earlier work is done, and says whether it succeeded.
 * @param {() => Promise<void>} work
 * @param {Element | null} [errors] Where to explain a failure, if not in the alert.
 */
function inTurn(work, errors) {
  waiting += 1;
  document.body.ariaBusy = "true";
  queue = queue.then(async () => {
    const timer = setInterval(showProgress, PATIENCE_MS);
    let isDone = false;
    try {
      await work();
      isDone = true;
    } catch (error) {
      const message = error instanceof Error ? error.message : String(error);
      if (errors?.isConnected) errors.textContent = message;
      else alert(message);
    }
    clearInterval(timer);
    waiting -= 1;
    byId("progress").hidden = true;
    const isPending = all("main[data-pending]:not([data-pending='0'])").length > 0;
    if (!waiting && isPending && (isDone || work !== survey)) inTurn(survey);
    if (!waiting) document.body.ariaBusy = "false";
    return isDone;
  });
  return queue;
}

async function showProgress() {
  const doing = await ask("status").then((text) => JSON.parse(text).doing, String);
  // The list of columns has a progress bar of its own.
  byId("progress").hidden = !waiting || (!changing && all("#surveying:not([hidden])").length > 0);
  byId("progress").textContent = `${doing || "Counting"}…`;
}

/**
 * @param {string} message
 * @param {() => void} [retry]
 */
function alert(message, retry) {
  const box = byId("alert");
  /** @type {HTMLElement} */ (box.firstElementChild).textContent = message;
  byId("retry").hidden = !retry;
  byId("retry").onclick = retry ?? null;
  box.hidden = false;
}

/** Bins the next few of the columns that the card leaves out. */
async function survey() {
  update(await ask("survey"));
}

/** Shows the place in the address as it is now. */
export function refresh() {
  return inTurn(async () => update(await ask("screen")));
}

/**
 * Goes to a place, if the `route` can show it.
 * @param {string} place
 * @param {{route?: string, errors?: Element | null}} [how]
 */
export function visit(place, { route = "screen", errors } = {}) {
  return inTurn(async () => {
    const html = await ask(route, undefined, place);
    history.pushState(null, "", place);
    update(html);
  }, errors);
}

/**
 * Changes the card, unless another tab has changed it first: the user is then asked.
 * @param {Fields} action
 * @param {Element | null} [errors]
 * @returns {Promise<boolean>}
 */
export function act(action, errors) {
  const weight = action.verb === "reason" ? 0 : 1; // A reason moves no bin.
  changing += weight;
  byId("alert").hidden = true;
  for (const each of all(".error[data-keep]")) each.textContent = "";
  let isApplied = false;
  const work = async () => {
    try {
      update(await ask("act", { ...action, revision: byId("screen").dataset.revision }));
      isApplied = true;
    } catch (error) {
      if (!(error instanceof Refusal && error.status === STALE)) throw error;
      update(await ask("screen"));
      byId("notices").replaceChildren();
      const retry = action.verb === "edit" || action.verb === "reason";
      const fate = retry ? "Your change is not applied yet." : "Look at it, and try again.";
      alert(`${error.message} ${fate}`, retry ? () => act(action) : undefined);
    } finally {
      changing -= weight;
    }
  };
  return inTurn(work, errors).then(() => isApplied);
}

/** @type {(() => Promise<void>) | null} */
let latest = null;

/**
 * Shows what a route answers. Of the requests that pile up while the user drags or types, only
 * the last is sent.
 * @param {string} route
 * @param {Fields} [body]
 */
export function follow(route, body) {
  const isQueued = latest !== null;
  latest = async () => update(await ask(route, body));
  if (isQueued) return;
  inTurn(async () => {
    const work = latest;
    latest = null;
    await work?.();
  });
}

/**
 * Shows the verdict on a formula, unless it has been typed over by the time of its turn.
 * @param {string} place
 * @param {Element} errors
 * @param {() => boolean} isWanted
 */
export function judgeFormula(place, errors, isWanted) {
  inTurn(async () => {
    if (!isWanted()) return;
    errors.textContent = "";
    const verdict = await ask("formula", undefined, place);
    if (isWanted()) byId("verdict").textContent = verdict;
  }, errors);
}

/**
 * Notices a change that another tab or program makes, unless the user `isOccupied`.
 * @param {() => boolean} isOccupied
 */
export function watch(isOccupied) {
  setInterval(async () => {
    if (waiting || document.hidden) return;
    const status = await ask("status").then(JSON.parse, () => alert(UNREACHABLE));
    if (status && status.stamp !== byId("screen").dataset.stamp && !waiting && !isOccupied()) {
      // An alert about the file as it was is out of date, unless it holds a change to apply.
      if ((await refresh()) && byId("retry").hidden) byId("alert").hidden = true;
    }
  }, POLL_MS);
}
