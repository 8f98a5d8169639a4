// Nodes write much of what is shown, so all of it enters the page as text, through make and write.

const pageSize = 100; // rows, however large the fleet
const silence = 15000; // three of the server's heartbeats

const nodes = new Map(); // by name
let summary = null;
let skew = 0; // the server's clock less ours, in seconds
let lost = false; // the server does not answer
let state = "all";
let page = 0;
const opened = new Set(); // the nodes whose last runs are shown

const $ = id => document.getElementById(id);
const number = n => n.toLocaleString("en");

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

// write and fill touch only what differs, so that a selection lasts while the fleet changes.
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function fill(parent, children) {
  children.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(child);
    else if (old.isEqualNode(child)) return;
    else if (old.nodeName === "TR" || old.className === "when") fill(old, [...child.childNodes]);
    else if (old.dataset?.node && old.dataset.node === child.dataset?.node) { // a button keeps the focus as its age changes
      old.setAttribute("aria-expanded", child.getAttribute("aria-expanded"));
      fill(old, [...child.childNodes]);
    }
    else old.replaceWith(child);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

const badge = word => word && make("span", "state " + word, word);
const note = text => make("li", "", make("span", "faint", text));
const seconds = time => Date.parse(time) / 1000;

// folded shows the first lines of a long text, and all of it while it has the focus.
function folded(...children) {
  const element = make("div", "", ...children);
  if (element.textContent.length > 80) Object.assign(element, { className: "folded", tabIndex: 0 });
  return element;
}

function ago(then) {
  const age = Math.max(Date.now() / 1000 + skew - then, 0);
  const [unit, length] = age < 60 ? ["s", 1] : age < 3600 ? ["m", 60] : age < 172800 ? ["h", 3600] : ["d", 86400];
  return `${Math.floor(age / length)}${unit} ago`;
}

// bar draws parts of a total, each a tone and an amount.
function bar(total, parts) {
  return make("span", "bar", ...parts.filter(([, amount]) => amount > 0).map(([tone, amount]) => {
    const part = make("span", tone);
    part.style.width = 100 * amount / total + "%";
    return part;
  }));
}

const started = act => `${ago(seconds(act.at))}${act.by ? " by " + act.by : ""}`;

function drawLink() {
  const trouble = lost ? "simmer fleet serve is not answering." : summary?.error ? `Cannot read the fleet: ${summary.error}.` : "";
  write($("banner"), trouble && `${trouble} What is shown may be out of date. Trying again.`);
  $("banner").hidden = !trouble;
  write($("link"), trouble ? "out of date" : "live");
  $("link").className = "state " + (trouble ? "failed" : "ok");
}

function drawCounts() {
  // The buttons are made once, so that one keeps the focus.
  ["all", ...summary.conditions].forEach((name, i) => {
    const button = $("counts").children[i] ?? $("counts").appendChild(make("button", "", make("b", ""), " " + name));
    const count = summary.counts[name] ?? 0;
    write(button.firstChild, number(count));
    button.className = name + (count ? "" : " none");
    button.setAttribute("aria-pressed", name === state);
    button.onclick = () => {
      state = name === state ? "all" : name;
      turnTo(0);
    };
  });
}

function drawRollout() {
  const r = summary.rollout;
  write($("headline"), r?.headline ?? "");
  $("headline").className = r?.state ?? "";
  write($("caption"), r?.caption ?? "");
  if (!r) {
    write($("terms"), "");
    fill($("stages"), [note("There has been none.")]);
    return fill($("failures"), []);
  }
  write($("terms"), `Started ${started(r.started)}, ${r.terms}.`);
  const stages = r.stages.map((stage, i) => make("li", "",
    make(i + 1 === r.stage && r.state !== "done" ? "b" : "span", "", `Stage ${i + 1}`),
    bar(stage.nodes, ["passed", "soaking", "converging", "failed"].map(phase => [phase, stage[phase]])),
    make("span", i < r.stage ? "" : "faint", r.progress[i])));
  if (r.later) stages.push(note(`${number(r.later)} silent or held at the start, to follow once it is done`));
  fill($("stages"), stages);
  const failures = r.failures.map(f => make("li", "", folded(make("b", "", f.node), f.rollback_detail && ` (${f.rollback_detail})`, " " + f.reason)));
  const more = r.stages.reduce((sum, stage) => sum + stage.failed, 0) - failures.length;
  if (more > 0) failures.push(note(`and ${number(more)} more: filter the nodes by "failed"`));
  fill($("failures"), failures);
}

function drawPast() {
  const past = summary.past ?? [];
  $("history").hidden = past.length === 0;
  fill($("past"), past.map(r => make("li", "", make("b", "", `${r.id} `), badge(r.state), ` ${r.destination} `,
    make("span", "faint", [started(r.started), r.nodes].filter(Boolean).join("; ")))));
}

function drawRevisions() {
  const all = summary.counts.all;
  const share = (label, count, caption) => make("li", "", label, bar(all, [["", count]]),
    make("span", "", `${number(count)} of ${number(all)}`), caption && make("div", "caption faint", caption));
  const shares = summary.revisions.map(s => share(s.revision ? make("code", "", s.revision) : make("span", "faint", "none yet"), s.nodes, s.caption));
  const rest = summary.revisions.reduce((left, s) => left - s.nodes, all);
  if (rest > 0) shares.push(share(make("span", "faint", "others"), rest));
  fill($("revisions"), shares.length ? shares : [note("No node is on one.")]);
}

function drawThrottles() {
  const throttles = summary.throttles.map(t => {
    const holders = (t.holders ?? []).map(slot => `${slot.node} (${slot.max ? "entered " + ago(seconds(slot.since)) : "unreadable"})`);
    if (t.held > holders.length) holders.push(`and ${number(t.held - holders.length)} more`);
    const max = t.holders?.[0].max;
    return make("li", "", make("b", "", t.name), ` ${t.held}${max ? " of " + max : ""} held `,
      t.waiting && make("span", "state waiting", `${number(t.waiting)} waiting`), make("div", "faint", holders.join(", ")));
  });
  fill($("throttles"), throttles.length ? throttles : [note("No node is inside one.")]);
}

// lastRun is a button that shows or hides a node's last runs. The table listens for its click.
function lastRun(n) {
  const when = n.running ? "running" : n.ran ? ago(n.ran) : "never";
  if (!n.runs) return when;
  const button = make("button", "runs", when, ...n.runs.map(r => make("span", r.failed ? "dot failed" : "dot ok")).reverse());
  button.dataset.node = n.name;
  button.title = "Last runs";
  button.setAttribute("aria-expanded", opened.has(n.name));
  return button;
}

function runsOf(n) {
  if (!opened.has(n.name) || !n.runs) return null;
  return make("ul", "run-list", ...n.runs.map(r => make("li", r.failed ? "failed" : "", `${ago(r.began)}, ${r.text}`)));
}

function drawNodes() {
  const words = $("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const found = [...nodes.values()].filter(n => (state === "all" || n.states.includes(state)) && words.every(word => n.text.includes(word)));
  found.sort((a, b) => a.rank - b.rank || (a.name < b.name ? -1 : 1));
  const last = Math.max(Math.ceil(found.length / pageSize) - 1, 0);
  page = Math.max(Math.min(page, last), 0);
  const first = page * pageSize, shown = found.slice(first, first + pageSize);
  fill($("nodes"), shown.map(n => make("tr", "",
    make("td", "", make("div", "name", n.name)),
    make("td", "states", ...n.states.map(badge)),
    make("td", "", n.revision && Object.assign(make("code", "", n.revision), { title: n.caption ?? "" }), n.phase && " ", badge(n.phase)),
    make("td", "", n.environment),
    make("td", "", n.tags && make("div", "tags faint", n.tags)),
    make("td", "version faint", n.version),
    make("td", "when", lastRun(n)),
    make("td", n.rank < 2 ? "detail" : "detail faint", n.detail && folded(n.detail), runsOf(n)))));

  const count = number(found.length) + (found.length < nodes.size ? " that match" : "");
  write($("shown"), last ? `${number(first + 1)} to ${number(first + shown.length)} of ${count}` : count);
  write($("empty"), nodes.size ? "No node matches." : "No nodes yet. An agent joins when it starts with this fleet's settings.");
  $("empty").hidden = found.length > 0;
  $("nodes").parentNode.hidden = found.length === 0;
  $("pages").hidden = last === 0;
  $("previous").setAttribute("aria-disabled", page === 0);
  $("next").setAttribute("aria-disabled", page === last);
}

// draw waits for the next frame, so that a burst of events costs one drawing.
let frame = 0;
function draw() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    if (summary || lost) drawLink();
    if (!summary) return;
    document.title = `${summary.fleet} · simmer fleet`;
    write($("fleet"), summary.fleet);
    for (const part of [drawCounts, drawRollout, drawPast, drawRevisions, drawThrottles, drawNodes]) part();
    document.querySelector("main").hidden = false;
  });
}

function turnTo(n) {
  page = n;
  draw();
}

function take(event) {
  skew = event.now + 0.5 - Date.now() / 1000;
  summary = event.summary ?? summary;
  if (event.whole) nodes.clear();
  for (const name of event.gone ?? []) nodes.delete(name);
  for (const n of event.changed ?? []) {
    n.states = n.state.split(" ");
    n.rank = n.urgent || n.phase === "failed" ? 0 : n.phase || n.state !== "ok" ? 1 : 2;
    n.text = [n.name, n.state, n.revision, n.caption, n.version, n.phase, n.environment, n.tags, n.detail].join("\n").toLowerCase();
    nodes.set(n.name, n);
  }
}

let source = null, timer = 0;

// listen starts afresh. It does not leave that to EventSource, which gives up at a proxy's
// error page and never notices a server that has merely gone quiet.
function listen() {
  hangUp();
  // A browser allows a server six connections, which tabs in the background would use up.
  if (document.hidden) return;
  source = new EventSource("events");
  timer = setTimeout(retry, silence);
  source.onerror = retry;
  source.onmessage = message => {
    clearTimeout(timer);
    timer = setTimeout(retry, silence);
    lost = false;
    take(JSON.parse(message.data));
    draw();
  };
}

function hangUp() {
  source?.close();
  clearTimeout(timer);
}

function retry() {
  hangUp();
  timer = setTimeout(listen, 1000);
  lost = true;
  draw();
}

$("nodes").onclick = click => {
  const name = click.target.closest("button.runs")?.dataset.node;
  if (name && !opened.delete(name)) opened.add(name);
  draw();
};
$("filter").oninput = () => turnTo(0);
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  $(id).onclick = () => {
    if ($(id).getAttribute("aria-disabled") === "true") return;
    turnTo(page + step);
    $("tools").scrollIntoView();
  };
}
document.onkeydown = key => {
  if (key.key === "/" && key.target !== $("filter") && !key.ctrlKey && !key.metaKey) {
    key.preventDefault();
    $("filter").focus();
  } else if (key.key === "Escape") {
    [$("filter").value, state] = ["", "all"];
    turnTo(0);
  }
};
document.addEventListener("visibilitychange", listen);
setInterval(draw, 1000); // for the ages
listen();
