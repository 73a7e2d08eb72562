// Sends a form until the server has it, and only then leaves the page. The server takes it once.
const NOTICE_MS = 2000;
const RETRY_MS = 1000;
const PATIENCE_MS = 10000;
const TRY_AGAIN = (status) => status > 500 || status === 408 || status === 429;

let sending = null; // the latest form that is on its way
let destination = null; // where the server said to go
let leftAt = -Infinity;
let notice, again;

/** Whether an answer is on its way, or has arrived. */
export const hasAnswered = () => Boolean(sending?.isAnswer || destination);

/** Posts `data`. An answer locks the form, so that the screen shows what was sent. */
export async function send(form, data, { isAnswer }) {
  const mine = (sending = { isAnswer });
  const locked = isAnswer ? lock(form) : [];
  if (isAnswer) say("unsent", NOTICE_MS);
  for (let tries = 1; sending === mine; tries++) {
    const response = await post(new URLSearchParams(data), PATIENCE_MS * Math.min(tries, 3));
    if (sending !== mine) return;
    if (response?.status === 204 || response?.type === "opaqueredirect") {
      destination = response.headers.get("Location") ?? location.pathname;
      say("loading", NOTICE_MS);
      return leave();
    }
    if (response && !TRY_AGAIN(response.status)) {
      sending = null;
      for (const [field, property] of locked) field[property] = false;
      return isAnswer ? say("failed") : reload();
    }
    if (isAnswer) say("unsent");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS * (1 + Math.random())));
  }
}

/** Goes on after the browser's Stop, but late enough that a double click loads the page once. */
export function resume() {
  clearTimeout(again);
  if (destination) again = setTimeout(leave, leftAt + NOTICE_MS - performance.now());
}

/** Loads the page again, unless that would lose an answer or cut short a load in progress. */
export function reload() {
  if ((sending?.isAnswer && !destination) || performance.now() - leftAt < PATIENCE_MS) return;
  leftAt = performance.now();
  location.replace(location.pathname);
}

function leave() {
  leftAt = performance.now();
  location.assign(destination); // not replace(), after which Back would leave the study
}

function post(body, patience) {
  const request = new AbortController();
  setTimeout(() => request.abort(), patience);
  const headers = { "X-Requested-With": "fetch" };
  const options = { method: "POST", body, headers, redirect: "manual", signal: request.signal };
  return fetch(location.pathname, options).catch(() => null);
}

function lock(form) {
  const locks = [...form.querySelectorAll("input, select, textarea, button")]
    .filter((field) => !["submit", "hidden"].includes(field.type))
    .map((field) => [field, field.type.startsWith("text") ? "readOnly" : "disabled"])
    .filter(([field, property]) => !field[property]);
  for (const [field, property] of locks) field[property] = true;
  return locks;
}

function say(state, delay = 0) {
  const show = (shown) => {
    for (const line of document.querySelectorAll("#sending [data-state]")) line.hidden = line.dataset.state !== shown;
  };
  clearTimeout(notice);
  show(delay ? null : state);
  notice = setTimeout(show, delay, state);
}
