// The files and the command that a reader takes away. They are made by joining pieces of text that
// rocfold wrote, since parsing a policy here would round a label that is a very large number.

function byName(flat) {
  const named = (row) => Object.fromEntries(row.map((value, at) => [data.decisionKeys[at], value]));
  return Object.fromEntries(rowsOf(flat).map((row, truth) => [data.labelKeys[truth], named(row)]));
}

// Returns the text of one JSON object with the fields of all of these.
const merged = (...objects) => `{${objects.map((text) => text.slice(1, -1)).join(", ")}}`;

function policyText(choice) {
  if (choice.isReports) return data.first.policy;
  const { group, index } = choice.offer;
  const rule = group.rules?.[index] ?? group.ruleFrame.join(JSON.stringify(byName(group.matrices[index])));
  return group.policyFrame.join(rule);
}

function policyFile(choice, goal) {
  const rates = byName(ratesOf(choice.counts));
  const record = {
    costs: byName(goal.costs),
    priors: Object.fromEntries(goal.priors.map((prior, truth) => [data.labelKeys[truth], prior])),
    priors_stated: goal.arePriorsStated,
    expected: { held_out: false, value: choice.cost, rates, ...data.record.expected },
  };
  const tunedFor = merged(data.record.fixed, JSON.stringify(record));
  const format = JSON.stringify({ format: data.format });
  return `${merged(format, policyText(choice), `{"tuned_for": ${tunedFor}}`)}\n`;
}

function costFile(goal) {
  const rows = rowsOf(goal.costs).map((row, truth) => [data.costFile.rows[truth], ...row].join(","));
  return [data.costFile.header, ...rows, ""].join("\r\n");
}

function newRun(goal) {
  if (!goal.arePriorsStated) return data.newRun.plain;
  const [opening, ...pieces] = data.newRun.stated;
  const priors = goal.priors.map((prior) => Number(prior.toPrecision(6)));
  return opening + pieces.map((piece, truth) => `${priors[truth]}${piece}`).join("");
}

function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
