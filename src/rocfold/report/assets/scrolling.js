"use strict";
// A table that is wider than the screen says so, and can be scrolled from the keyboard.
const watcher = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const frame = target.closest(".scroll");
    if (!frame) continue;
    const overflows = frame.scrollWidth > frame.clientWidth + 1;
    frame.classList.toggle("overflows", overflows);
    frame.tabIndex = overflows ? 0 : -1;
    // What gets the focus must not come to rest behind the names of the rows.
    const names = frame.querySelector(".matrix tbody th");
    frame.style.scrollPaddingLeft = `${(names?.offsetWidth ?? 0) + 8}px`;
  }
});

function watchTables() {
  for (const element of document.querySelectorAll(".scroll, .scroll > table")) watcher.observe(element);
}

watchTables();
document.addEventListener("focusin", ({ target }) => {
  if (target.matches(".scroll input")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
});
