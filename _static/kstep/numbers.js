// Reads a number as a person typed it. kstep/lab/numbers.py has the same rule, for the server.
const DECIMAL_MARK = new Intl.NumberFormat(document.documentElement.lang || "en", { numberingSystem: "latn" })
  .format(0.5)
  .charAt(1);
const SIGNS = { "−": "-", "–": "-", "－": "-", "．": ".", "。": ".", "，": ",", "٫": DECIMAL_MARK };
const NUMBER = /^[-+]?(?=[.,]?\d)\d{0,15}([.,]\d{0,20})?$/;
const THOUSANDS = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;

/**
 * The number in `text`, or NaN. A comma or a point marks decimals, so "7,5" is 7.5. Where it could
 * also mark thousands, as in "1,000", only the decimal mark of the page's language is taken.
 */
export function readNumber(text) {
  const plain = [...text.trim()].map((sign) => SIGNS[sign] ?? latin(sign)).join("");
  const unclear = THOUSANDS.test(plain) && !plain.includes(DECIMAL_MARK);
  return NUMBER.test(plain) && !unclear ? Number(plain.replace(",", ".")) : NaN;
}

// Unicode lists every script's digits in a row, from 0 to 9.
function latin(sign) {
  let place = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(Math.max(sign.codePointAt(0) - place, 0)))) place++;
  return place ? (place - 1) % 10 : sign;
}
