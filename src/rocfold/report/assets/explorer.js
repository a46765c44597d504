"use strict";
// Users' names are only ever set as textContent.
const data = JSON.parse(document.getElementById("points").textContent);
const byId = (id) => document.getElementById(id);
const TIE = 1e-12;

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function percent(share) {
  const rest = Math.min(share, 1 - share);
  const places = rest > 1e-12 && rest < 0.002 ? -Math.floor(Math.log10(rest)) - 1 : 1;
  return `${(100 * share).toFixed(places)}%`;
}

function matrix(table, corner, fill) {
  const head = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  add(head, "td", { className: "corner", textContent: corner });
  for (const name of data.decisions) add(add(head, "th", { scope: "col" }), "span", { textContent: name });
  return data.labels.map((label, truth) => {
    const row = add(body, "tr");
    add(row, "th", { scope: "row", textContent: label });
    return data.decisions.map((name) => fill(add(row, "td"), `${label} decided as ${name}`));
  });
}

const numberInput = (ariaLabel) => ({ type: "number", min: 0, step: "any", required: true, ariaLabel });
const costInputs = matrix(byId("costs"), "cost: truth ↓ decision →", (cell, words) =>
  add(cell, "input", numberInput(`cost of ${words}`)),
);
const cells = matrix(byId("explored"), "truth ↓ decision →", (cell) => cell);
const priorInputs = data.labels.map((label) => {
  const row = add(byId("priors"), "label");
  add(row, "span", { textContent: `prior of ${label}` });
  const slider = add(row, "input", { type: "range", min: 0, max: 1, step: 0.001 });
  return { slider, box: add(row, "input", { ...numberInput(`prior of ${label}`), max: 1 }) };
});
let priors;

// The other classes keep their proportions, so that the priors always add up to 1.
function setPrior(moved, share) {
  const rest = priors.reduce((sum, prior, truth) => sum + (truth === moved ? 0 : prior), 0);
  const part = (prior) => (rest > 0 ? prior / rest : 1 / (priors.length - 1));
  priors = priors.map((prior, truth) => (truth === moved ? share : (1 - share) * part(prior)));
}

function showPriors(typedIn) {
  priorInputs.forEach(({ slider, box }, truth) => {
    slider.value = priors[truth];
    if (box !== typedIn) box.value = Number(priors[truth].toPrecision(4));
  });
}

function choose() {
  if (!byId("inputs").checkValidity()) {
    byId("outcome").textContent = "Give every cost as a number of 0 or more, and every prior from 0 to 1.";
    return;
  }
  const prices = costInputs.map((row, truth) => row.map((input) => priors[truth] * input.valueAsNumber));
  const totals = data.rates.map((rates) =>
    rates.reduce((sum, row, truth) => row.reduce((total, rate, decision) => total + rate * prices[truth][decision], sum), 0),
  );
  const least = Math.min(...totals);
  const best = totals.findIndex((total) => total <= least * (1 + TIE));
  const shown = (cost) => Number(cost.toPrecision(4));
  byId("outcome").dataset.cost = totals[best];
  byId("outcome").textContent =
    best === 0
      ? `The report's policy is the cheapest, at ${shown(least)} per event.`
      : `The cheapest policy costs ${shown(least)} per event; the report's would cost ${shown(totals[0])}.`;
  byId("explored-policy").textContent = data.policies[best];
  data.rates[best].forEach((row, truth) =>
    row.forEach((rate, decision) => {
      const cell = cells[truth][decision];
      cell.textContent = rate ? percent(rate) : "0";
      cell.className = (data.right[truth] === decision ? "right" : "wrong") + (rate ? "" : " none");
      cell.style.setProperty("--shade", Math.sqrt(rate));
    }),
  );
}

function reset() {
  costInputs.forEach((row, truth) => row.forEach((input, at) => (input.value = data.costs[truth][at])));
  priors = data.priors;
  showPriors();
  choose();
}

priorInputs.forEach((inputs, truth) => {
  for (const input of Object.values(inputs)) {
    input.addEventListener("input", () => {
      if (!input.checkValidity()) return;
      setPrior(truth, input.valueAsNumber);
      showPriors(input);
    });
  }
});
byId("inputs").addEventListener("input", choose);
byId("inputs").addEventListener("submit", (event) => event.preventDefault());
byId("reset").addEventListener("click", reset);
reset();
