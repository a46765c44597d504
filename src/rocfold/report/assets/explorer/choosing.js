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

// Returns the report's own policy, with its counts and its cost.
function reportsChoice(goal) {
  return { counts: data.first.counts, cost: costing(goal)(ratesOf(data.first.counts)), isReports: true };
}

// Returns the policy for the goal: an `offer`, a `constant` decision, or the report's.
function choose(goal) {
  const costOf = costing(goal);
  const constantCosts = data.decisions.map((_, decision) => costOf(ratesOf(constantCounts(decision))));
  const ceiling = Math.min(...constantCosts);
  const constant = constantCosts.indexOf(ceiling);
  let best = { counts: constantCounts(constant), cost: ceiling, constant };
  let leastMerit = Infinity;
  for (const offer of offers) {
    const { expected, sayOfCounts } = offer.group;
    const cost = costOf(offer.rates);
    const predicted = expected ? costOf(expected[offer.index]) : cost;
    const merit = sayOfCounts * cost + (1 - sayOfCounts) * predicted;
    if (isWithin(cost, ceiling) && merit < leastMerit) {
      best = { counts: offer.counts, cost, offer };
      leastMerit = merit;
    }
  }
  const reports = reportsChoice(goal);
  return data.first.feasible && isWithin(reports.cost, best.cost) ? reports : best;
}
