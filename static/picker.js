// A changed role draws the whole form again. This keeps what the visitor was doing meanwhile:
// their other answers, what they had unfolded, and where each table and the page were scrolled to.
let kept = null;
let unsentChanges = false;

const listen = (name, listener) => document.addEventListener(name, listener, { capture: true });
const ANSWERS = "select[id], textarea[id], input[id]:not([type=hidden], [type=file])";

listen("change", ({ target }) => {
  if (target.closest("#roles")) unsentChanges = true;
});
listen("htmx:beforeRequest", ({ target }) => {
  if (target.id === "roles") unsentChanges = false;
});
// In admin a worker makes the preview, and a second change waits for it.
listen("htmx:confirm", (event) => {
  if (event.target.id === "roles" && event.target.querySelector("#progress")) event.preventDefault();
});

listen("htmx:beforeSwap", ({ detail }) => {
  const form = detail.target;
  if (!form.querySelector("#roles")) return;
  const anchor = document.activeElement.closest("[id]") ?? form;
  kept = {
    answers: [...form.querySelectorAll(ANSWERS)].map(({ id, value, checked }) => ({ id, value, checked })),
    scrolls: [...form.querySelectorAll(".scroll[id]")].map(({ id, scrollLeft }) => ({ id, scrollLeft })),
    unfolded: [...form.querySelectorAll("details[id][open]")].map(({ id }) => ({ id, open: true })),
    anchor: { id: anchor.id, top: anchor.getBoundingClientRect().top },
    caret: [anchor.selectionStart, anchor.selectionEnd],
  };
});

listen("htmx:afterSwap", () => {
  if (!kept) return;
  for (const { id, ...state } of [...kept.answers, ...kept.scrolls, ...kept.unfolded]) {
    Object.assign(document.getElementById(id) ?? {}, state);
  }
  const anchor = document.getElementById(kept.anchor.id);
  if (anchor) {
    anchor.focus({ preventScroll: true });
    if (Number.isInteger(kept.caret[0])) anchor.setSelectionRange(...kept.caret);
    window.scrollBy(0, anchor.getBoundingClientRect().top - kept.anchor.top);
  }
  kept = null;
});

listen("htmx:afterSettle", () => {
  const roles = document.getElementById("roles");
  if (unsentChanges && roles && !roles.querySelector("#progress")) htmx.trigger(roles, "change");
});
