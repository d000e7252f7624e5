"use strict";

// The page holds every table whole. This adds a view of each long one, with search, sorting and
// filters. The class hides those tables at once, since laying out all their rows takes seconds.
document.documentElement.classList.add("scripted");

const collator = new Intl.Collator(undefined, { numeric: true });
// The library takes the accents off what is searched for, so the rows must lose theirs alike.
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
// escaped text to search in, and copies of the cells to show.
function columnOf(header, at) {
  return {
    type: "cell",
    searchable: !header.classList.contains("number"),
    orderSequence: ["asc", "desc"],
    data: (row, purpose) => {
      if (purpose === "sort") return sortKey(row.cells[at]);
      return purpose === "filter" ? DataTable.util.escapeHtml(folded(row.cells[at].textContent)) : "";
    },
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
  return { type, data, visible: false, searchable: false };
}

function filterOf(header, rows, table) {
  const textOf = (row) => row.cells[header.cellIndex].textContent;
  const examples = new Map(rows.map((row) => [textOf(row), row.cells[header.cellIndex]]));
  const choices = [["All", () => true]];
  if (examples.delete("")) {
    choices.push(["Any", (row) => textOf(row) !== ""], ["None", (row) => textOf(row) === ""]);
  }
  for (const [text] of [...examples].sort(([, a], [, b]) => compare(sortKey(a), sortKey(b)))) {
    choices.push([text, (row) => textOf(row) === text]);
  }
  const select = element("select", {});
  for (const [text] of choices) select.add(new Option(text));
  select.onchange = () => {
    const [, isKept] = choices[select.selectedIndex];
    table.search.fixed(`column ${header.cellIndex}`, (_, row) => isKept(row)).draw();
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
  search.oninput = () => {
    query = folded(search.value);
    table.order.fixed(query ? { pre: [[headers.length, "asc"]] } : {});
    table.search(query).draw();
  };
  const filters = headers.filter((header) => "filter" in header.dataset);
  controls.append(...filters.map((header) => filterOf(header, rows, table)));
}

addEventListener("DOMContentLoaded", () => document.querySelectorAll(".searchable").forEach(addView));

// Older browsers print only the tables that are unfolded.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((each) => { each.open = false; }), { once: true });
});
