// The pages are whole without this script. It adds filters, local times, copying, and live updates.
"use strict";

const POLL_MS = 2000;
/** A static page is called out of date this long after a scheduled sweep should have been in it. */
const STALE_MS = 12 * 3600 * 1000;

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {HTMLElement[]}
 */
function all(selector, root = document) {
  return Array.from(root.querySelectorAll(selector));
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @returns {string[]}
 */
function listIn(element, name) {
  return JSON.parse(element.dataset[name] || "[]");
}

/** @returns {HTMLSelectElement[]} */
function selects() {
  return Array.from(document.querySelectorAll("#filters select"));
}

/** Applies the filters that the address holds. An option's value starts with `=`, since an axis value may be empty. */
function filter() {
  const [grid] = all("#grid");
  if (!grid) return;
  const wanted = new URLSearchParams(location.search);
  for (const select of selects()) select.value = wanted.has(select.name) ? "=" + wanted.get(select.name) : "";
  /** @type {(name: string, value: string | undefined) => boolean} */
  const allows = (name, value) => !wanted.has(name) || wanted.get(name) === value;
  /** @type {(axes: string[], element: HTMLElement) => boolean} */
  const fits = (axes, element) => listIn(element, "v").every((value, at) => allows("axis." + axes[at], value));
  const [down, across] = [listIn(grid, "down"), listIn(grid, "across")];
  for (const head of all("thead .value", grid)) head.hidden = !fits(across, head);
  const columns = all("thead tr:last-child .value", grid).map((head) => !head.hidden);
  let [shown, total] = [0, 0];
  for (const row of all("tbody tr", grid)) {
    const [before, rowFits] = [shown, fits(down, row)];
    all("td", row).forEach((slot, column) => {
      if (slot.hidden === columns[column]) slot.hidden = !columns[column];
      const cell = slot.firstElementChild;
      if (!(cell instanceof HTMLElement)) return;
      const outcome = allows("outcome", cell.dataset.o) || (wanted.get("outcome") === "not pass" && cell.dataset.o !== "pass");
      const isShown = rowFits && columns[column] && outcome && allows("change", cell.dataset.c);
      if (cell.hidden === isShown) cell.hidden = !isShown;
      shown += Number(isShown);
      total += 1;
    });
    row.hidden = shown === before;
  }
  for (const output of all("#filters output")) output.textContent = shown === total ? "" : `${shown} of ${total} cells`;
}

/** @param {(query: URLSearchParams) => void} change */
function changeAddress(change) {
  const address = new URL(location.href);
  change(address.searchParams);
  if (address.href !== location.href) history.replaceState(null, "", address);
}

/** @param {Date} date */
function localTime(date) {
  const clock = date.toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
  const days = Math.round((new Date(date).setHours(0, 0, 0, 0) - new Date().setHours(0, 0, 0, 0)) / 86400000);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const day = ["yesterday", "today", "tomorrow"][days + 1] || date.toLocaleDateString([], { year, month: "short", day: "numeric" });
  return `${day} ${clock}`;
}

/** Finishes a page, or the new content of one. */
function enhance() {
  for (const time of all("time")) {
    const date = new Date(time.getAttribute("datetime") || "");
    [time.textContent, time.title] = [localTime(date), date.toString()];
  }
  for (const notice of all("[data-due]")) notice.hidden = Date.now() < Date.parse(notice.dataset.due || "") + STALE_MS;
  for (const log of all(".log")) {
    const [line] = all(":target", log).concat(all(".decisive", log));
    const isPaged = new URLSearchParams(location.search).has("first");
    log.scrollTop = line ? line.offsetTop - log.clientHeight / 2 : isPaged ? 0 : log.scrollHeight;
  }
  filter();
}

/**
 * @param {string} address
 * @returns {Promise<string>}
 */
async function text(address) {
  const answer = await fetch(address, { cache: "no-store" });
  if (!answer.ok) throw new Error(answer.statusText);
  return answer.text();
}

/** Replaces the content when it is out of date, unless the reader is in the middle of something. */
async function refresh() {
  const [main] = all("main[data-refresh]");
  if (!main) return;
  const selection = getSelection();
  const isBusy = main.querySelector("input:focus, select:focus") || (selection && !selection.isCollapsed);
  const started = performance.now();
  try {
    if (!document.hidden && !isBusy && (main.dataset.refresh === "always" || (await text("stamp")) !== main.dataset.stamp)) {
      const page = new DOMParser().parseFromString(await text(location.href), "text/html");
      const offsets = all(".scroll").map((box) => [box.scrollLeft, box.scrollTop]);
      main.replaceWith(...all("main", page));
      document.title = page.title;
      enhance();
      all(".scroll").forEach((box, at) => offsets[at] && box.scrollTo(offsets[at][0], offsets[at][1]));
    }
    all("#offline")[0].hidden = true;
  } catch {
    all("#offline")[0].hidden = false;
  }
  // A large page asks less often, so that watching a sweep never slows it.
  setTimeout(refresh, Math.min(POLL_MS + 4 * (performance.now() - started), 10 * POLL_MS));
}

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLSelectElement) || !target.closest("#filters")) return;
  changeAddress((query) => (target.value ? query.set(target.name, target.value.slice(1)) : query.delete(target.name)));
  target.blur();
  filter();
});

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.matches(".copy") || !target.previousElementSibling) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent || "");
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), 1500);
});

// The cookie has the token now, so an address that is shared or shown gives nothing away.
changeAddress((query) => query.delete("token"));
enhance();
setTimeout(refresh, POLL_MS);
