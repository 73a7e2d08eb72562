// What this tab keeps from one page to the next. A privacy setting may forbid it.
export function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(`kstep:${key}`));
  } catch {
    return null;
  }
}

export function remember(key, value) {
  try {
    sessionStorage.setItem(`kstep:${key}`, JSON.stringify(value));
  } catch {}
}
