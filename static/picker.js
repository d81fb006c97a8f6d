// A changed role draws the whole form again. forms.js keeps the visitor's answers. This keeps
// what they had unfolded, and where each table and the page were scrolled to.
let kept = null;
let unsentChanges = false;

const listen = (name, listener) => document.addEventListener(name, listener, { capture: true });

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
    scrolls: [...form.querySelectorAll(".scroll[id]")].map(({ id, scrollLeft }) => ({ id, scrollLeft })),
    unfolded: [...form.querySelectorAll("details[id][open]")].map(({ id }) => ({ id, open: true })),
    anchor: { id: anchor.id, top: anchor.getBoundingClientRect().top },
  };
});

listen("htmx:afterSwap", () => {
  if (!kept) return;
  for (const { id, ...state } of [...kept.scrolls, ...kept.unfolded]) {
    Object.assign(document.getElementById(id) ?? {}, state);
  }
  const anchor = document.getElementById(kept.anchor.id);
  if (anchor) {
    anchor.focus({ preventScroll: true });
    window.scrollBy(0, anchor.getBoundingClientRect().top - kept.anchor.top);
  }
  kept = null;
});

listen("htmx:afterSettle", () => {
  const roles = document.getElementById("roles");
  if (unsentChanges && roles && !roles.querySelector("#progress")) htmx.trigger(roles, "change");
});
