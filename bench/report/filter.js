const box = document.getElementById("filter");
const has = (element, words) => {
  const text = element.textContent.toLowerCase();
  return words.every(word => text.includes(word));
};
box.parentElement.hidden = false;
box.addEventListener("input", () => {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const section of document.querySelectorAll("main section")) {
    const title = section.querySelector("h2").textContent.toLowerCase();
    const rest = words.filter(word => !title.includes(word));
    const rows = section.id.startsWith("runs-") ? [...section.querySelectorAll("tbody tr")] : [];
    rows.forEach(row => { row.hidden = !has(row, rest); });
    section.hidden = rows.length ? rows.every(row => row.hidden) : !has(section, rest);
    const entry = document.querySelector(`nav a[href="#${CSS.escape(section.id)}"]`);
    if (entry) entry.parentElement.hidden = section.hidden;
    const older = section.querySelector("details.older");
    if (older) older.open = words.length > 0;
  }
});
