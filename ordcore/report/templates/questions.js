"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
// A new question takes no answer for so many milliseconds, so that a double tap gives only one.
const PAUSE = 350;
const SKIP = "skip";
const CHOICES = [
  { shown: "A", saved: "a", keys: ["a", "arrowleft"], hint: "\u2190" },
  { shown: "Same", saved: "tie", keys: ["s", "="], hint: "S" },
  { shown: "B", saved: "b", keys: ["b", "arrowright"], hint: "\u2192" },
];
const GRADES = gradesWithKeys();

// Who is answering: their name, their own order of the questions, and their answers so far.
// An answer is a place in CHOICES or GRADES, or SKIP.
let rater = null;
let pauseTimer = null;
let hasUnsavedAnswers = false;

function gradesWithKeys() {
  const names = data.scale.map((grade) => grade.shown.toLowerCase());
  let keys = [];
  if (names.every((name) => /^[a-jl-tv-z0-9]$/.test(name))) keys = names;  // K and U are taken.
  // On a scale such as 0 to 10, the key 3 must not give the third grade.
  else if (names.length <= 9 && !names.some((name) => /\d/.test(name))) {
    keys = names.map((_, at) => String(at + 1));
  }
  return data.scale.map((grade, at) => (
    { ...grade, keys: keys.slice(at, at + 1), hint: keys === names ? "" : keys[at] }
  ));
}

// Keeping answers. All files may share one storage, so each key names this page and the rater.

const PREFIX = `ordcore:${data.page}:`;
const folded = (name) => name.normalize("NFKC").toLowerCase();
// What the browser refused to store.
const unstored = new Map();

function withStorage(use) {
  try {
    return use();
  } catch {
    byId("no-storage").hidden = false;
    return null;
  }
}

function recall(key) {
  return unstored.get(key) ?? withStorage(() => JSON.parse(localStorage.getItem(key)));
}

function keep() {
  const record = { name: rater.name, answers: rater.answers };
  unstored.set(rater.key, record);
  withStorage(() => {
    localStorage.setItem(rater.key, JSON.stringify(record));
    unstored.delete(rater.key);
  });
}

// The order and the sides follow from the page and the name, so they survive a reload.
function questionsFor(key) {
  let state = 2166136261;
  for (const letter of key) state = Math.imul(state ^ letter.codePointAt(0), 16777619);
  const random = () => {  // Mulberry32.
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
  return data.questions
    .map((items) => ({ items: random() < 0.5 ? items : [...items].reverse(), place: random() }))
    .sort((one, other) => one.items.length - other.items.length || one.place - other.place)
    .map(({ items }) => items.map((number) => data.items[number]));
}

function start(typed) {
  const name = typed.trim().replace(/\s+/g, " ");
  const key = PREFIX + folded(name);
  rater = { name, answers: [], ...recall(key), key, questions: questionsFor(key) };
  // Only this tab goes on by itself, since the next to open the page may be someone else.
  withStorage(() => sessionStorage.setItem(PREFIX, name));
  keep();
  show();
}

function leave() {
  rater = null;
  withStorage(() => sessionStorage.removeItem(PREFIX));
  show();
}

// Answering.

const currentQuestion = () => rater?.questions[rater.answers.length];
const optionsFor = (question) => (question.length === 1 ? GRADES : CHOICES);
const countAnswered = (answers) => answers.filter((each) => each !== SKIP).length;

function answer(value) {
  if (pauseTimer !== null || !currentQuestion()) return;
  change([...rater.answers, value]);
}

function undo() {
  if (rater.answers.length) change(rater.answers.slice(0, -1));
}

function change(answers) {
  rater.answers = answers;
  hasUnsavedAnswers = true;
  keep();
  show();
  pause();
}

function pause() {
  const mark = (isPaused) => {
    for (const button of [...byId("answers").children, byId("skip")]) {
      button.setAttribute("aria-disabled", isPaused);
    }
  };
  mark(true);
  clearTimeout(pauseTimer);
  pauseTimer = setTimeout(() => {
    pauseTimer = null;
    mark(false);
  }, PAUSE);
}

function onKey(event) {
  if (!rater || byId("zoom").open || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const question = currentQuestion();
  const chosen = question ? optionsFor(question).findIndex((each) => each.keys.includes(key)) : -1;
  let act = null;
  if (chosen >= 0) act = () => answer(chosen);
  else if (key === "k") act = () => answer(SKIP);
  else if (key === "u" || key === "backspace") act = undo;
  // A held Enter would press a button again and again.
  if (act || (event.repeat && key === "enter")) event.preventDefault();
  if (act && !event.repeat) act();
}

// Saving, in the columns of a question sheet. Python has guarded its own cells against formulas.

function answersAsCsv() {
  const name = /^[-+=@]/.test(rater.name) ? `'${rater.name}` : rater.name;
  const ending = [name, new Date().toISOString(), ...data.ending];
  const rows = rater.answers.map((value, at) => {
    const [first, second] = rater.questions[at];
    const cells = second
      ? ["compare", first.id, second.id, CHOICES[value]?.saved ?? SKIP, ""]
      : ["label", first.id, "", "", GRADES[value]?.saved ?? ""];
    return [...cells, ...first.group, ...ending];
  });
  const quoted = (cell) => (/[",;|\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  // The first character tells a spreadsheet that the text is UTF-8.
  return `\ufeff${[data.header, ...rows].map((row) => `${row.map(quoted).join(",")}\n`).join("")}`;
}

function save() {
  const link = document.createElement("a");
  const name = [...rater.name.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")].slice(0, 40).join("");
  link.download = `answers-${name}-${data.page.slice(0, 6)}.csv`;
  link.href = URL.createObjectURL(new Blob([answersAsCsv()], { type: "text/csv" }));
  link.click();
  hasUnsavedAnswers = false;
  byId("saved").textContent = `Look for ${link.download} in your downloads, and send it back as it is.`;
}

// Showing. Whatever comes from the items goes in as text, and never as markup.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function show() {
  const question = currentQuestion();
  byId("welcome").hidden = Boolean(rater);
  byId("status").hidden = byId("controls").hidden = !rater;
  byId("question").hidden = byId("answers").hidden = byId("skip").hidden = !question;
  byId("finished").hidden = !rater || Boolean(question);
  byId("saved").textContent = "";
  if (!rater) return showWelcome();
  const answered = countAnswered(rater.answers);
  byId("rater").textContent = rater.name;
  Object.assign(byId("progress"), { max: data.questions.length, value: rater.answers.length });
  byId("undo").disabled = !rater.answers.length;
  byId("save").disabled = byId("save-all").disabled = !answered;
  byId("tally").textContent =
    `You answered ${answered} of ${data.questions.length}. Save your answers, and send the file back.`;
  if (question) showQuestion(question);
  byId(question ? "asked" : "thanks").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showWelcome() {
  const keys = new Set([...(withStorage(() => Object.keys(localStorage)) ?? []), ...unstored.keys()]);
  const begun = [...keys].filter((key) => key.startsWith(PREFIX)).sort().map(recall);
  byId("returning").replaceChildren(
    ...begun.filter((each) => each?.answers.length).map(({ name, answers }) => element(
      "button", { type: "button", onclick: () => start(name) },
      "Go on as ", element("bdi", {}, name), ` (${answers.length} done)`,
    )),
  );
  byId("name").value = "";
  byId("name").focus();
}

function showQuestion(question) {
  const [first, second] = question;
  byId("task").textContent = second ? data.pairQuestion : "Which grade does it get?";
  byId("count").textContent = `${rater.answers.length + 1} of ${data.questions.length}`;
  // What both have alike, such as the prompt that they answer, is shown once.
  const columns = [...first.texts.keys()];
  const isAlike = (at) => second && first.texts[at] === second.texts[at];
  const shared = columns.every(isAlike) && !first.picture ? [] : columns.filter(isAlike);
  const own = columns.filter((at) => !shared.includes(at));
  byId("shared").replaceChildren(...textsOf(first, shared));
  byId("items").replaceChildren(...question.map((item, side) => {
    const letter = second ? "AB"[side] : "";
    return element(
      "article", {},
      ...(letter ? [element("h2", {}, letter)] : []),
      ...(item.picture ? [pictureOf(item, `Picture ${letter}`.trim())] : []),
      ...textsOf(item, own),
    );
  }));
  const isLarge = (item) => item.picture || own.some((at) => item.texts[at].length > 120);
  byId("items").classList.toggle("large", question.some(isLarge));
  byId("answers").replaceChildren(...optionsFor(question).map((option, at) => element(
    "button", { className: "main", onclick: () => answer(at) },
    element("bdi", {}, option.shown),
    ...(option.hint ? [element("kbd", { ariaHidden: "true" }, option.hint)] : []),
  )));
}

function textsOf(item, columns) {
  return columns.filter((at) => item.texts[at]).flatMap((at) => [
    ...(data.titles.length > 1 ? [element("h3", { dir: "auto" }, data.titles[at])] : []),
    element("p", { className: "text", dir: "auto" }, item.texts[at]),
  ]);
}

function pictureOf(item, alt) {
  const picture = () => element("img", { src: item.picture, alt });
  const enlarge = () => {
    byId("zoom-view").replaceChildren(picture());
    byId("zoom").showModal();
  };
  return element("button", { className: "picture", title: "Enlarge", onclick: enlarge }, picture());
}

byId("welcome").onsubmit = (event) => {
  event.preventDefault();
  start(byId("name").value);
};
byId("leave").onclick = leave;
byId("undo").onclick = undo;
byId("skip").onclick = () => answer(SKIP);
byId("save").onclick = byId("save-all").onclick = save;
byId("zoom-close").onclick = () => byId("zoom").close();
byId("zoom-size").onclick = () => {
  byId("zoom-size").setAttribute("aria-pressed", byId("zoom-view").classList.toggle("full"));
};
addEventListener("keydown", onKey);
// The same rater may have the page open in another tab, and neither must undo the other's work.
addEventListener("storage", (event) => {
  if (event.key !== rater?.key || !event.newValue) return;
  rater.answers = JSON.parse(event.newValue).answers;
  show();
});
addEventListener("beforeunload", (event) => {
  if (hasUnsavedAnswers && unstored.size) event.preventDefault();
});

const nameInThisTab = withStorage(() => sessionStorage.getItem(PREFIX));
if (nameInThisTab) start(nameInThisTab);
else show();
