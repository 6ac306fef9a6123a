// The keyboard, and dragging a bound. Every page also works without this.
"use strict";

const MARKS = { g: "good", b: "bad", u: "none" };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox]), select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const key = CSS.escape(event.key);
  const control = document.querySelector(`[data-key="${key}"]`);
  const field = document.querySelector(`[data-focus="${key}"]`);
  const entry = event.target.closest(".entry");
  if (control) control.click();
  else if (field) field.select();
  else if (event.key === "j" || event.key === "k") move(entry, event.key === "j" ? 1 : -1);
  else if (entry && Object.hasOwn(MARKS, event.key)) label(entry, MARKS[event.key]);
  else return;
  event.preventDefault();
});

function move(entry, step) {
  const entries = [...document.querySelectorAll(".entry")];
  const next = entries[entry ? entries.indexOf(entry) + step : 0];
  next?.querySelector(".open").focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

// Labels are sent one after another, so that the last key pressed is the one that counts.
let saving = Promise.resolve();

function label(entry, mark) {
  if (mark !== "none") move(entry, 1);
  saving = saving.then(async () => {
    const request = { method: "POST", body: new URLSearchParams({ mark }), redirect: "manual" };
    const answer = await fetch(entry.dataset.label, request).catch(() => null);
    const tag = entry.querySelector(".label");
    const saved = answer?.type === "opaqueredirect";
    const fault = saved ? "" : `Not saved. ${await cause(answer)}`;
    tag.textContent = saved && mark !== "none" ? `labelled ${mark}` : saved ? "" : tag.textContent;
    entry.querySelector(".notice")?.remove();
    if (fault) entry.append(Object.assign(document.createElement("p"), { className: "notice", role: "alert", textContent: fault }));
  });
}

async function cause(answer) {
  if (!answer) return "The server does not answer.";
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  return (page.querySelector(".notice") ?? page.body).textContent;
}

document.querySelector(".text mark")?.scrollIntoView({ block: "center" });

for (const form of document.querySelectorAll("[data-submits]")) {
  form.addEventListener("change", () => form.submit());
}

const bound = document.querySelector("#bound [name=value]");
if (bound) tune(bound, document.querySelector("#chart"));

function tune(field, chart) {
  const svg = chart.querySelector("svg");
  const isLog = svg.dataset.log === "1";
  const [low, high] = [svg.dataset.low, svg.dataset.high].map(Number).map(isLog ? Math.log : Number);
  const WIDTH = 480;
  let asked = 0, timer;

  function moved() {
    const at = isLog ? Math.log(Math.max(field.value, 1e-9)) : field.value;
    const x = Math.min(Math.max((WIDTH * (at - low)) / (high - low), 0), WIDTH);
    svg.querySelector(".moved").setAttribute("d", `M${x} -4V104`);
    document.querySelector("#result").className = "waiting";
    clearTimeout(timer);
    timer = setTimeout(forecast, 200);
  }

  async function forecast() {
    const mine = ++asked;
    const address = `${field.form.action}?${new URLSearchParams(new FormData(field.form))}`;
    const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
    if (mine !== asked) return;
    const result = page.querySelector("#result");
    if (!result) return location.assign(address);
    document.querySelector("#result").replaceWith(result);
    history.replaceState(null, "", address);
  }

  function drag(event) {
    if (!event.buttons) return;
    const point = new DOMPoint(event.clientX, 0).matrixTransform(svg.getScreenCTM().inverse());
    const at = low + (Math.min(Math.max(point.x, 0), WIDTH) / WIDTH) * (high - low);
    const digits = Math.max(0, 2 - Math.floor(Math.log10(high - low)));
    field.value = isLog ? Math.round(Math.exp(at).toPrecision(3)) : Number(at.toFixed(digits));
    moved();
  }

  chart.classList.add("movable");
  chart.addEventListener("pointerdown", drag);
  chart.addEventListener("pointermove", drag);
  field.addEventListener("input", () => field.value === "" || moved());
}
