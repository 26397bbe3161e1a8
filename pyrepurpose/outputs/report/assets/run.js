// The Run and data tab: attrition, credits, runs, settings and table states.

import { filterRows, findRow, TABLES } from "./data.js";
import { createBadge, createCard, createDiv, createNote, createSmallText, createSubheading } from "./dom.js";
import { formatCount, formatFixed } from "./format.js";
import { createTable } from "./table.js";

const NHANES_CREDIT = {
  source: "NHANES",
  credit: "National Center for Health Statistics, CDC",
  licence: "Public domain",
};

export function renderRunView() {
  return createDiv(
    "grid",
    createDiv("stack", renderAttrition(), renderCredits(), renderRuns()),
    createDiv("stack", renderSettings(), renderTableStates()),
  );
}

function renderAttrition() {
  const steps = filterRows(TABLES.attrition, { outcome: "read" }).map(({ kind, name, step, n_rows: readCount }) => {
    const outcomes = filterRows(TABLES.attrition, { kind, name, step });
    return {
      step: `${kind}${name === "default" ? "" : ` (${name})`}: ${step}`,
      readCount,
      keptCount: findRow(outcomes, { outcome: "kept" }).n_rows,
      drops: filterRows(outcomes, { outcome: "dropped" }).sort((left, right) => right.n_rows - left.n_rows),
    };
  });
  const renderDrop = (drop) => createSmallText(`${formatCount(drop.n_rows) || "1 to 10"} dropped: ${drop.reason}`);
  const formatTotal = (count) => formatCount(count) || "under 50";
  const columns = [
    { title: "Step", key: "step", render: (step, row) => [step, row.drops.map(renderDrop)] },
    { title: "Read", key: "readCount", isNumeric: true, render: formatTotal },
    { title: "Kept", key: "keptCount", isNumeric: true, render: formatTotal },
  ];
  const caption =
    "Rows of each load. For health records and the survey, totals are rounded to 100, and dropped rows to 5, so that no small count can be worked out.";
  return createCard("Attrition", caption, createTable(columns, steps));
}

function renderCredits() {
  const hasSurvey = TABLES.attrition.some((row) => row.kind === "nhanes") && !TABLES.publication[0].is_simulated;
  const sources = [...(hasSurvey ? [NHANES_CREDIT] : []), ...TABLES.credits];
  const renderLicense = (license, row) => [license, row.non_commercial && createBadge("non-commercial", "caution")];
  const columns = [
    { title: "Source", key: "source", render: (source, row) => [source, createSmallText(row.release)] },
    { title: "Credit", key: "credit" },
    { title: "Licence", key: "licence", render: renderLicense },
  ];
  return createCard(
    "Credits",
    null,
    createSubheading("Methods"),
    createNote(
      "The published method: Wen, Liu and Zhang, “Clinical connectivity map for drug repurposing: using laboratory tests to bridge drugs and diseases”.",
    ),
    createNote(
      "DDR: Zhang, Wang and Hu, “Towards drug repositioning: a unified computational framework for integrating multiple aspects of drug similarity and disease similarity”.",
    ),
    sources.length > 0 && [createSubheading("Data"), createTable(columns, sources)],
  );
}

function renderRuns() {
  const columns = [
    { title: "Run", key: "run_id", isNumeric: true },
    { title: "Command", key: "command" },
    { title: "Started", key: "started_at" },
    { title: "Seconds", key: "seconds", isNumeric: true, render: (seconds) => formatFixed(seconds, 1) },
    { title: "Version", key: "version" },
    { title: "Seed", key: "seed", isNumeric: true },
  ];
  return createCard("Latest runs", null, createTable(columns, TABLES.runs));
}

function renderTableStates() {
  const columns = [
    { title: "Table", key: "table_name" },
    { title: "State", key: "state", render: (state) => (state === "stale" ? createBadge(state, "caution") : state) },
    { title: "Rows", key: "n_rows", isNumeric: true, render: formatCount },
  ];
  const rows = TABLES.tables.filter((row) => row.state !== null);
  return createCard("Result tables", "Rows after suppression.", createTable(columns, rows));
}

function renderSettings() {
  const renderValue = (value, row) => [
    value ?? "not shown",
    value !== row.default_value && createBadge(`default ${row.default_value}`, "caution"),
  ];
  const columns = [
    { title: "Setting", key: "key", render: (key, row) => [key, createSmallText(row.description)] },
    { title: "Value", key: "value", render: renderValue },
  ];
  return createCard("Settings", null, createTable(columns, TABLES.settings));
}
