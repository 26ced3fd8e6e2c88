// Ties each slider to its field, and asks the server for the same page whenever a threshold has moved.

const form = document.getElementById("thresholds");
const axis = JSON.parse(form.dataset.axis ?? "null");
let asking, timer;

function placeOf(value) {
  const place = axis.logarithmic
    ? Math.log1p(Math.max(value, 0)) / Math.log1p(axis.high)
    : (value - axis.low) / (axis.high - axis.low);
  return Math.min(Math.max(place, 0), 1);
}

function valueAt(place) {
  const value = axis.logarithmic
    ? Math.expm1(place * Math.log1p(axis.high))
    : axis.low + place * (axis.high - axis.low);
  return axis.whole ? Math.round(value) : Number(value.toPrecision(3));
}

function shade(side, slider) {
  const typed = form.elements[side].value;
  const place = typed === "" ? Number(side === "max") : placeOf(Number(typed));
  const area = form.querySelector(`rect[data-side=${side}]`);
  const width = area.ownerSVGElement.viewBox.baseVal.width;
  area.setAttribute("x", side === "min" ? 0 : place * width);
  area.setAttribute("width", (side === "min" ? place : 1 - place) * width);
  if (slider) slider.value = place * slider.max;
}

async function ask() {
  const address = `/rule?${new URLSearchParams(new FormData(form))}`;
  const trial = document.getElementById("trial");
  asking?.abort();
  asking = new AbortController();
  trial.ariaBusy = true;
  try {
    const answer = await fetch(address, { signal: asking.signal });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    trial.replaceChildren(...(page.getElementById("trial") ?? page.getElementById("content")).childNodes);
    history.replaceState(null, "", address);
  } catch (error) {
    if (error.name === "AbortError") return;
    trial.textContent = "The server did not answer. Is techpulse browse still running?";
  }
  trial.ariaBusy = false;
}

for (const { dataset: { side } } of form.querySelectorAll("rect[data-side]")) {
  const slider = form.querySelector(`input[data-side=${side}]`);
  form.elements[side].addEventListener("input", () => shade(side, slider));
  if (!slider) continue;
  slider.hidden = false;
  shade(side, slider);
  slider.addEventListener("input", () => {
    form.elements[side].value = valueAt(slider.value / slider.max);
    shade(side);
  });
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(ask, 200);
});
