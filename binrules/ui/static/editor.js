// The editor's links, forms and keys. Every figure on the page comes from the server.

import { isDraggingCategories } from "./categories.js";
import { isMovingCut } from "./cuts.js";
import { all, around, byId } from "./dom.js";
import { act, follow, isChanging, judgeFormula, refresh, visit, watch } from "./server.js";

const TYPED_IN = "input:not([type=checkbox], [type=range]), select";
const TYPING_PAUSE_MS = 400;

/**
 * Returns the address with some of its parts changed.
 * @param {Record<string, string>} changes
 */
function placeWith(changes) {
  const place = new URLSearchParams(location.search);
  for (const [key, value] of Object.entries(changes)) {
    if (value) place.set(key, value);
    else place.delete(key);
  }
  return `?${place}`;
}

/**
 * Returns a form's fields. A tick's value is JSON, and a setting that wasn't touched is left out.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
function fieldsOf(form, submitter) {
  const fields = JSON.parse(form.dataset.operation ?? "{}");
  for (const each of /** @type {HTMLInputElement[]} */ (Array.from(form.elements))) {
    const isUnused = each.type === "submit" ? each !== submitter : !isSet(each);
    if (!each.name || isUnused) continue;
    const value = each.type === "checkbox" ? JSON.parse(each.value) : each.value;
    const [group, key] = each.name.split(".");
    if (each.name === "values") fields.values = (fields.values ?? []).concat(value);
    else if (!key) fields[each.name] = value;
    else if (isTouched(each)) fields[group] = { ...fields[group], [key]: value };
  }
  return fields;
}

/** @param {HTMLInputElement} field */
function isSet(field) {
  return field.type === "checkbox" ? field.checked : field.value.trim() !== "";
}

/** @param {HTMLInputElement | HTMLSelectElement} field */
function isTouched(field) {
  if (field instanceof HTMLSelectElement) return !field.selectedOptions[0]?.defaultSelected;
  return field.value !== field.defaultValue;
}

/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function submit(form, submitter) {
  const { verb, confirm: question, errors: errorsId } = form.dataset;
  const errors = errorsId ? byId(errorsId) : form.querySelector(".error");
  const fields = fieldsOf(form, submitter);
  if (!verb) {
    visit(placeWith({ view: "feature", search: "", ...fields }), { route: "derive", errors });
    return;
  }
  if (sending.has(form) || (question && !confirm(question))) return;
  // While the card changes, a form may name bins that are about to move.
  if (verb === "edit" && isChanging()) {
    if (errors) errors.textContent = "The last change was still being counted. Try this again.";
    return;
  }
  sending.add(form);
  const isDone = await act(
    verb === "edit" ? { verb, operation: fields } : { verb, ...fields },
    errors,
  );
  sending.delete(form);
  const isChoice = "auto" in form.dataset && form.querySelector("select, [type=checkbox]");
  if (isDone || isChoice) form.reset();
}

/** Marks the ticked bins on the chart, and enables the buttons that have enough ticks. */
function showTicks() {
  for (const each of all("[data-bin]")) {
    each.classList.toggle("selected", all(`#bin-${each.dataset.bin}:checked`).length > 0);
  }
  for (const button of /** @type {HTMLButtonElement[]} */ (all("[data-needs]"))) {
    const ticked = Array.from(button.form?.elements ?? []).filter((e) => e.matches(":checked"));
    button.disabled = ticked.length < Number(button.dataset.needs);
  }
}

document.addEventListener("updated", showTicks);
document.addEventListener("reset", () => setTimeout(showTicks));

document.addEventListener("submit", (event) => {
  event.preventDefault();
  submit(/** @type {HTMLFormElement} */ (event.target), event.submitter);
});

document.addEventListener("change", (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  showTicks();
  if (field.form && "auto" in field.form.dataset) submit(field.form, null);
});

let keystrokes = 0;

/**
 * Checks a derived feature once the typing pauses.
 * @param {HTMLFormElement} form
 */
function checkAsTyped(form) {
  const [keystroke, fields] = [++keystrokes, fieldsOf(form, null)];
  const errors = /** @type {Element} */ (form.querySelector(".error"));
  const isWanted = () => keystroke === keystrokes && form.isConnected;
  byId("verdict").replaceChildren();
  if (!fields.formula) return errors.replaceChildren();
  const place = placeWith({ feature: "", ...fields });
  setTimeout(() => isWanted() && judgeFormula(place, errors, isWanted), TYPING_PAUSE_MS);
}

document.addEventListener("input", (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (field.form?.id === "derive") checkAsTyped(field.form);
  const key = field.dataset.place;
  if (!key) return;
  history.replaceState(null, "", placeWith({ [key]: field.value }));
  follow(key === "cutoff" ? "cutoff" : "screen");
});

document.addEventListener("click", (event) => {
  const link = around(event, "a[href^='?']");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    // The slider moves without a new screen, so the links don't know where it is.
    const place = new URLSearchParams(link.getAttribute("href") ?? "");
    const cutoff = new URLSearchParams(location.search).get("cutoff");
    if (cutoff) place.set("cutoff", cutoff);
    // Saving is one key away once its diff is in view.
    visit(`?${place}`).then(() => link.id === "review" && all("#write")[0]?.focus());
  }
  const copier = around(event, "[data-copy]");
  if (copier) {
    const text = byId(copier.dataset.copy ?? "").textContent ?? "";
    navigator.clipboard.writeText(text).then(() => copier.replaceChildren("Copied"));
  }
  if (around(event, "#dismiss")) byId("alert").hidden = true;
  around(event, "#notices p")?.remove();
});

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.altKey || event.isComposing) return;
  const field = /** @type {HTMLInputElement | null} */ (around(event, TYPED_IN));
  const isTyping = field !== null && (field.tagName === "SELECT" || isTouched(field));
  const key = event.key.toLowerCase();
  /** @type {HTMLElement | undefined} */
  let target;
  if (event.ctrlKey || event.metaKey) {
    if (key === "s") target = byId("review");
    else if (isTyping && field.tagName !== "SELECT") return;
    else if (key === "y" || (key === "z" && event.shiftKey)) target = byId("redo");
    else if (key === "z") target = byId("undo");
  } else if (field && key === "escape") {
    if (field.form && "auto" in field.form.dataset) field.form.reset();
    all("main")[0]?.focus({ preventScroll: true });
  } else if (field?.type === "search" && key === "enter") {
    // What was just typed may not have been searched for yet.
    refresh().then(() => use(all(".list tbody th a, .chip input")[0]));
  } else if (!field) {
    target = all("[data-key]").find((each) => each.dataset.key === event.key);
  }
  if (!target) return;
  event.preventDefault();
  use(target);
});

/** @param {HTMLElement | undefined} control */
function use(control) {
  if (control?.matches("a, button")) control.click();
  else control?.focus();
}

window.addEventListener("popstate", refresh);
refresh();
watch(() => isMovingCut() || isDraggingCategories());
