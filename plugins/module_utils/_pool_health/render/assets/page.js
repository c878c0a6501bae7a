// Draws the timeline, and narrows it and the incidents to a name or an hour.
"use strict";

const HOUR = 3600, DAY = 86400;
const CARDS_AT_FIRST = 20, ROWS_AT_FIRST = 30;
const STEPS = [60, 300, 600, 900, 1800, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 7 * DAY, 28 * DAY, 364 * DAY];
const byId = id => document.getElementById(id);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Times are in the zone in which the page was written, wherever it is read.
class Clock {
  constructor(zones) { this.zones = zones; }
  zone(time) { return this.zones.findLast(each => each.from <= time) ?? this.zones[0]; }
  digits(time) { return new Date((time + this.zone(time).offset) * 1000).toISOString().replace("T", " "); }
  full(time) { return `${this.digits(time).slice(0, 19)} ${this.zone(time).name}`; }
  floor(time, step) { return time - (((time + this.zone(time).offset) % step) + step) % step; }
}

class Page {
  constructor(data) {
    Object.assign(this, data);
    this.clock = new Clock(data.zones);
    this.opened = new Set();
    this.showsAll = false;
    for (const host of this.hosts) Object.assign(host, { causes: [], felt: [] });
    for (const incident of this.incidents) {
      incident.card = byId(incident.id);
      for (const [number, times] of incident.on) this.hosts[number].causes.push({ incident, times });
      for (const number of incident.felt) this.hosts[number].felt.push({ incident, times: incident.times });
    }
  }

  get span() {
    const hour = Number(byId("hour").value);
    return hour ? [hour, hour + HOUR] : this.period;
  }

  isInSpan([start, end]) {
    const [first, last] = this.span;
    return start < last && (end ?? last) >= first;
  }

  // A name has to match whole, so node42 does not find node420.
  search() {
    const text = byId("find").value.trim().toLowerCase().replace(/^#|[.,:]$/g, "");
    const bare = text.replace(/^\[(.*)\](:\d+)?$|^([^:]*):\d+$/, "$1$3");
    const isNamed = names => names.includes(text) || names.includes(bare);
    const hosts = text ? this.hosts.filter(host => isNamed(host.names) || host.group === text) : [];
    const isOurs = run => run.job === text || run.job.startsWith(`${text}.`) || run.owner.toLowerCase() === text;
    const runs = text ? this.incidents.flatMap(incident => incident.runs.filter(isOurs).map(run => ({ ...run, incident }))) : [];
    const found = new Set([...hosts.flatMap(host => [...host.causes, ...host.felt]), ...runs].map(each => each.incident));
    const incidents = this.incidents.filter(each =>
      (!text || found.has(each) || isNamed(each.names)) && each.times.some(times => this.isInSpan(times)));
    return { text, hosts, runs, incidents };
  }

  draw() {
    const { text, hosts, runs, incidents } = this.search();
    const shown = new Set(this.showsAll ? incidents : incidents.slice(0, CARDS_AT_FIRST));
    for (const each of this.incidents) each.card.hidden = !shown.has(each) && each !== this.linked;
    const rows = this.rows(text, hosts, new Set(incidents));
    const drawn = this.showsAll ? rows : rows.filter((row, n) => n < ROWS_AT_FIRST || row.isInner);
    byId("rows").replaceChildren(this.axis(), ...drawn.map(row => this.line(row)));
    const rest = [[incidents.length - shown.size, "incident"], [rows.length - drawn.length, "row"]].filter(([n]) => n);
    byId("more").hidden = !rest.length;
    byId("more").textContent = `Show the other ${rest.map(each => count(...each)).join(" and ")}`;
    byId("shown").textContent = rest.length ? `Shown: the worst ${shown.size} of ${count(incidents.length, "incident")}.` : "";
    const gaps = hosts.length === 1 ? hosts[0].gaps.map(each => each.map(time => this.clock.full(time)).join(" to ")) : [];
    byId("found").textContent = (text || byId("hour").value ? `Found: ${count(incidents.length, "incident")}.` : "")
      + (gaps.length ? ` Not watched: ${gaps.join("; ")}.` : "");
    byId("runs").replaceChildren(...this.told(runs.filter(each => incidents.includes(each.incident))));
  }

  told(runs) {
    if (!runs.length) return [];
    const lost = runs.reduce((sum, run) => sum + run.lost, 0);
    const items = runs.slice(0, 200).sort((a, b) => a.start - b.start).map(run => make("li", {},
      `${run.job} of ${run.owner || "an unknown owner"} on ${run.worker}, from ${run.submit}: `
      + `${this.clock.full(run.start)} to ${run.end ? this.clock.full(run.end) : "now"}, ${run.effect}, `
      + `${count(run.lost, "core-second")} lost, in `, make("a", { href: `#${run.incident.id}` }, run.incident.title)));
    const more = runs.length > items.length ? ` The first ${items.length}:` : "";
    return [make("p", {}, `Incidents touched ${count(runs.length, "run")}, and cost ${count(lost, "core-second")}.${more}`),
      make("ol", {}, ...items)];
  }

  // The incidents come worst first, so the rows do too. Those that only felt one come last.
  rows(text, named, wanted) {
    const place = new Map([...wanted].map((each, number) => [each, number]));
    const keep = bars => bars.filter(bar => wanted.has(bar.incident));
    const rank = row => row.causes.reduce((best, bar) => Math.min(best, place.get(bar.incident)), wanted.size + !row.felt.length);
    const inOrder = rows => rows.map(row => [rank(row), row]).sort((a, b) => a[0] - b[0]).map(([, row]) => row);
    const rowOf = host => ({ label: host.name, causes: keep(host.causes), felt: keep(host.felt), gaps: host.gaps });
    if (named.length) return inOrder(named.map(rowOf));
    const groups = new Map();
    for (const host of this.hosts) {
      const key = host.group || host.name;
      (groups.get(key) ?? groups.set(key, []).get(key)).push(rowOf(host));
    }
    const tops = [...groups].map(([key, all]) => {
      const members = text ? all.filter(row => row.causes.length) : all;
      return members.length > 1 ? this.joined(key, members) : members[0];
    });
    return inOrder(tops.filter(Boolean)).flatMap(row =>
      [row, ...(this.opened.has(row.key) ? inOrder(row.members).map(each => ({ ...each, isInner: true })) : [])]);
  }

  joined(key, members) {
    const once = kind => [...new Map(members.flatMap(row => row[kind]).map(bar => [bar.incident, bar])).values()];
    const gaps = [...new Map(members.flatMap(row => row.gaps).map(gap => [gap.map(t => Math.round(t / 60)).join(), gap])).values()];
    return { key, members, label: `${key}: ${count(members.length, "worker")}`, causes: once("causes"), felt: once("felt"), gaps };
  }

  placed(element, [start, end]) {
    const [first, last] = this.span, share = time => Math.min(1, Math.max(0, (time - first) / (last - first)));
    element.style.left = `min(${100 * share(start)}%, 100% - 5px)`;
    element.style.width = `${100 * (share(end ?? last) - share(start))}%`;
    return element;
  }

  axis() {
    const [first, last] = this.span, most = innerWidth < 600 ? 3 : 7;
    const step = STEPS.find(each => (last - first) / each <= most) ?? STEPS.at(-1), ticks = [];
    for (let time = this.clock.floor(first, step); time < last - (last - first) / (2 * most); time = this.clock.floor(time + 1.5 * step, step)) {
      const digits = this.clock.digits(time), isMidnight = digits.slice(11, 16) === "00:00";
      const tick = make("span", {}, isMidnight ? digits.slice(5, 10) : digits.slice(11, 16));
      tick.style.left = `${100 * (time - first) / (last - first)}%`;
      if (time >= first) ticks.push(tick);
    }
    return make("div", { className: "line" }, make("span", { className: "soft" }, this.clock.zone(first).name),
      make("div", { className: "axis soft" }, ...ticks));
  }

  line(row) {
    const bars = kind => [...row[kind]].reverse().flatMap(({ incident, times }) => times.filter(each => this.isInSpan(each)).map(each =>
      this.placed(make("a", {
        className: `${kind === "felt" ? "felt" : "cause"} ${incident.severity}`, href: `#${incident.id}`, tabIndex: -1,
        title: `${incident.title}, ${this.clock.full(each[0])}`,
      }), each)));
    const gaps = row.gaps.filter(each => this.isInSpan(each)).map(each => this.placed(make("span", {
      className: "gap", title: `${row.key ? "Some were not" : "Not"} watched from ${each.map(time => this.clock.full(time)).join(" to ")}`,
    }), each));
    const label = row.key ? make("button", { ariaExpanded: this.opened.has(row.key), name: row.key, onclick: () => this.toggle(row.key) }, row.label) : row.label;
    return make("div", { className: `line row${row.isInner ? " inner" : ""}` }, make("div", { className: "who" }, label),
      make("div", { className: "track" }, ...gaps, ...bars("felt"), ...bars("causes")));
  }

  toggle(key) {
    if (!this.opened.delete(key)) this.opened.add(key);
    this.draw();
    document.getElementsByName(key)[0].focus();
  }

  listHours() {
    const starts = this.incidents.flatMap(each => each.times.map(([start]) => Math.max(start, this.period[0])));
    const hours = [...new Set(starts.map(time => this.clock.floor(Math.floor(time), HOUR)))].sort((a, b) => a - b);
    byId("hour").append(...hours.map(value => make("option", { value }, this.clock.full(value).replace(":00 ", " "))));
  }

  // A later report may know of an earlier start, or of more hosts, than the link's did.
  follow(id) {
    const [, day, hours, minutes, seconds, host] = id.match(/^(\d{8})T(\d\d)(\d\d)(\d\d)Z-([^~]+)/) ?? [];
    if (!host) return;
    const time = Date.parse(`${day.replace(/(....)(..)/, "$1-$2-")}T${hours}:${minutes}:${seconds}Z`) / 1000;
    const named = this.hosts.filter(each => each.slug === host);
    const near = ["causes", "felt"].flatMap(kind => named.flatMap(each => each[kind]))
      .find(bar => bar.times.some(([start, end]) => start - 60 <= time && time <= (end ?? time) + 60));
    this.linked = this.incidents.find(each => each.id === id) ?? near?.incident;
    this.draw();
    if (this.linked) {
      this.linked.card.open = true;
      this.linked.card.scrollIntoView();
      this.linked.card.querySelector("summary").focus();
    } else {
      byId("found").textContent = `This report does not have the incident ${id}. It may be of another period.`;
      byId("found").scrollIntoView();
    }
  }
}

// This way of copying also works on a page that is served without TLS.
function copy(button) {
  const card = button.closest(".incident");
  const lines = [...card.querySelectorAll("summary, p:not(.actions), figcaption")].map(each => each.textContent.trim());
  const ticket = card.querySelector("textarea") ?? card.appendChild(make("textarea", { readOnly: true, ariaLabel: "The incident as text" }));
  ticket.value = lines.join("\n");
  ticket.select();
  ticket.hidden = document.execCommand("copy");
  button.textContent = ticket.hidden ? "Copied" : "Copy it from the box below";
  if (ticket.hidden) button.focus();
}

function start(page) {
  const narrow = () => { page.linked = null; page.showsAll = false; page.draw(); };
  byId("find").oninput = byId("hour").onchange = narrow;
  byId("more").onclick = () => { page.showsAll = true; page.draw(); };
  onhashchange = () => page.follow(location.hash.slice(1));
  onclick = event => {
    if (event.target.matches(".copy")) copy(event.target);
    const hash = event.target.closest("a")?.hash;
    if (!hash || event.ctrlKey || event.metaKey || event.shiftKey) return;
    // The browser tells of a new address only later, and keys pressed meanwhile would go astray.
    event.preventDefault();
    if (hash !== location.hash) history.pushState(null, "", hash);
    onhashchange();
  };
  let openedForPrint = [];
  onbeforeprint = () => {
    openedForPrint = [...document.querySelectorAll(".incident:not([open], [hidden])")];
    for (const each of openedForPrint) each.open = true;
  };
  onafterprint = () => { for (const each of openedForPrint) each.open = false; };
  page.listHours();
  page.draw();
  onhashchange();
}

if (byId("data")) start(new Page(JSON.parse(byId("data").textContent)));
