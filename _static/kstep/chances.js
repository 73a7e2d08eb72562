// A forecast in per cent: checks the sum, and shows what each outcome would earn.
import { readNumber } from "./numbers.js";

const panel = document.getElementById("chances");
const inputs = [...panel.querySelectorAll("[data-action]")];
const byAction = [...inputs].sort((a, b) => a.dataset.action - b.dataset.action);
const format = new Intl.NumberFormat(document.documentElement.lang, { maximumFractionDigits: 4 });
const sum = (values) => values.reduce((total, value) => total + value);
const percent = (input) => readNumber(input.value);
const isPercent = (input) => Number.isInteger(percent(input)) && percent(input) >= 0 && percent(input) <= 100;

function points(chosen) {
  const error = sum(inputs.map((input) => (percent(input) / 100 - (input === chosen)) ** 2));
  return panel.dataset.prize * (1 - error / 2);
}

function update(edited) {
  if (inputs.length === 2 && edited && isPercent(edited)) {
    inputs.find((input) => input !== edited).value = 100 - percent(edited);
  }
  const percents = byAction.map(percent);
  const whole = inputs.every(isPercent) && sum(percents) === 100;
  // A box that holds no per cent has a message of its own.
  inputs.at(-1).setCustomValidity(inputs.every(isPercent) && !whole ? panel.dataset.error : "");
  panel.elements.belief.value = percents.join(" ");
  for (const input of inputs) {
    input.parentElement.querySelector("output").value = whole ? format.format(points(input)) : "–";
  }
}

panel.addEventListener("input", (event) => update(event.target));
update();
