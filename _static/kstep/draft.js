// Keeps what was typed or ticked through a reload. The address names the person and the decision.
import { recall, remember } from "./storage.js";

const ENTRIES = "input:not([type=hidden], [type=file], [type=password]), select, textarea";
const property = (field) => (["radio", "checkbox"].includes(field.type) ? "checked" : "value");

const isChanged = (field) =>
  field.checked !== field.defaultChecked || ("defaultValue" in field && property(field) === "value" && field.value !== field.defaultValue);

export function keepDraft(form) {
  const fields = [...form.querySelectorAll(ENTRIES)];
  const page = [location.pathname, ...fields.map((field) => field.name)].join();
  const draft = recall("draft");
  // On a slow line, people may start before this script has come.
  if (draft?.page === page && !fields.some(isChanged)) fields.forEach((field, n) => (field[property(field)] = draft.values[n]));
  else remember("draft", null);
  form.addEventListener("input", () =>
    remember("draft", { page, values: fields.map((field) => field[property(field)]) }),
  );
}
