"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
// After any step the page takes no other for so many milliseconds, so a double tap counts once.
const PAUSE = 350;
const SKIP = "skip";
const REVISIT = "revisit";
const CHOICES = [
  { shown: "A", saved: "a", keys: ["a", "arrowleft"], hint: "\u2190" },
  { shown: "Same", saved: "tie", keys: ["s", "="], hint: "S" },
  { shown: "B", saved: "b", keys: ["b", "arrowright"], hint: "\u2192" },
];
const GRADES = gradesWithKeys();

// One person's work on this page: its id, their name, their steps so far, whether a file has
// them all, and how many rows that file has. A step is a place in CHOICES or GRADES, or SKIP, or REVISIT.
let sitting = null;
// That person's own order of the questions.
let questions = [];
let pauseTimer = null;
// The keys pressed so far for a grade that takes several, such as 10.
let typed = "";

function gradesWithKeys() {
  const names = data.scale.map((grade) => grade.shown.toLowerCase());
  let keys = [];
  if (names.every((name) => /^([a-jl-tv-z]|-?[\d.,]+)$/.test(name))) keys = names;  // K and U are taken.
  // Among names such as "level 0", the key 3 must not give the third grade.
  else if (!names.some((name) => /\d/.test(name))) keys = names.map((_, at) => String(at + 1));
  return data.scale.map((grade, at) => (
    { ...grade, keys: keys.slice(at, at + 1), hint: keys === names ? "" : keys[at] }
  ));
}

// Keeping answers. All files may share one storage, so each key names this page and the sitting.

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
  const key = PREFIX + sitting.id;
  unstored.set(key, sitting);
  withStorage(() => {
    localStorage.setItem(key, JSON.stringify(sitting));
    unstored.delete(key);
  });
}

function begunSittings() {
  const keys = new Set([...(withStorage(() => Object.keys(localStorage)) ?? []), ...unstored.keys()]);
  return [...keys].filter((key) => key.startsWith(PREFIX)).sort().map(recall)
    .filter((each) => each?.steps.length);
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

const typedName = () => byId("name").value.trim().replace(/\s+/g, " ");

// A name does not show who someone is, so a known one leads to a question.
function submitName() {
  const namesakes = begunSittings().filter((each) => folded(each.name) === folded(typedName()));
  if (namesakes.length) offerSittings(namesakes, true);
  else begin();
}

function begin() {
  // The time comes first, so that the ids sort in the order in which people began.
  const began = Date.now();
  const [random] = crypto.getRandomValues(new Uint32Array(1));
  const id = began.toString(36).padStart(9, "0") + random.toString(36).padStart(7, "0");
  enter({ id, began, name: typedName(), steps: [], isSaved: true, rowsSaved: 0 });
  pause();
}

function enter(chosen) {
  sitting = chosen;
  questions = questionsFor(PREFIX + folded(sitting.name));
  // Only this tab goes on by itself, since the next to open the page may be someone else.
  withStorage(() => sessionStorage.setItem(PREFIX, sitting.id));
  keep();
  show();
}

function askToLeave() {
  if (!hasUnsavedAnswers(sitting)) return leave();
  byId("unsaved-rater").textContent = sitting.name;
  byId("unsaved").showModal();
}

function leave(farewell = "") {
  byId("unsaved").close();
  byId("farewell").textContent = farewell;
  sitting = null;
  withStorage(() => sessionStorage.removeItem(PREFIX));
  show();
}

// Answering.

// Where the steps lead: the answers by the place of their question, the places still to be asked,
// and those that were skipped. Undo has then only to drop the last step.
function replay({ steps }) {
  const answers = new Map();
  const waiting = [...data.questions.keys()];
  const skipped = [];
  for (const step of steps) {
    if (step === REVISIT) {
      waiting.unshift(...skipped.splice(0).sort((one, other) => one - other));
      continue;
    }
    const place = waiting.shift();
    answers.set(place, step);
    if (step === SKIP) skipped.push(place);
  }
  return { answers, waiting, skipped };
}

const currentQuestion = () => questions[replay(sitting).waiting[0]];
const optionsFor = (question) => (question.length === 1 ? GRADES : CHOICES);
const countAnswered = ({ steps }) => steps.filter(Number.isInteger).length;
const hasUnsavedAnswers = (each) => !each.isSaved && countAnswered(each) > 0;

function answer(value) {
  if (currentQuestion()) change([...sitting.steps, value]);
}

function undo() {
  if (sitting.steps.length) change(sitting.steps.slice(0, -1));
}

function change(steps) {
  if (pauseTimer !== null) return;
  const before = countAnswered(sitting);
  sitting.steps = steps;
  if (countAnswered(sitting) !== before) sitting.isSaved = false;
  keep();
  show();
  pause();
}

function pause() {
  const mark = (isPaused) => {
    for (const button of byId("controls").querySelectorAll("button")) {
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
  const isInDialog = document.querySelector("dialog[open]");
  if (!sitting || isInDialog || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const act = actionFor(key);
  // A held Enter would press a button again and again.
  if (act || (event.repeat && key === "enter")) event.preventDefault();
  if (act && !event.repeat) act();
}

function actionFor(key) {
  if (typed && (key === "backspace" || key === "escape")) return () => showTyped("");
  if (key === "u" || key === "backspace") return undo;
  if (key === "k") return () => answer(SKIP);
  const question = currentQuestion();
  if (!question) return null;
  const keys = typed && key === "enter" ? typed : typed + key;
  const chosen = optionsFor(question).findIndex((each) => each.keys.includes(keys));
  // On a scale of 0 to 10, the key 1 may be the start of 10, so it waits for another.
  const isStart = (grade) => grade.keys.some((each) => each !== keys && each.startsWith(keys));
  if (question.length === 1 && key !== "enter" && GRADES.some(isStart)) return () => showTyped(keys);
  if (chosen < 0) return null;
  return () => {
    showTyped("");
    answer(chosen);
  };
}

// Saving, in the columns of a question sheet. Python has guarded its own cells against formulas.

function answersAsCsv() {
  const name = /^[-+=@]/.test(sitting.name) ? `'${sitting.name}` : sitting.name;
  const ending = [name, new Date().toISOString(), data.beforeSitting + sitting.id, data.format];
  const { answers } = replay(sitting);
  const rows = questions.slice(0, sitting.rowsSaved).map(([first, second], place) => {
    const value = answers.get(place);
    const cells = second
      ? ["compare", first.id, second.id, CHOICES[value]?.saved ?? SKIP, ""]
      : ["label", first.id, "", "", GRADES[value]?.saved ?? ""];
    return [...cells, ...first.group, ...ending];
  });
  const quoted = (cell) => (/[",;|\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  // The first character tells a spreadsheet that the text is UTF-8.
  return `\ufeff${[data.header, ...rows].map((row) => `${row.map(quoted).join(",")}\n`).join("")}`;
}

// It returns what to tell the rater.
function save() {
  // An answer that an earlier file has, and that was undone since, gets a row that takes it back.
  sitting.rowsSaved = Math.max(sitting.rowsSaved, replay(sitting).answers.size);
  const link = document.createElement("a");
  const words = [...sitting.name].slice(0, 40).join("").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  // With the end of the id, two people's files do not replace each other in one folder.
  link.download = `${["answers", ...words, sitting.id.slice(-6)].join("-")}.csv`;
  link.href = URL.createObjectURL(new Blob([answersAsCsv()], { type: "text/csv" }));
  link.click();
  sitting.isSaved = true;
  keep();
  return `Look for ${link.download} in your downloads, and send it back as it is.`;
}

// Showing. Whatever comes from the items goes in as text, and never as markup.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function show() {
  const question = sitting && currentQuestion();
  byId("welcome").hidden = Boolean(sitting);
  byId("status").hidden = byId("controls").hidden = !sitting;
  byId("question").hidden = byId("answers").hidden = byId("skip").hidden = !question;
  byId("finished").hidden = !sitting || Boolean(question);
  showTyped("");
  if (!sitting) return showWelcome();
  const { waiting, skipped } = replay(sitting);
  const answered = countAnswered(sitting);
  byId("rater").textContent = sitting.name;
  Object.assign(byId("progress"), { max: questions.length, value: questions.length - waiting.length });
  byId("undo").disabled = !sitting.steps.length;
  byId("revisit").hidden = !skipped.length;
  byId("revisit").textContent = `Back to ${skipped.length} skipped`;
  byId("save").disabled = byId("save-all").disabled = !answered;
  byId("tally").textContent =
    `You answered ${answered} of ${questions.length}. Save your answers, and send the file back.`;
  if (question) showQuestion(question, waiting[0]);
  fitToScreen();
  byId(question ? "asked" : "thanks").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showTyped(keys) {
  typed = keys;
  const isGrade = GRADES.some((grade) => grade.keys.includes(keys));
  byId("message").textContent =
    keys && `You typed ${keys}. ${isGrade ? "Press Enter, or type" : "Type"} the rest.`;
}

// No grade may be out of sight. Buttons that need more than one row get equal widths, and those that
// would cover most of the screen come after the item.
function fitToScreen() {
  const answers = byId("answers");
  const buttons = [...answers.children];
  answers.classList.remove("list");
  const wraps = buttons.some((button) => button.offsetTop !== buttons[0].offsetTop);
  answers.classList.toggle("list", wraps);
  byId("controls").classList.toggle("tall", byId("controls").offsetHeight > 0.6 * innerHeight);
  // The letters A and B stay in view just below the question.
  byId("items").style.setProperty("--asked-height", `${byId("asked").offsetHeight}px`);
}

function showWelcome() {
  offerSittings(begunSittings(), false);
  byId("name").value = "";
  byId("name").focus();
}

function offerSittings(sittings, isNameTaken) {
  byId("name-taken").hidden = byId("namesake").hidden = !isNameTaken;
  byId("returning").replaceChildren(...sittings.map((each) => {
    const began = new Date(each.began).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
    const unsaved = hasUnsavedAnswers(each) ? ", not yet saved" : "";
    const goOn = () => {
      enter(recall(PREFIX + each.id) ?? each);  // Another tab may have gone further since.
      pause();
    };
    return element(
      "button", { type: "button", onclick: goOn }, "Go on as ", element("bdi", {}, each.name),
      element("small", {}, `${countAnswered(each)} answered${unsaved}. Began ${began}`),
    );
  }));
}

function showQuestion(question, place) {
  const [first, second] = question;
  byId("task").textContent = second ? data.pairQuestion : "Which grade does it get?";
  byId("count").textContent = `${place + 1} of ${questions.length}`;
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
  showOptions(optionsFor(question));
}

function showOptions(options) {
  // Not "worst" and "best": on a scale of severity, the highest grade is the worst.
  const ends = options === GRADES ? { 0: "lowest", [options.length - 1]: "highest" } : {};
  byId("answers").classList.toggle("short", options.every((each) => each.shown.length <= 4));
  byId("answers").replaceChildren(...options.map((option, at) => element(
    "button", { className: "main", onclick: () => answer(at) },
    element(
      "span", {}, element("bdi", {}, option.shown),
      ...(option.hint ? [element("kbd", { ariaHidden: "true" }, option.hint)] : []),
    ),
    ...(ends[at] ? [element("small", {}, ends[at])] : []),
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
  submitName();
};
byId("name").oninput = () => offerSittings(begunSittings(), false);
byId("namesake").onclick = begin;
byId("leave").onclick = askToLeave;
byId("save-and-leave").onclick = () => leave(save());
byId("leave-unsaved").onclick = () => leave();
byId("stay").onclick = () => byId("unsaved").close();
byId("undo").onclick = undo;
byId("revisit").onclick = () => change([...sitting.steps, REVISIT]);
byId("skip").onclick = () => answer(SKIP);
byId("save").onclick = byId("save-all").onclick = () => {
  const told = save();
  showTyped("");
  byId("message").textContent = told;
};
byId("zoom-close").onclick = () => byId("zoom").close();
byId("zoom-size").onclick = () => {
  byId("zoom-size").setAttribute("aria-pressed", byId("zoom-view").classList.toggle("full"));
};
addEventListener("keydown", onKey);
addEventListener("resize", fitToScreen);
// One sitting may be open in two tabs, and neither must undo the other's work.
addEventListener("storage", (event) => {
  if (!sitting || event.key !== PREFIX + sitting.id || !event.newValue) return;
  sitting = JSON.parse(event.newValue);
  show();
});
addEventListener("beforeunload", (event) => {
  if ([...unstored.values()].some(hasUnsavedAnswers)) event.preventDefault();
});

byId("no-script").remove();
const inThisTab = recall(PREFIX + withStorage(() => sessionStorage.getItem(PREFIX)));
if (inThisTab) enter(inThisTab);
else show();
