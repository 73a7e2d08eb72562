// Keeps the page in step with the server's view of this person. All wording is in the templates:
//   data-when="screen=trial|result !practice"  shows an element while every condition holds
//   data-show="points"                         writes that value into it
//   data-focus                                 takes the keyboard when its screen opens
import { allowChime, chime } from "../chime.js";
import { openChannel } from "./channel.js";

const UNSEATED_PINGS = 16; // connected for this long with nothing to show: ask the page again
const root = document.getElementById("stage");
const format = new Intl.NumberFormat(document.documentElement.lang, { maximumFractionDigits: 4 });
const load = () => location.replace(location.pathname);

export const number = (value) => format.format(value).replace("-", "−");

export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function condition(text) {
  const [, not, name, values] = text.match(/^(!?)(\w+)(?:=(.+))?$/);
  const wanted = values?.replaceAll("_", " ").split("|");
  return (facts) => (wanted ? wanted.includes(String(facts[name])) : !!facts[name]) !== !!not;
}

const conditional = [...root.querySelectorAll("[data-when]")].map((element) => ({
  element,
  tests: element.dataset.when.split(" ").map(condition),
}));
const written = [...root.querySelectorAll("[data-show]")];
const scene = Object.assign(root.querySelector(".scene"), { tabIndex: -1 });
const [bar, seconds] = ["time-bar", "seconds"].map((id) => document.getElementById(id));

// What needs this person's attention, if anything does. All but a trial need a click.
function summons(view) {
  if (view.screen === "trial") return `trial ${view.trial}`;
  if (view.away) return "away";
  return view.screen === "briefing" && !view.ready ? `briefing ${view.trial}` : null;
}

// Brings the game into view from wherever the rules were being read, and starts Tab there.
function present() {
  const wanted = [...root.querySelectorAll("[data-focus]")].find((part) => !part.closest("[hidden]"));
  (wanted ?? scene).focus({ preventScroll: true });
  scrollTo(0, 0);
}

// `game.onView(view, fresh)` hears of each change; fresh means that the whole view was sent.
// `game.facts(view)` adds values for the template, and `game.onFrame(view, time)` animates.
// `game.onLost()` and `game.onRefused()` hear that something sent may not have counted.
export function openStage(game) {
  let view = { screen: "loading" };
  let offline = false;
  let pings = 0;
  let frame;

  const channel = openChannel(root.dataset.address, {
    onPing: () => (offline || view.screen === "loading") && ++pings === UNSEATED_PINGS && load(),
    onLost() {
      pings = 0;
      offline = true;
      game.onLost?.();
      render();
    },
    onMessage(message) {
      if (message.refused) {
        game.onRefused?.();
        return render();
      }
      if (message.screen === "over") return load();
      const fresh = "screen" in message;
      if (message.screen === "trial" && view.screen !== "trial") channel.startMeasuring();
      const before = summons(view);
      view = fresh ? message : { ...view, ...message };
      offline = false;
      game.onView(view, fresh);
      render();
      if (!summons(view) || summons(view) === before) return;
      present();
      if (view.screen !== "trial") chime();
    },
  });

  // Trial time, in ms, of a moment on this page's clock.
  const time = (moment) => Math.round(channel.serverTime(moment) - view.origin);

  function render() {
    const facts = { ...view, offline, ...game.facts(view) };
    for (const { element, tests } of conditional) {
      const hidden = !tests.every((holds) => holds(facts));
      if (element.hidden !== hidden) element.hidden = hidden;
    }
    for (const element of written) {
      const value = facts[element.dataset.show];
      write(element, typeof value === "number" ? number(value) : "");
    }
    root.dataset.screen = view.screen;
    cancelAnimationFrame(frame);
    animate();
  }

  function animate() {
    const playing = view.screen === "trial";
    const left = Math.max(playing ? view.until - time() : view.closes - channel.serverTime(), 0);
    write(seconds, Number.isNaN(left) ? "" : number(Math.ceil(left / 1000)));
    bar.style.transform = `scaleX(${playing ? Math.min(left / (view.until - view.from), 1) : 0})`;
    game.onFrame?.(view, time());
    if (left > 0) frame = requestAnimationFrame(animate);
  }

  for (const button of root.querySelectorAll("[data-ready]")) {
    button.addEventListener("click", () => channel.send("ready"));
  }
  document.getElementById("take-over").addEventListener("click", load);
  allowChime();

  return {
    time,
    render,
    present,
    act: (kind, ...values) => channel.send(kind, view.trial, ...values),
    get view() {
      return view;
    },
  };
}
