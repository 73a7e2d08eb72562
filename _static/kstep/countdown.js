// Shows the time that is left. The server decides when it is over.
export function countDown(display, onEnd) {
  const sentAt = performance.getEntriesByType("navigation")[0]?.responseStart || performance.now();
  const origin = Date.now() - performance.now();
  // The monotonic clock stops while a phone is locked, and the time of day can be set back.
  const now = () => Math.max(performance.now(), Date.now() - origin);
  const timer = setInterval(tick, 200);
  tick();

  function tick() {
    const left = Math.max(0, Math.ceil(display.dataset.seconds - (now() - sentAt) / 1000));
    display.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    display.parentElement.classList.toggle("urgent", left <= 10);
    if (left > 0) return;
    clearInterval(timer);
    onEnd();
  }
}
