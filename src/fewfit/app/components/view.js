// Keeps a redrawn page from taking a click, the cursor or a keystroke from the user.
const BOX = "textarea, input:not([type=checkbox], [type=radio], [type=file])";
const PAUSE_MS = 600; // a shorter gap between keystrokes is not worth a redraw

let isPressed = false;
let isComposing = false; // with an input method, as for Chinese
let actedAt = -Infinity;
let beganAt = 0; // the latest redraw that the user did not ask for
let isRefused = false; // that redraw had no place for the cursor, and the user has done nothing since

function listen(types, listener) {
  for (const type of types.split(" ")) addEventListener(type, listener, true);
}
listen("pointerdown", () => (isPressed = true));
listen("pointerup pointercancel", () => (isPressed = false));
listen("compositionstart", () => (isComposing = true));
listen("compositionend", () => (isComposing = false));
listen("pointerdown keydown input", () => ((actedAt = performance.now()), (isRefused = false)));

const isInBox = () => document.activeElement.matches(BOX);
const isInPart = () => isInBox() && Boolean(document.activeElement.closest(".step .area"));
const isInMenu = () => isPressed || document.querySelector(".q-menu");
const isOccupied = () => isInMenu() || isComposing || document.querySelector(".q-dialog__backdrop");

// Calls back once the user has left the fields of a form.
function whenIdle(callback) {
  const timer = setInterval(() => {
    if (isInMenu() || document.querySelector(".q-field input:focus")) return;
    clearInterval(timer);
    callback();
  }, 60);
}

function mayRedraw() {
  beganAt = performance.now();
  return !isOccupied() && !(isInBox() && (isRefused || beganAt - actedAt < PAUSE_MS));
}

// Shows the new content in place of the old, with the cursor where it was. No keystroke can fall between.
// It refuses if the user has acted while the content was built, or if the content lacks their box and its text.
function handOver(content) {
  if (actedAt >= beganAt || isOccupied()) return false;
  const old = content.previousElementSibling;
  const box = isInBox() && old?.contains(document.activeElement) ? document.activeElement : null;
  const twin = box && boxesLike(box, content)[boxesLike(box, old).indexOf(box)];
  isRefused = Boolean(box) && !(twin?.value === box.value && moveCursor(box, twin, old));
  if (old && !isRefused) old.dataset.replaced = "";
  return !isRefused;
}

// A twin that is folded away cannot take the cursor, which then stays.
function moveCursor(box, twin, old) {
  const place = placeOf(box);
  old.dataset.replaced = "";
  const isSeen = twin.checkVisibility();
  if (!isSeen) delete old.dataset.replaced;
  putCursor(isSeen ? twin : box, place);
  return isSeen;
}

function boxesLike(box, content) {
  const name = (each) => String([each.closest("[data-scope]")?.dataset.scope, each.ariaLabel]);
  return [...content.querySelectorAll(BOX)].filter((each) => name(each) === name(box));
}

function placeOf(box) {
  return {
    state: { ...box.dataset },
    selection: [box.selectionStart, box.selectionEnd, box.selectionDirection],
    scrolls: upFrom(box).map((each) => [each.scrollLeft, each.scrollTop]),
    top: box.getBoundingClientRect().top,
  };
}

function putCursor(box, { state, selection, scrolls, top }) {
  box.focus({ preventScroll: true });
  Object.assign(box.dataset, state);
  box.setSelectionRange(...selection);
  upFrom(box).forEach((each, at) => scrolls[at] && each.scrollTo(...scrolls[at]));
  scrollBy(0, box.getBoundingClientRect().top - top);
}

function upFrom(element) {
  return element.matches(".area") ? [] : [element, ...upFrom(element.parentElement)];
}

// The second click of a double click must not land on a button that has taken the place of the first.
let clicked = null;
listen("click", (event) => {
  const button = event.target.closest?.("button, a, [role=button]");
  if (event.detail < 2) clicked = button;
  else if (button && button !== clicked) {
    event.preventDefault();
    event.stopPropagation();
  }
});
