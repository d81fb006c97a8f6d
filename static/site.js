// Copy buttons start hidden, since they do nothing without this script.
function showCopyButtons() {
  for (const button of document.querySelectorAll("[data-copy][hidden]")) button.hidden = false;
}
showCopyButtons();
document.addEventListener("htmx:afterSwap", showCopyButtons);

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const label = (button.dataset.label ??= button.textContent);
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent.trim());
    button.textContent = "Copied";
  } catch {
    // The clipboard needs https, so select the text for the reader to copy.
    getSelection().selectAllChildren(source);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = label), 1500);
});

// htmx drops error responses. A refusal that comes as a fragment is meant to be read.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if ([400, 409, 413, 422, 429, 503].includes(detail.xhr.status) && !/^\s*<!doctype/i.test(detail.xhr.response)) {
    detail.shouldSwap = true;
    detail.isError = false;
  }
});

// The search box shows only the search page's own fragments, never a proxy's error or its sign-in page.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr, requestConfig } = detail;
  if (requestConfig.elt.id !== "search-input" || xhr.getResponseHeader("X-Search-Fragment")) return;
  detail.shouldSwap = false;
  detail.isError = true;
});

function showFailure({ detail }) {
  if (detail.target.id === "suggestions") {
    const textContent = "Suggestions are not available. Press Enter to search.";
    detail.target.replaceChildren(Object.assign(document.createElement("p"), { textContent }));
    return;
  }
  document.getElementById("request-failed")?.remove();
  const notice = Object.assign(document.createElement("p"), {
    id: "request-failed",
    className: "notice bad",
    role: "alert",
    textContent: "That request failed. Nothing on this page was lost; try again.",
  });
  detail.target.before(notice);
}
document.addEventListener("htmx:responseError", showFailure);
document.addEventListener("htmx:sendError", showFailure);
document.addEventListener("htmx:afterSwap", () => document.getElementById("request-failed")?.remove());

// When the control that had the focus is swapped away, the keyboard goes on from what replaced it.
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (document.activeElement !== document.body || target.id !== "results") return;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
});

// "/" goes to the search box, the arrow keys walk its suggestions, and Escape closes them.
document.addEventListener("keydown", (event) => {
  const input = document.getElementById("search-input");
  if (!input || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && !event.target.closest("input, textarea, select, [contenteditable]")) {
    event.preventDefault();
    input.focus();
    input.select();
  } else if (input.form.contains(event.target)) {
    const stops = [input, ...input.form.querySelectorAll(".suggestions a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    if (event.key === "Escape" && stops.length > 1) {
      input.focus();
      input.form.querySelector(".suggestions").replaceChildren();
    } else if (!step) return;
    event.preventDefault();
  }
});
