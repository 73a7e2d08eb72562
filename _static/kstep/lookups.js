// The record of looks into boxes. The server takes each look once, however often it is sent.
import { sinceShown } from "./stopwatch.js";
import { recall, remember } from "./storage.js";

export function lookupLog(form) {
  const { url, visit } = form.elements.lookups.dataset;
  // The tab keeps earlier loads of this round, in case their beacons never arrived.
  const visits = { ...recall(url), [visit]: [] };
  const seconds = (moment) => Math.max(0, Math.round(1000 * sinceShown(form, moment)) / 1000);
  let unsent = false;

  function report() {
    unsent = false;
    return JSON.stringify(visits);
  }

  return {
    report,
    add(box, opened, closed, device) {
      visits[visit].push([box, seconds(opened), seconds(closed), device]);
      unsent = true;
      remember(url, visits);
    },
    send: () => unsent && navigator.sendBeacon(url, report()),
  };
}
