// Calls back once the user is not in the middle of anything that a redrawn page would interrupt.
let isPressed = false;
addEventListener("pointerdown", () => (isPressed = true), true);
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (isPressed = false), true);

function whenIdle(callback) {
  const timer = setInterval(() => {
    if (isPressed || document.querySelector(".q-menu, .q-field input:focus")) return;
    clearInterval(timer);
    callback();
  }, 60);
}
