"use strict";

// The page holds every table whole. This adds a view of each long one, with search, sorting and
// filters. The class hides those tables at once, since laying out all their rows takes seconds.
document.documentElement.classList.add("scripted");

const collator = new Intl.Collator(undefined, { numeric: true });
// In lower case, without accents, and with the apostrophe that a keyboard has.
const folded = (text) => DataTable.util.diacritics(text.trim().toLowerCase().replaceAll("\u2019", "'"));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A number where the cell has one, and else its text.
function sortKey(cell) {
  if (cell.dataset.order) return Number(cell.dataset.order);
  const text = cell.textContent;
  const number = cell.classList.contains("number") ? parseFloat(text.replaceAll(",", "")) : NaN;
  return Number.isNaN(number) ? text : number;
}

function compare(one, other) {
  if (typeof one === "number" && typeof other === "number") return one - other;
  return collator.compare(one, other);
}

const blanksLast = (one, other) => (one === "") - (other === "");
DataTable.type("cell", {
  order: {
    asc: (one, other) => blanksLast(one, other) || compare(one, other),
    desc: (one, other) => blanksLast(one, other) || compare(other, one),
  },
});

// The library's data are the rows of the whole table. It treats strings as HTML, so it gets
// copies of the cells to show.
function columnOf(_, at) {
  return {
    type: "cell",
    orderSequence: ["asc", "desc"],
    data: (row, purpose) => (purpose === "sort" ? sortKey(row.cells[at]) : ""),
    createdCell: (cell, _, row) => {
      const source = row.cells[at];
      cell.className = source.className;
      cell.dataset.name = source.dataset.name;
      cell.replaceChildren(...source.cloneNode(true).childNodes);
    },
  };
}

// A hidden column that puts an exact name first, so that a search for s1 does not bury it in s10.
function exactNameFirst(query, type) {
  const isExact = (name) => name === query();
  DataTable.type(type, { order: { asc: (one, other) => isExact(other) - isExact(one) } });
  const data = (row, purpose) => (purpose === "sort" ? folded(row.cells[0].textContent) : "");
  return { type, data, visible: false };
}

// Whether a row has all of some words. Its text is read when first needed, to open the page sooner.
function matcher(headers) {
  const places = headers.filter((each) => !each.classList.contains("number")).map((each) => each.cellIndex);
  const texts = new Map();
  return (row, words) => {
    if (!texts.has(row)) texts.set(row, folded(places.map((at) => row.cells[at].textContent).join(" ")));
    return words.every((word) => texts.get(row).includes(word));
  };
}

function filterOf(header, table) {
  const at = header.cellIndex;
  const textOf = (row) => row.cells[at].textContent;
  const orderOf = new Map(JSON.parse(header.dataset.filter).map(([text, order]) => [text, order ?? text]));
  const choices = [["All", () => true]];
  if (orderOf.delete("")) {
    choices.push(["Any", (row) => textOf(row) !== ""], ["None", (row) => textOf(row) === ""]);
  }
  for (const [text] of [...orderOf].sort(([, one], [, other]) => compare(one, other))) {
    choices.push([text, (row) => textOf(row) === text]);
  }
  const select = element("select", {});
  for (const [text] of choices) select.add(new Option(text));
  select.onchange = () => {
    const [, isKept] = choices[select.selectedIndex];
    table.search.fixed(`column ${at}`, (_, row) => isKept(row)).draw();
  };
  return element("label", {}, header.textContent, select);
}

function addView(whole, number) {
  const { tHead, tBodies: [body] } = whole.querySelector("table");
  const [headers, rows] = [[...tHead.rows[0].cells], [...body.rows]];
  const search = element("input", { type: "search", autocomplete: "off" });
  const controls = element("div", { className: "controls" }, element("label", {}, "Search", search));
  const shown = element("table", {}, tHead.cloneNode(true));
  shown.tHead.rows[0].append(element("th", {}));
  const view = element("div", { className: whole.className }, controls, shown);
  view.classList.replace("searchable", "view");
  whole.before(view);
  let query = "";
  const table = new DataTable(shown, {
    data: rows,
    columns: [...headers.map(columnOf), exactNameFirst(() => query, `exact${number}`)],
    columnDefs: [{ targets: "_all", searchable: false }],
    order: [],
    autoWidth: false,
    pageLength: innerWidth < 700 ? 10 : 25,
    lengthMenu: [10, 25, 100, 500],
    layout: {
      topStart: null,
      topEnd: null,
      bottomStart: [{ paging: { buttons: 5, firstLast: false } }, "info"],
      bottomEnd: "pageLength",
    },
    language: { entries: { _: "rows", 1: "row" }, zeroRecords: "No row matches." },
  });
  const matches = matcher(headers);
  search.oninput = () => {
    query = folded(search.value);
    table.order.fixed(query ? { pre: [[headers.length, "asc"]] } : {});
    const words = query.split(/\s+/);
    table.search.fixed("words", (_, row) => !query || matches(row, words)).draw();
  };
  const filters = headers.filter((header) => "filter" in header.dataset);
  controls.append(...filters.map((header) => filterOf(header, table)));
}

addEventListener("DOMContentLoaded", () => document.querySelectorAll(".searchable").forEach(addView));

// Older browsers print only the tables that are unfolded.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((each) => { each.open = false; }), { once: true });
});
