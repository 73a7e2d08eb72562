// Keys and clicks: one press leaves one page, and Tab stops at every option.
import { recall, remember } from "./storage.js";

const EARLY_MS = 1000;
const NEAR_PX = 20;
const LEAVES = "button:not([type=button]), input[type=submit], a[href]";
const STOPS = "a[href], button, input:not([type=hidden]), select, textarea, summary, [tabindex]";

/** Ignores a held key, and a second Enter or click that was meant for the page before. */
export function ignoreRepeats() {
  const started = performance.now();
  const last = recall("click");
  let used = false; // the person has done something else on this page
  const isEarly = (event) => !used && event.timeStamp - started < EARLY_MS;
  const on = (type, handler) => addEventListener(type, handler, true);
  remember("click", null);

  on("input", () => (used = true));
  on("keydown", (event) => {
    const { key, target } = event;
    const presses = key === "Enter" ? !target.matches("textarea") : key === " " && target.matches(LEAVES);
    if (!presses || (target.value && !target.matches(LEAVES))) used = true;
    if (presses && (event.repeat || (isEarly(event) && target.autofocus))) event.preventDefault();
  });
  on("click", (event) => {
    const { clientX: x, clientY: y, detail: count } = event; // a key or a script counts 0
    const button = event.target.closest(LEAVES);
    if (!count || !button) return;
    if (scrollY && !button.autofocus) used = true; // they scrolled to it
    const isRepeat = count > 1 || (last && Math.hypot(x - last.x, y - last.y) < NEAR_PX);
    if (isRepeat && isEarly(event)) event.preventDefault();
    remember("click", { x, y });
  });
}

/** Browsers stop once in a group of options. That stays so for someone who chooses with the arrows. */
export function tabToEveryOption(form) {
  let arrowed = false;
  form.addEventListener("keydown", (event) => {
    const leavesGroup = arrowed;
    if (event.key !== "Shift") arrowed = event.key.startsWith("Arrow") && event.target.type === "radio";
    if (event.key !== "Tab" || leavesGroup || event.ctrlKey || event.altKey || event.metaKey) return;
    const stops = [...form.querySelectorAll(STOPS)].filter(
      (stop) => stop === event.target || (!stop.disabled && stop.tabIndex >= 0 && stop.getClientRects().length),
    );
    const next = stops[stops.indexOf(event.target) + (event.shiftKey ? -1 : 1)];
    if (next?.type !== "radio" || !stops.includes(event.target)) return;
    next.focus();
    if (document.activeElement === next) event.preventDefault();
  });
}
