// Number boxes hold text, because a browser's own drop a comma as it is typed and turn with the wheel.
// Their min, max and step are checked here.
import { readNumber } from "./numbers.js";

const BOXES = "[data-number], input[type=number], input.form-control[inputmode]"; // the last are oTree's
const wording = document.getElementById("number-problems").content;
const format = new Intl.NumberFormat(document.documentElement.lang, { maximumFractionDigits: 20, useGrouping: false });
const problems = new WeakMap();
const notes = new WeakMap();

export function checkNumbers(form) {
  const checkAll = () => form.querySelectorAll(BOXES).forEach(check);
  form.addEventListener("input", checkAll);
  // Also before a press, since a script may have added a box or set its value.
  for (const type of ["click", "keydown"]) form.addEventListener(type, checkAll, true);
  form.addEventListener("invalid", explain, true);
  checkAll();
}

function adopt(box) {
  if (!box.step && box.type === "number") box.step = 1;
  const { min, step } = limits(box);
  box.type = "text";
  box.dataset.number = "";
  // A phone's keypads have no minus, and one decimal mark, which may make "1,234" unclear.
  box.inputMode = min >= 0 && step >= 0.01 ? (Number.isInteger(step) ? "numeric" : "decimal") : "text";
  Object.defineProperty(box, "valueAsNumber", {
    get: () => readNumber(box.value),
    set: (number) => (box.value = Number.isNaN(number) ? "" : format.format(number)),
  });
}

const limits = (box) => ({ min: parseFloat(box.min), max: parseFloat(box.max), step: parseFloat(box.step) });

function check(box) {
  if (!problems.has(box)) adopt(box);
  const message = box.value ? describe(problem(box), box) : "";
  const before = problems.get(box);
  if (message !== before) notes.get(box)?.remove();
  if (message || box.validationMessage === before) box.setCustomValidity(message); // not another script's
  problems.set(box, message);
}

function problem(box) {
  const number = readNumber(box.value);
  const { min, max, step } = limits(box);
  if (Number.isNaN(number)) return "unreadable";
  if (number < min) return "low";
  if (number > max) return "high";
  const steps = (number - (min || 0)) / step;
  if (Math.abs(steps - Math.round(steps)) > 1e-6) return step === 1 ? "whole" : "step";
}

function describe(name, box) {
  const text = wording.querySelector(`[data-problem=${name}]`)?.textContent.trim() ?? "";
  return text.replace(/\{(min|max|step)\}/g, (_, limit) => format.format(box[limit]));
}

// In the page, since the browser's own bubble vanishes after a few seconds.
function explain(event) {
  const box = event.target;
  if (!problems.get(box)) return;
  event.preventDefault();
  notes.get(box)?.remove();
  const note = Object.assign(document.createElement("span"), { className: "wrong", textContent: problems.get(box) });
  note.setAttribute("role", "alert");
  notes.set(box, note);
  box.after(note);
  box.form.querySelector("input:invalid").focus();
}
