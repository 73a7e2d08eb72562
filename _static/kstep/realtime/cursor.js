// The number line of cursor bargaining, for mouse, touch and keyboard.
import { SAMPLE_MS } from "./channel.js";
import { number, openStage } from "./stage.js";

const [line, rail, own, other, hold] = ["line", "rail", "own", "other", "hold"].map((id) =>
  document.getElementById(id),
);
const steps = Number(line.dataset.steps);
const step = Number(line.dataset.step);
const holdMs = 1000 * line.dataset.hold;
const KEYS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -5, PageUp: 5 };

// This page's cursor answers the hand at once; the server hears at most every 25 ms.
let hand = {};
let sentAt = 0;
let timer = null;
let finger = -1; // the pointer that holds the cursor; a second one is ignored

const isHeld = () => line.hasPointerCapture(finger);
const isMatch = (view) => view.since != null && hand.place === view.other;

const stage = openStage({
  onView(view, fresh) {
    if (view.screen !== "trial") return;
    if (hand.trial !== view.trial) {
      hand = { trial: view.trial, place: view.own, touched: !view.own_idle };
    }
    if (fresh) hand.sent = view.own_idle ? null : view.own; // a lost socket may have lost a move
    if (hand.movedAt) send();
    draw(view);
  },
  facts: (view) => ({
    own_points: hand.place * step,
    other_points: view.other * step,
    own_idle: !hand.touched,
    kept: view.pie - hand.place * step,
    loss: hand.place * step > view.pie + 1e-9,
    matched: isMatch(view),
    too_late: !line.dataset.buzzer && view.since + holdMs > view.until,
  }),
  onFrame(view, time) {
    const share = isMatch(view) ? Math.min(Math.max(time - view.since, 0) / holdMs, 1) : 0;
    hold.style.transform = `scaleX(${share})`;
  },
});

function draw(view) {
  own.style.setProperty("--at", hand.place / steps);
  other.style.setProperty("--at", (view.other ?? 0) / steps);
  line.classList.toggle("matched", isMatch(view));
  line.ariaValueNow = hand.place;
  line.ariaValueText = number(hand.place * step);
}

function moveTo(place, event) {
  if (stage.view.screen !== "trial") return;
  place = Math.min(Math.max(place, 0), steps);
  if (place === hand.place && hand.touched) return;
  Object.assign(hand, { place, touched: true, movedAt: event.timeStamp });
  send();
  draw(stage.view);
  stage.render();
}

function send() {
  if (timer || hand.sent === hand.place || !hand.movedAt || stage.view.screen !== "trial") return;
  const wait = sentAt + SAMPLE_MS - performance.now();
  if (wait > 0) {
    timer = setTimeout(() => {
      timer = null;
      send();
    }, Math.ceil(wait));
    return;
  }
  stage.act("move", (hand.sent = hand.place), stage.time(hand.movedAt));
  sentAt = performance.now();
}

function point(event) {
  const { left, width } = rail.getBoundingClientRect();
  moveTo(Math.round((steps * (event.clientX - left)) / width), event);
}

line.addEventListener("pointerdown", (event) => {
  if (isHeld()) return;
  line.setPointerCapture((finger = event.pointerId));
  point(event);
});
line.addEventListener("pointermove", (event) => line.hasPointerCapture(event.pointerId) && point(event));
for (const button of document.querySelectorAll("[data-nudge]")) {
  button.addEventListener("click", (event) => moveTo(hand.place + Number(button.dataset.nudge), event));
}
addEventListener("keydown", (event) => {
  const place = { Home: 0, End: steps }[event.key] ?? hand.place + KEYS[event.key];
  if (Number.isNaN(place) || stage.view.screen !== "trial" || event.altKey || event.metaKey) return;
  event.preventDefault();
  moveTo(place, event);
});
