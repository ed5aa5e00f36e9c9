// Dragging categories between groups.

import { all, around, byId } from "./dom.js";
import { act, follow, isChanging } from "./server.js";

/**
 * The categories in the air, and the group that they are over.
 * @type {{values: string[], over?: string} | null}
 */
let drag = null;

export function isDraggingCategories() {
  return drag !== null;
}

function boxes() {
  return /** @type {HTMLInputElement[]} */ (all(".chip input"));
}

/**
 * @param {string[]} values
 * @param {string | undefined} to
 */
function operation(values, to) {
  return { ...JSON.parse(byId("groups").dataset.operation ?? "{}"), values, to };
}

function highlight() {
  for (const row of all("[data-to]")) row.classList.toggle("target", row.dataset.to === drag?.over);
}

document.addEventListener("updated", highlight);

document.addEventListener("dragstart", (event) => {
  const own = around(event, ".chip")?.querySelector("input");
  if (!own) return;
  if (isChanging()) return event.preventDefault();
  const moving = own.checked ? boxes().filter((each) => each.checked) : [own];
  const over = around(event, "[data-to]")?.dataset.to;
  drag = { values: moving.flatMap((each) => JSON.parse(each.value)), over };
  event.dataTransfer?.setData("application/x-binrules", "categories");
});

document.addEventListener("dragover", (event) => {
  const to = around(event, "[data-to]")?.dataset.to;
  if (!drag || !to) return;
  event.preventDefault();
  if (to === drag.over) return;
  drag.over = to;
  highlight();
  follow("preview", operation(drag.values, to));
});

document.addEventListener("drop", async (event) => {
  const to = around(event, "[data-to]")?.dataset.to;
  if (!drag || !to) return;
  event.preventDefault();
  const asked = { verb: "edit", operation: operation(drag.values, to) };
  drag = null;
  highlight();
  if (await act(asked, byId("bins-error"))) {
    /** @type {HTMLFormElement | null} */ (document.querySelector("#groups"))?.reset();
  } else follow("screen");
});

document.addEventListener("dragend", () => {
  if (drag) follow("screen");
  drag = null;
});

document.addEventListener("click", (event) => {
  if (!around(event, "#select-found")) return;
  for (const each of boxes()) each.checked = true;
  document.dispatchEvent(new Event("updated"));
});
