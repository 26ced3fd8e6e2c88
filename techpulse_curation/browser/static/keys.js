// Keyboard shortcuts and small comforts. Every page works without this.

// A second key, pressed while the next page loads, would be meant for a document that has not been seen.
let isLeaving = false;
addEventListener("submit", (event) => (isLeaving = event.target.method === "post"));
addEventListener("pageshow", () => (isLeaving = false));

addEventListener("keydown", (event) => {
  const isTaken = event.target.closest(event.key === "Enter" ? "a, button, summary, input, select" : "input, select");
  if (isTaken || isLeaving || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (control) {
    event.preventDefault();
    control.matches("input") ? control.focus() : control.click();
  } else if (key === "j" || key === "k") {
    const rows = [...document.querySelectorAll("[data-row]")];
    rows[Math.max(rows.indexOf(document.activeElement) + (key === "j" ? 1 : -1), 0)]?.focus();
  }
});

if (navigator.clipboard) document.documentElement.classList.add("can-copy");
addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
});

if (matchMedia("(max-width: 46rem)").matches) {
  for (const each of document.querySelectorAll("[data-closed-on-phones]")) each.open = false;
}
