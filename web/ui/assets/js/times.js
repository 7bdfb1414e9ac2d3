// Formats times in the viewer's time zone and locale.

const day = { month: "short", day: "numeric" };
const clock = { hour: "numeric", minute: "2-digit" };
const styles = Object.fromEntries(
  Object.entries({
    day,
    clock,
    date: { ...day, year: "numeric" },
    datetime: { ...day, ...clock },
    exact: { ...day, ...clock, second: "2-digit" },
    full: { dateStyle: "full", timeStyle: "long" },
  }).map(([name, options]) => [name, new Intl.DateTimeFormat(undefined, options)]),
);

// Relative times appear inside English sentences.
const relative = new Intl.RelativeTimeFormat("en");
const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];

export function formatTime(style, date) {
  const seconds = (date - Date.now()) / 1000;
  if (style === "due" && seconds < 1) return "any moment now";
  if (style !== "relative" && style !== "due") return styles[style].format(date);
  if (seconds < 1 && seconds > -45) return "just now";
  const [unit, length] = units.find(([, length]) => Math.abs(seconds) >= length * 0.75);
  return relative.format(Math.round(seconds / length), unit);
}

export function localizeTimes(nodes) {
  for (const time of nodes.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    time.textContent = formatTime(time.dataset.style, date);
    time.title = formatTime("full", date);
  }
  for (const input of nodes.querySelectorAll("[data-time]")) {
    const date = new Date(input.dataset.time);
    if (!isNaN(date)) input.defaultValue = new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  }
  return nodes;
}
