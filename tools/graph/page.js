"use strict";
// The order is a list, and the edges are arcs beside it. Only the rows in sight are
// elements, so the size of the plan hardly counts. All text goes in through textContent.

const ROW = 26; // pixels, as in the style sheet
const MOST_LINKS = 200; // in the details of one row
const PHRASES = { // from an edge's start, and from its end
  before: ["comes before", "comes after"], owns: ["owns", "is owned by"], notify: ["notifies", "is notified by"],
  part: ["has the part", "is a part of"], include: ["includes", "is included by"], depends: ["depends on", "is needed by"],
};

const $ = id => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const folded = new Set(); // recipes
const muted = new Set(); // kinds of edge
let graph;
let items; // the nodes in order, with a heading before each run of one recipe's
let rows; // the items that search and folding leave
let arcs; // between rows
let chosen = null; // an item

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), {className, textContent: text});
}

function button(text, onclick) {
  return Object.assign(element("button", "", text), {onclick});
}

function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

function show(kind) {
  graph = data.graphs.find(g => g.kind === kind);
  items = [];
  chosen = null;
  let heading = null;
  const headings = new Map();
  for (const node of graph.nodes) {
    if (node.recipe && !node.place) { // it stands for all of a recipe
      node.item = headings.get(node.recipe)[0];
      continue;
    }
    if (node.recipe && node.recipe !== heading?.label) {
      heading = {id: `recipe[${node.recipe}]`, label: node.recipe, size: 0};
      if (!headings.has(node.recipe)) headings.set(node.recipe, []);
      heading.runs = headings.get(node.recipe);
      heading.runs.push(heading);
      items.push(heading);
    }
    if (heading && !node.place.includes(".")) heading.size++;
    node.item = node;
    node.heading = heading;
    node.words = [node.label, node.recipe, node.detail, node.source].join("\n").toLowerCase();
    items.push(node);
  }
  for (const tab of $("tabs").children) tab.setAttribute("aria-pressed", tab.textContent === kind);
  $("fold").hidden = kind !== "resources";
  $("kinds").replaceChildren(...Object.keys(PHRASES).filter(k => graph.edges.some(e => e.kind === k)).map(checkbox));
  $("scroller").scrollTop = 0;
  arrange();
}

function checkbox(kind) {
  const box = Object.assign(element("input", ""), {type: "checkbox", checked: !muted.has(kind)});
  box.onchange = () => {
    box.checked ? muted.delete(kind) : muted.add(kind);
    arrange();
  };
  const label = element("label", kind, kind);
  label.prepend(box);
  return label;
}

// arrange works out the rows and arcs. A search looks inside folded recipes too.
function arrange() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  let matches = 0;
  rows = [];
  for (const item of items) {
    item.row = -1;
    if (item.runs || !words.every(word => item.words.includes(word))) continue;
    matches++;
    if (item.heading?.row < 0) item.heading.row = rows.push(item.heading) - 1;
    item.row = !words.length && folded.has(item.recipe) ? item.heading.row : rows.push(item) - 1;
  }
  arcs = [];
  const seen = new Set();
  for (const edge of graph.edges.filter(e => !muted.has(e.kind))) {
    const rowsOf = nodes => nodes.map(n => graph.nodes[n].item.row).filter(row => row >= 0);
    const from = rowsOf(edge.from), to = rowsOf(edge.to);
    if (!from.length || !to.length) continue;
    // Many to many is drawn as two fans, and not as every pair.
    for (const [a, b] of [...from.map(a => [a, to[0]]), ...to.map(b => [from.at(-1), b])]) {
      const id = `${edge.kind} ${a} ${b}`;
      if (a !== b && !seen.has(id)) arcs.push({kind: edge.kind, a, b});
      seen.add(id);
    }
  }
  const noun = graph.kind.slice(0, -1);
  $("count").textContent = words.length ? `${matches.toLocaleString("en")} of ${count(items.filter(i => !i.runs).length, noun)}` : count(matches, noun);
  $("fold").textContent = folded.size ? "Unfold recipes" : "Fold recipes";
  $("rows").style.height = `${rows.length * ROW}px`;
  choose(chosen);
}

function draw() {
  const {scrollTop: top, clientHeight: height} = $("scroller");
  const first = Math.floor(top / ROW), last = Math.ceil((top + height) / ROW);
  const at = chosen?.row ?? -1;
  const own = arcs.filter(arc => arc.a === at || arc.b === at);
  const near = new Set(own.flatMap(arc => [arc.a, arc.b]));
  $("rows").replaceChildren(...rows.slice(first, last + 1).map(item => rowElement(item, near)));

  const canvas = $("arcs"), width = canvas.clientWidth, pen = canvas.getContext("2d");
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const colors = getComputedStyle(document.documentElement);
  const y = row => (row + 0.5) * ROW - top, x = width - 4;
  const inSight = row => row >= first && row <= last;
  const stroke = (some, alpha, thickness) => Object.keys(PHRASES).forEach((kind, lane) => {
    Object.assign(pen, {strokeStyle: colors.getPropertyValue(`--${kind}`), globalAlpha: alpha, lineWidth: thickness});
    const drawn = new Set(); // far ends look alike
    for (const {a, b} of some.filter(arc => arc.kind === kind && (inSight(arc.a) || inSight(arc.b)))) {
      const depth = Math.round(Math.min(x - 24, 10 + 17 * Math.log2(1 + Math.abs(a - b)))) + 4 * lane;
      const [from, to] = [a, b].map(row => Math.max(-2 * ROW, Math.min(height + 2 * ROW, y(row))));
      if (drawn.has(`${from} ${to} ${depth}`)) continue;
      drawn.add(`${from} ${to} ${depth}`);
      const start = from + 3 * Math.sign(b - a), end = to - 3 * Math.sign(b - a), bend = Math.min(depth, 9);
      pen.beginPath();
      pen.moveTo(x, start);
      pen.arcTo(x - depth, start, x - depth, end, bend);
      pen.arcTo(x - depth, end, x, end, bend);
      pen.lineTo(x, end);
      pen.moveTo(x - 6, end - 3.5);
      pen.lineTo(x, end);
      pen.lineTo(x - 6, end + 3.5);
      pen.stroke();
    }
  });
  stroke(arcs, own.length ? 0.35 : 0.85, 1.3);
  stroke(own, 1, 2);
}

function rowElement(item, near) {
  const row = element("div", "row");
  row.style.top = `${item.row * ROW}px`;
  row.classList.toggle("recipe", Boolean(item.runs));
  row.classList.toggle("near", near.has(item.row));
  row.classList.toggle("chosen", item === chosen);
  if (item.runs) {
    const again = item.runs[0] === item ? "" : ", continued";
    row.append(element("span", "place", folded.has(item.label) ? "▸" : "▾"), element("span", "label", item.label),
      element("span", "detail", count(item.size, "resource") + again));
  } else {
    const indent = "  ".repeat((item.place ?? "").split(".").length - 1);
    row.append(element("span", "place", item.place), element("span", "label", indent + item.label),
      element("span", "detail", item.detail), element("span", "source", item.source));
  }
  row.onclick = () => {
    chosen = item === chosen && !item.runs ? null : item;
    if (item.runs && !folded.delete(item.label)) folded.add(item.label);
    arrange();
  };
  return row;
}

function choose(item) {
  chosen = item;
  $("details").hidden = !item;
  if (item) {
    const quoted = `'${item.id.replaceAll("'", "'\\''")}'`;
    $("details").replaceChildren(element("h2", "", item.label), element("p", "source", item.source), ...links(item),
      element("p", "source", "For why it is here:"), element("code", "", `simmer explain ${quoted}`));
  }
  draw();
}

// links tells of each edge at an item, or at all of its recipe.
function links(item) {
  const all = [], recipe = (item.heading ?? item).runs?.[0];
  const here = n => graph.nodes[n].item === item || graph.nodes[n].item === recipe;
  let more = 0;
  for (const edge of graph.edges) {
    [[edge.from, edge.to], [edge.to, edge.from]].forEach(([ours, theirs], side) => {
      if (!ours.some(here)) return;
      const shown = theirs.slice(0, Math.max(0, MOST_LINKS - all.length));
      more += theirs.length - shown.length;
      if (!shown.length) return;
      const p = element("p", "");
      p.append(element("span", edge.kind, PHRASES[edge.kind][side] + (edge.label ? ` (${edge.label})` : "")),
        ...shown.map(n => button(graph.nodes[n].label, () => go(graph.nodes[n].item))), element("span", "source", edge.source));
      all.push(p);
    });
  }
  return more ? [...all, element("p", "source", `and ${more} more`)] : all;
}

// go chooses an item, and undoes whatever hides it.
function go(item) {
  if (rows[item.row] !== item) {
    $("search").value = "";
    folded.delete(item.recipe);
    arrange();
  }
  const scroller = $("scroller"), top = item.row * ROW;
  if (top < scroller.scrollTop || top + ROW > scroller.scrollTop + scroller.clientHeight) scroller.scrollTop = top - scroller.clientHeight / 2;
  choose(item);
}

function key(event) {
  const searching = event.target === $("search"), step = {ArrowDown: 1, ArrowUp: -1}[event.key];
  const heading = chosen?.runs ? chosen : chosen?.heading;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && !searching) {
    $("search").focus();
  } else if (step && rows.length) {
    go(rows[Math.max(0, Math.min(rows.length - 1, (chosen?.row ?? -1) + step))]);
  } else if ((event.key === "ArrowLeft" || event.key === "ArrowRight") && heading && !searching) {
    event.key === "ArrowLeft" ? folded.add(heading.label) : folded.delete(heading.label);
    chosen = heading;
    arrange();
  } else {
    if (event.key === "Escape") choose(null);
    return;
  }
  event.preventDefault();
}

$("title").textContent = data.graphs[0].node;
document.title = `${data.graphs[0].node} - simmer graph`;
$("tabs").append(...data.graphs.map(g => button(g.kind, () => show(g.kind))));
$("search").oninput = () => {
  $("scroller").scrollTop = 0;
  arrange();
};
$("fold").onclick = () => {
  folded.size ? folded.clear() : items.forEach(item => item.runs && folded.add(item.label));
  arrange();
};
$("scroller").onscroll = draw;
onresize = matchMedia("(prefers-color-scheme: dark)").onchange = draw;
onkeydown = key;
show(data.open);
