// @ts-check
"use strict";

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Copies through a selection, which needs no secure context.
 * @param {string} text
 * @returns {boolean} whether the browser agreed
 */
function copyBySelection(text) {
  const field = document.createElement("textarea");
  field.className = "unseen";
  field.readOnly = true;
  field.value = text;
  document.body.append(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  return copied;
}

/**
 * Copies the command that is shown beside a button.
 * @param {HTMLElement} button
 * @returns {Promise<void>}
 */
async function copy(button) {
  const command = /** @type {HTMLElement} */ (button.previousElementSibling);
  const text = command.textContent ?? "";
  let copied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // The clipboard is absent over plain HTTP, and can be refused anywhere.
    copied = copyBySelection(text);
    button.focus();
  }
  if (!copied) getSelection()?.selectAllChildren(command);
  button.textContent = copied ? "Copied" : "Press Ctrl+C";
  byId("announcement").textContent = copied ? "The command is copied." : "The command is selected. Press Ctrl+C to copy it.";
  setTimeout(() => {
    button.textContent = "Copy";
    byId("announcement").textContent = "";
  }, 2000);
}

/**
 * @param {HTMLElement} form
 * @returns {void}
 */
function startFilters(form) {
  const namespace = /** @type {HTMLSelectElement} */ (byId("namespace"));
  const cause = /** @type {HTMLSelectElement} */ (byId("cause"));
  const cards = [.../** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll(".incident"))];

  /** @returns {void} */
  function apply() {
    for (const card of cards) {
      /** @type {string[]} */
      const namespaces = JSON.parse(card.dataset.namespaces ?? "[]");
      card.hidden =
        (namespace.value !== "" && !namespaces.includes(namespace.value)) ||
        (cause.value !== "" && card.dataset.cause !== cause.value);
    }
    const shown = cards.filter((card) => !card.hidden).length;
    byId("shown").textContent = `${shown} of ${cards.length} shown`;
    byId("no-match").hidden = shown > 0;
  }

  form.addEventListener("change", apply);
  // A browser restores the choices after a reload without a change event.
  addEventListener("pageshow", apply);
  byId("clear").addEventListener("click", () => {
    namespace.value = cause.value = "";
    apply();
  });
  const fold = byId("fold");
  let open = cards.every((card) => card.open);
  fold.textContent = open ? "Collapse all" : "Expand all";
  fold.addEventListener("click", () => {
    open = !open;
    for (const card of cards) card.open = open;
    fold.textContent = open ? "Collapse all" : "Expand all";
  });
  form.hidden = false;
  apply();
}

/**
 * Opens the section that a link points into, which not every browser does.
 * @param {string} hash
 * @returns {void}
 */
function reveal(hash) {
  const section = document.getElementById(hash.slice(1))?.closest("details");
  if (section) section.open = true;
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  if (target.matches(".copy")) void copy(target);
  reveal(target.closest("a")?.hash ?? "");
});
document.body.classList.add("scripted");
if (document.getElementById("filters")) startFilters(byId("filters"));
reveal(location.hash);
