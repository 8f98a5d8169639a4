// Each of the entries is [name, kind, address, summary, text]. They hold what
// cookbooks wrote, so they reach the page only through textContent.
const shownAtMost = 50;
const search = document.querySelector(".search");
const input = search.querySelector("input");
const results = document.getElementById("results");

// rank is lower for a better match, and Infinity for none.
function rank([name, kind, , , text], query) {
  name = name.toLowerCase();
  const parts = name.split(/[.: ]+-*/);
  const last = parts[parts.length - 1];
  if (name === query) return 0;
  if (last === query) return 1;
  if (parts.length === 1 && name.startsWith(query)) return 2;
  if (name.startsWith(query) || last.startsWith(query)) return 3;
  const words = query.split(/\s+/);
  const holdsAll = (within) => words.every((word) => within.includes(word));
  if (holdsAll(name)) return 4;
  if (holdsAll(`${name} ${kind}`)) return 5;
  return holdsAll(`${name} ${kind} ${text}`.toLowerCase()) ? 6 : Infinity;
}

function element(tag, text, ...children) {
  const node = document.createElement(tag);
  node.textContent = text;
  node.append(...children);
  return node;
}

function show() {
  const query = input.value.trim().toLowerCase();
  results.hidden = query === "";
  if (results.hidden) return;
  const found = entries
    .map((entry) => ({ entry, rank: rank(entry, query) }))
    .filter((match) => match.rank < Infinity)
    .sort((a, b) => a.rank - b.rank || a.entry[0].length - b.entry[0].length);
  results.replaceChildren(
    ...found.slice(0, shownAtMost).map(({ entry: [name, kind, address, summary] }) => {
      const link = element("a", "", element("b", name), element("small", kind), element("span", summary));
      link.href = address;
      return link;
    }),
  );
  if (found.length === 0) results.append(element("p", "Nothing matches."));
  if (found.length > shownAtMost) results.append(element("p", `And ${found.length - shownAtMost} more. Add a word to narrow the search.`));
  select(0);
}

// select moves the selection by step, from the first result if there is none yet.
function select(step) {
  const links = [...results.querySelectorAll("a")];
  const at = Math.max(links.findIndex((link) => link.className === "selected"), 0);
  const next = links[(at + step + links.length) % links.length];
  for (const link of links) link.className = link === next ? "selected" : "";
  next?.scrollIntoView({ block: "nearest" });
}

input.addEventListener("input", show);
input.addEventListener("focus", show);
input.addEventListener("keydown", (event) => {
  if (event.key === "ArrowDown") select(1);
  else if (event.key === "ArrowUp") select(-1);
  else if (event.key === "Enter" && !results.hidden) results.querySelector(".selected")?.click();
  else if (event.key === "Escape") dismiss();
  else return;
  event.preventDefault();
});

function dismiss() {
  results.hidden = true;
  input.blur();
}

document.addEventListener("click", (event) => {
  if (event.target !== input) dismiss();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== input) {
    event.preventDefault();
    input.focus();
    input.select();
  }
});

search.hidden = false;
input.value = new URLSearchParams(location.search).get("q") ?? "";
show();
