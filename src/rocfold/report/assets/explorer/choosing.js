// Which of the offered policies suits a reader's costs and priors. Matrices are flat lists, by rows.

const TIE = 1e-12;

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const data = await unpacked(document.getElementById("offers").textContent);
const width = data.decisions.length;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const rowsOf = (flat) => data.labels.map((_, truth) => flat.slice(truth * width, (truth + 1) * width));
const totals = rowsOf(data.first.counts).map(sum);
const sharesOf = (row) => row.map((count) => count / (sum(row) || 1));
const ratesOf = (counts) => rowsOf(counts).flatMap(sharesOf);
const offers = data.groups.flatMap((group) =>
  group.counts.map((counts, index) => ({ group, index, counts, rates: ratesOf(counts) })),
);
const isWithin = (cost, other) => cost <= other + TIE * Math.abs(other);

// Returns the counts of deciding the same for every event.
function constantCounts(decision) {
  return totals.flatMap((total) => data.decisions.map((_, each) => (each === decision ? total : 0)));
}

// Returns a function from rates to the cost per event.
function costing({ costs, priors }) {
  const prices = costs.map((cost, cell) => cost * priors[Math.floor(cell / width)]);
  return (rates) => rates.reduce((total, rate, cell) => total + rate * prices[cell], 0);
}

// Returns the mean price per event, from what each class pays, or 0 if there are no prices.
const meanPrice = (paid, goal) => (paid ? sum(paid.map((price, truth) => price * goal.priors[truth])) : 0);
// Without a budget, prices add to the costs.
const addedPrice = (choice) => (data.budget === null ? choice.price : 0);
const outlay = (choice) => choice.cost + addedPrice(choice);

// Returns the report's own policy, with its counts, its cost and its price.
function reportsChoice(goal) {
  const { counts, paid } = data.first;
  return { counts, cost: costing(goal)(ratesOf(counts)), price: meanPrice(paid, goal), isReports: true };
}

// Returns the policy for the goal: an `offer`, a `constant` decision, or the report's.
function choose(goal) {
  const costOf = costing(goal);
  const constantCosts = data.decisions.map((_, decision) => costOf(ratesOf(constantCounts(decision))));
  const ceiling = Math.min(...constantCosts);
  const constant = constantCosts.indexOf(ceiling);
  let best = { counts: constantCounts(constant), cost: ceiling, price: 0, constant };
  let leastMerit = Infinity;
  for (const offer of offers) {
    const { expected, paid, sayOfCounts } = offer.group;
    const price = meanPrice(paid?.[offer.index], goal);
    const choice = { counts: offer.counts, cost: costOf(offer.rates), price, offer };
    const predicted = expected ? costOf(expected[offer.index]) : choice.cost;
    const merit = sayOfCounts * choice.cost + (1 - sayOfCounts) * predicted + addedPrice(choice);
    if (isWithin(outlay(choice), ceiling) && isAffordable(choice, goal) && merit < leastMerit) {
      best = choice;
      leastMerit = merit;
    }
  }
  const reports = reportsChoice(goal);
  return data.first.policy && isWithin(outlay(reports), outlay(best)) ? reports : best;
}

// Other priors can take even the report's policy over its budget, and then as much is allowed.
function isAffordable(choice, goal) {
  if (data.budget === null) return true;
  return isWithin(choice.price, Math.max(data.budget, meanPrice(data.first.paid, goal)));
}
