// Says why a note or report was not sent, beside the button that was pressed.
const KEPT = "What you typed is still here";
const REASONS = {
  0: `The site could not be reached. ${KEPT}; send it again once you are online.`,
  401: `You are signed out. ${KEPT}; sign in on another tab, then send it again.`,
  403: "The site refused it. Copy your text, reload the page and send it again.",
  404: "This run is no longer in the index. Copy your text if you need it.",
  410: "This run has been withdrawn, so it takes no more notes or reports. Copy your text if you need it.",
  413: "It is far too long. Shorten it and send it again.",
  429: `You have sent too many requests. ${KEPT}; wait a while before you send it again.`,
};
const OUR_FAULT = `The site is busy or at fault. ${KEPT}; try again in a moment.`;

// These listen as an event comes down, ahead of htmx and of the site's general failure notice.
const listen = (name, listener) => document.addEventListener(name, listener, { capture: true });
const formOf = (event) => event.detail.requestConfig?.elt.closest("form[data-sends]");

function showFailure(event) {
  const form = formOf(event);
  if (!form) return;
  event.stopPropagation();
  form.querySelectorAll("[role=alert]").forEach((earlier) => earlier.remove());
  const notice = Object.assign(document.createElement("p"), {
    className: "notice bad",
    role: "alert",
    tabIndex: -1,
    textContent: `Your ${form.dataset.sends} was not sent. ${REASONS[event.detail.xhr.status] ?? OUR_FAULT}`,
  });
  form.lastElementChild.before(notice);
  notice.focus();
}
listen("htmx:responseError", showFailure);
listen("htmx:sendError", showFailure);

// A form that had expired comes back filled in, and is meant to be read.
listen("htmx:beforeSwap", (event) => {
  const { xhr, target } = event.detail;
  if (formOf(event) && xhr.status === 403 && xhr.response.trimStart().startsWith(`<div id="${target.id}">`)) {
    Object.assign(event.detail, { shouldSwap: true, isError: false });
  }
});

// htmx would send the form to its own address, whichever button was pressed.
listen("submit", (event) => {
  if (event.target.matches("[data-sends]") && event.submitter?.hasAttribute("formaction")) event.stopPropagation();
});
