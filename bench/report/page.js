const box = document.getElementById("filter");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// textContent would run the texts of neighbouring cells together.
function textOf(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts = [element.dataset.words ?? ""];
  while (walker.nextNode()) texts.push(walker.currentNode.data);
  return texts.join(" ").toLowerCase();
}

// A word counts only at the start of another, so that "als" finds neither "trials" nor "ials".
function holds(text, word) {
  for (let place = text.indexOf(word); place >= 0; place = text.indexOf(word, place + 1)) {
    if (!/[\p{L}\p{N}]/u.test(text[place - 1] ?? "")) return true;
  }
  return false;
}

function filter() {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  const sections = all("main section");
  for (const section of sections) {
    const title = textOf(section.querySelector("h2"));
    const rest = words.filter(word => !holds(title, word));
    const matches = element => rest.every(word => holds(textOf(element), word));
    const rows = section.id.startsWith("runs-") ? all("tbody tr", section.querySelector("table")) : [];
    rows.forEach(row => { row.hidden = !matches(row); });
    section.hidden = rows.length ? rows.every(row => row.hidden) : !matches(section);
    document.querySelector(`nav a[href="#${CSS.escape(section.id)}"]`).parentElement.hidden = section.hidden;
    const older = section.querySelector("details.older");
    if (older && words.length) older.open = true;
  }
  document.getElementById("no-match").hidden = !words.length || sections.some(section => !section.hidden);
}

// Say where more lies out of sight, and keep each row's names in view while its numbers scroll.
function fit(region) {
  const cue = region.previousElementSibling;
  cue.hidden = region.scrollWidth <= region.clientWidth + 1 && region.scrollHeight <= region.clientHeight + 1;
  const second = region.querySelector("thead .name + .name");
  if (second) region.style.setProperty("--first-name", `${second.previousElementSibling.offsetWidth}px`);
}

function revealTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) {
    box.value = "";
    filter();
  }
  all("details").filter(details => details.contains(target)).forEach(details => { details.open = true; });
  target.scrollIntoView();
}

box.parentElement.hidden = false;
box.addEventListener("input", filter);
// After Back, the browser refills the box only once the page is shown.
addEventListener("pageshow", () => setTimeout(filter));
addEventListener("hashchange", revealTarget);
const resizing = new ResizeObserver(entries => entries.forEach(entry => fit(entry.target.closest(".scroll"))));
all(".scroll, .scroll > *").forEach(element => resizing.observe(element));
