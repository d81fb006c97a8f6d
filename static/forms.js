// When htmx draws a form again, the server knows only what was sent to it. This puts back whatever
// the visitor has typed or chosen besides, with their focus and caret. It serves every form.
const edited = new WeakSet();
let drafts = [];

const fields = () => [...document.querySelectorAll("input:not([type=hidden]), select, textarea")];
const isTick = (field) => field.type === "checkbox" || field.type === "radio";

// Text can also arrive with no event, or before this script does.
function isEdited(field) {
  return edited.has(field) || (!field.options && !isTick(field) && field.value !== field.defaultValue);
}

// The same for a field and the one that replaces it. Fields that share a name differ in id or value.
function keyOf(field) {
  return JSON.stringify([field.form?.getAttribute("action"), field.id, field.name, isTick(field) && field.value]);
}

// What a filter has put into the address is the server's to show, or to clear once it is used.
function isInAddress(field, { verb, formData }) {
  const isSent = formData.getAll(field.name).includes(field.value);
  return verb === "get" && isSent === (!isTick(field) || field.checked);
}

function copyValue(old, field) {
  if (isTick(field)) field.checked = old.checked;
  else if (field.type === "file") field.files = old.files;
  else if (!field.options || [...field.options].some(({ value }) => value === old.value)) field.value = old.value;
  edited.add(field);
}

const reportChange = ({ target }) => target.dispatchEvent(new Event("change", { bubbles: true }));

document.addEventListener("input", ({ target }) => edited.add(target), { capture: true });

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  drafts = fields()
    .filter((field) => isEdited(field) || field === document.activeElement)
    .map((old) => ({
      old,
      key: keyOf(old),
      keepsValue: isEdited(old) && !isInAddress(old, detail.requestConfig),
      hadFocus: old === document.activeElement,
      caret: [old.selectionStart, old.selectionEnd],
    }));
});

document.addEventListener("htmx:afterSwap", () => {
  const byKey = new Map(fields().map((field) => [keyOf(field), field]));
  for (const { old, key, keepsValue, hadFocus, caret } of drafts.splice(0)) {
    const field = byKey.get(key);
    if (old.isConnected || !field) continue;
    if (keepsValue) copyValue(old, field);
    if (!hadFocus) continue;
    field.focus({ preventScroll: true });
    if (Number.isInteger(caret[0])) field.setSelectionRange(...caret);
    // The browser saw nothing typed into the new field, so it would report no change on leaving it.
    if (keepsValue && Number.isInteger(caret[0])) field.addEventListener("blur", reportChange, { once: true });
  }
});
