// Finding elements, and bringing the page up to date without disturbing the user's hands.

/**
 * Returns the element that the page always has under this id.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Returns the nearest element of a selector around an event's target.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function around(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * Returns every element of a selector.
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
export function all(selector) {
  return Array.from(document.querySelectorAll(selector));
}

/**
 * Makes each element of the server's HTML the likeness of the page's element of that id.
 * Elements that stay keep their focus, their scrolling and what was typed in them.
 * @param {string} html
 */
export function update(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const focused = document.activeElement;
  for (const fresh of Array.from(template.content.children)) {
    const standing = document.getElementById(fresh.id);
    if (standing) morph(standing, fresh);
  }
  if (focused && !focused.isConnected) {
    (document.getElementById(focused.id) ?? all("main")[0])?.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("updated"));
}

/**
 * @param {ChildNode} standing
 * @param {ChildNode} fresh
 */
function morph(standing, fresh) {
  if (standing.isEqualNode(fresh)) return;
  if (!(standing instanceof Element && fresh instanceof Element && isSame(standing, fresh))) {
    standing.replaceWith(fresh);
    return;
  }
  if (standing.hasAttribute("data-keep")) return;
  const isTypedIn = standing === document.activeElement && standing.hasAttribute("data-live");
  if (standing instanceof HTMLInputElement && fresh instanceof HTMLInputElement) {
    const hasMoved = standing.defaultValue !== fresh.defaultValue;
    if (hasMoved || standing.defaultChecked !== fresh.defaultChecked) {
      standing.checked = fresh.defaultChecked;
    }
    copyAttributes(standing, fresh);
    if (hasMoved && !isTypedIn) standing.value = fresh.defaultValue;
    return;
  }
  copyAttributes(standing, fresh);
  const chosen = fresh instanceof HTMLSelectElement ? fresh.value : null;
  const [olds, news] = [Array.from(standing.childNodes), Array.from(fresh.childNodes)];
  for (const [at, child] of news.entries()) {
    const old = olds[at];
    if (old) morph(old, child);
    else standing.append(child);
  }
  for (const child of olds.slice(news.length)) child.remove();
  if (standing instanceof HTMLSelectElement && chosen !== null) standing.value = chosen;
}

/**
 * @param {Element} first
 * @param {Element} second
 */
function isSame(first, second) {
  const keys = ["id", "name", "type", "data-keep"];
  return (
    first.tagName === second.tagName &&
    keys.every((key) => first.getAttribute(key) === second.getAttribute(key))
  );
}

/**
 * @param {Element} standing
 * @param {Element} fresh
 */
function copyAttributes(standing, fresh) {
  for (const name of standing.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) standing.removeAttribute(name);
  }
  for (const { name, value } of Array.from(fresh.attributes)) {
    if (standing.getAttribute(name) !== value) standing.setAttribute(name, value);
  }
}
