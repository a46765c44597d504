// The explorer's form and its answer. Users' names are only ever set as textContent.

const byId = (id) => document.getElementById(id);
const shown = (value) => Number(value.toPrecision(4));

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function percent(share) {
  const rest = Math.min(share, 1 - share);
  const places = rest > 1e-12 && rest < 0.002 ? -Math.floor(Math.log10(rest)) - 1 : 1;
  return `${(100 * share).toFixed(places)}%`;
}

function countText(count) {
  return Number.isInteger(count) ? count.toLocaleString("en") : Number(count.toPrecision(5));
}

// Builds a table of classes by decisions, and returns what `fill` makes of each cell, as a flat list.
function matrix(table, fill) {
  const head = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  add(head, "td", { className: "corner", textContent: "truth ↓ decision →" });
  for (const name of data.decisions) add(add(head, "th", { scope: "col" }), "span", { textContent: name });
  return data.labels.flatMap((label) => {
    const row = add(body, "tr");
    add(row, "th", { scope: "row", textContent: label });
    return data.decisions.map((name) => fill(add(row, "td"), `${label} decided as ${name}`));
  });
}

const numberInput = (ariaLabel) => ({ type: "number", step: "any", required: true, ariaLabel });
const firstCosts = data.costs.flat();
// Gains are allowed only where the report itself had them.
const leastCost = Math.min(...firstCosts) < 0 ? "" : 0;
const costInputs = matrix(byId("costs"), (cell, words) =>
  add(cell, "input", { ...numberInput(`cost of ${words}`), min: leastCost }),
);
const cells = matrix(byId("explored"), (cell) => cell);
const priorInputs = data.labels.map((label) => {
  const row = add(byId("priors"), "div");
  add(row, "span", { textContent: label });
  const ariaLabel = `prior of ${label}`;
  const slider = add(row, "input", { type: "range", min: 0, max: 1, step: 0.001, ariaLabel });
  return { slider, box: add(row, "input", { ...numberInput(ariaLabel), min: 0 }) };
});

// Returns the costs and priors in the form, or null if some are unusable.
function goalInForm() {
  if (!byId("inputs").checkValidity()) return null;
  const costs = costInputs.map((input) => input.valueAsNumber);
  const typed = priorInputs.map(({ box }) => box.valueAsNumber);
  if (sum(typed) === 0) return null;
  const keepsPriors = typed.every((prior, truth) => prior === shown(data.priors[truth]));
  return {
    costs,
    priors: keepsPriors ? data.priors : typed.map((prior) => prior / sum(typed)),
    typedSum: keepsPriors ? 1 : sum(typed),
    arePriorsStated: data.arePriorsStated || !keepsPriors,
    isUntouched: keepsPriors && costs.every((cost, cell) => cost === firstCosts[cell]),
  };
}

// A slider takes its share from the other classes, which keep their proportions. Typing does not.
function slide(moved) {
  const share = priorInputs[moved].slider.valueAsNumber;
  const others = priorInputs.map(({ box }, truth) => (truth === moved ? 0 : box.valueAsNumber || 0));
  const part = (prior) => (sum(others) > 0 ? prior / sum(others) : 1 / (others.length - 1));
  priorInputs.forEach(({ box }, truth) => {
    box.value = truth === moved ? share : shown((1 - share) * part(others[truth]));
  });
}

function outcomeText(choice, goal) {
  const cost = `${shown(choice.cost)} per event on these events`;
  if (goal.isUntouched) {
    return `This is the report's own policy, which costs ${cost}. Change a cost or a prior to find another.`;
  }
  if (choice.isReports) return `The report's own policy also suits these costs and priors. It costs ${cost}.`;
  const reports = reportsChoice(goal);
  const paid = addedPrice(reports) ? `, and pay ${shown(reports.price)}` : "";
  const before = `The report's policy would cost ${shown(reports.cost)}${paid}.`;
  if (choice.offer) return `This policy costs ${cost}. ${before}`;
  return `No policy here beats always deciding ${data.decisions[choice.constant]}, which costs ${cost}. ${before}`;
}

function priceText({ price }) {
  if (!price) return "";
  if (data.budget === null) return ` The policy shown also pays ${shown(price)} for its systems.`;
  const side = price > data.budget * (1 + 1e-9) ? "over" : "within";
  return ` The policy shown pays ${shown(price)} for its systems, which is ${side} the budget of ${data.budget}.`;
}

function showConfusion(counts) {
  ratesOf(counts).forEach((rate, at) => {
    const cell = cells[at];
    const isRight = data.right[Math.floor(at / width)] === at % width;
    cell.textContent = rate ? percent(rate) : "0";
    if (rate) add(cell, "small", { textContent: countText(counts[at]) });
    cell.className = (isRight ? "right" : "wrong") + (rate ? "" : " none");
    cell.style.setProperty("--shade", Math.sqrt(rate));
  });
}

function addRuleTable(parent, { header, rows, keyColumns }) {
  const table = add(add(parent, "div", { className: "scroll" }), "table", { className: "rule" });
  table.classList.toggle("many", header.length > 6);
  const head = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  for (const title of header) add(add(head, "th", { scope: "col" }), "span", { textContent: title });
  for (const texts of rows) {
    const row = add(body, "tr");
    texts.forEach((textContent, column) => add(row, column < keyColumns ? "th" : "td", { textContent }));
  }
}

function outlineOf(choice) {
  if (!choice.offer) return [`always ${data.decisions[choice.constant]}`];
  const { group, index } = choice.offer;
  if (group.outlines) return group.outlines[index];
  const rows = rowsOf(group.matrices[index]).map((row, truth) => [data.labels[truth], ...row]);
  return [...group.heading, { header: ["truth ↓ decision →", ...data.decisions], rows, keyColumns: 1 }];
}

function stepsOf(choice) {
  if (choice.isReports) return document.querySelector("#policy .steps").cloneNode(true);
  const steps = Object.assign(document.createElement("div"), { className: "steps" });
  for (const step of outlineOf(choice)) {
    if (typeof step === "string") add(steps, "p", { textContent: step });
    else addRuleTable(steps, step);
  }
  return steps;
}

function showPriors(goal) {
  priorInputs.forEach(({ slider }, truth) => (slider.value = goal.priors[truth]));
  const scaled = goal.priors.map(shown).join(", ");
  const isScaled = Math.abs(goal.typedSum - 1) > 1e-3;
  byId("priors-sum").textContent = isScaled ? `They add up to ${shown(goal.typedSum)}, so they count as ${scaled}.` : "";
}

// Names are isolated by elements here, since the characters that do so would be copied along.
function showCommand(command) {
  byId("new-run").replaceChildren();
  command.split(/[\u2068\u2069]/).forEach((textContent, at) => {
    add(byId("new-run"), at % 2 ? "bdi" : "span", { textContent });
  });
}

function offerFiles(choice, goal) {
  const reportsFile = byId("download-policy");
  byId("take-policy").disabled = goal.isUntouched ? !reportsFile : !choice.offer && !choice.isReports;
  byId("take-policy").onclick = () =>
    goal.isUntouched ? reportsFile.click() : download("policy.json", policyFile(choice, goal), "application/json");
  byId("take-costs").onclick = () => download(data.costFile.name, costFile(goal), "text/csv");
  showCommand(newRun(goal));
}

function update() {
  // A long number widens its box.
  for (const input of costInputs) input.style.setProperty("--length", input.value.length);
  const goal = goalInForm();
  byId("found").hidden = !goal;
  if (!goal) {
    byId("outcome").textContent = "Give every cost and prior as a number of 0 or more, and some prior above 0.";
    return;
  }
  const choice = goal.isUntouched ? reportsChoice(goal) : choose(goal);
  byId("outcome").dataset.cost = choice.cost;
  byId("outcome").textContent = outcomeText(choice, goal) + priceText(choice);
  showPriors(goal);
  showConfusion(choice.counts);
  byId("explored-policy").replaceChildren(stepsOf(choice));
  offerFiles(choice, goal);
  watchTables();
}

function reset() {
  costInputs.forEach((input, cell) => (input.value = firstCosts[cell]));
  priorInputs.forEach(({ box }, truth) => (box.value = shown(data.priors[truth])));
  update();
}

priorInputs.forEach(({ slider }, truth) => slider.addEventListener("input", () => slide(truth)));
byId("inputs").addEventListener("input", update);
byId("inputs").addEventListener("submit", (event) => event.preventDefault());
byId("reset").addEventListener("click", reset);
reset();
byId("exploring").hidden = false;
