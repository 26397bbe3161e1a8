// The Evaluation tab: ranking metrics, ablations, cross-validation, source weights and controls.

import {
  BLUE,
  createLegend,
  createLineChart,
  createRowChart,
  GRAY,
  SERIES_STYLES,
  SKY_BLUE,
  VERMILION,
} from "./charts.js";
import { filterRows, findRow, getDistinctValues, TABLES } from "./data.js";
import {
  createCard,
  createDiv,
  createDropdown,
  createElement,
  createEmptyState,
  createNote,
  createSmallText,
  createSubheading,
} from "./dom.js";
import { formatCount, formatFixed, formatInterval, formatNumber } from "./format.js";
import { createTable } from "./table.js";

// Each plotted method's index in SERIES_STYLES, the same in every chart. Variants appear in tables only.
const STYLE_INDICES = {
  candidate: 0,
  paper: 1,
  ddr: 2,
  laboratory: 3,
  popularity: 4,
  "nearest neighbours": 5,
  predict: 1,
  "prescription count": 6,
  chance: 7,
};
const ABLATION_COLORS = { helps: BLUE, harms: VERMILION };
const CONTROL_OUTCOME_KEYS = {
  Right: "n_right",
  Missed: "n_missed",
  Wrong: "n_wrong",
  Inconclusive: "n_inconclusive",
  Withheld: "n_withheld",
  "No data": "n_no_data",
};

const isHeldOut = (row) => row.experiment.startsWith("held-out");

/** Return one series per plotted method in `rows`. `toPoint` converts a row to a point. */
function buildMethodSeries(rows, toPoint, hasMarkers) {
  return Object.entries(STYLE_INDICES)
    .map(([method, styleIndex]) => ({
      name: method,
      style: SERIES_STYLES[styleIndex],
      hasMarkers,
      points: filterRows(rows, { method }).map(toPoint),
    }))
    .filter((series) => series.points.length);
}

function createChartSection(title, seriesList, options) {
  return createDiv("", createSubheading(title), createLineChart(seriesList, options), createLegend(seriesList));
}

export async function renderEvaluationView() {
  const emptyState =
    !TABLES.evaluation.length &&
    createCard(
      "Evaluation",
      null,
      createEmptyState("The ranking has not been evaluated. Run “pyrepurpose evaluate”, then write the report again."),
    );
  return createDiv(
    "stack",
    emptyState,
    await renderRankingMetrics(),
    await renderCrossValidation(),
    createDiv("grid", renderSourceWeights(), renderControlOutcomes()),
  );
}

async function renderRankingMetrics() {
  const getSetLabel = (row) => `${row.reference}: ${row.experiment}`;
  const rows = TABLES.evaluation.filter((row) => !isHeldOut(row));
  // Reference sets that were not trained on sort first, then the pairs that every method scores.
  const getSortKey = (row) => 2 * (row.reference === "training") + (row.experiment !== "laboratory pairs");
  const setLabels = [
    ...new Set([...rows].sort((left, right) => getSortKey(left) - getSortKey(right)).map(getSetLabel)),
  ];
  const renderSet = (label) => {
    const isInSet = (row) => getSetLabel(row) === label;
    const metricRows = rows.filter(isInSet);
    return createDiv(
      "grid",
      renderMetricChart(
        metricRows,
        "precision",
        "Precision at K",
        "K, the length of the list",
        "Share that are indications",
      ),
      renderMetricChart(
        metricRows,
        "fold enrichment",
        "Fold enrichment",
        "Fifth of the list, 1 at the top",
        "Times as many as chance",
      ),
      renderMetricTable(metricRows, "precision"),
      renderAblations(TABLES.evidence.filter(isInSet)),
    );
  };
  const caption =
    "Means over diseases, with 95% intervals. New pairs leave out the known ones; laboratory pairs are those with a laboratory score.";
  return (
    rows.length > 0 &&
    createCard(
      "The lists against a set of indications",
      caption,
      await createDropdown("Set", "trial", setLabels, renderSet),
    )
  );
}

function renderMetricChart(metricRows, metric, title, xTitle, yTitle) {
  const rows = filterRows(metricRows, { metric }).sort((left, right) => left.k - right.k);
  if (!rows.length) return null;
  const seriesList = buildMethodSeries(
    rows,
    (row) => ({ x: row.k, y: row.value, low: row.ci_low, high: row.ci_high }),
    true,
  );
  const xTicks = getDistinctValues(rows, "k").map((k) => [k, String(k)]);
  return createChartSection(title, seriesList, { xTicks, xTitle, yTitle, xPadding: 0.3 * xTicks[0][0] });
}

/**
 * @param {object[]} metricRows The rows of `results.evaluation` for one experiment.
 * @param {"precision" | "recall"} topKMetric The metric to show at its largest K.
 */
function renderMetricTable(metricRows, topKMetric) {
  const k = Math.max(...filterRows(metricRows, { metric: topKMetric }).map((row) => row.k));
  const criteriaByTitle = {
    AUC: { metric: "auc" },
    "Average precision": { metric: "average precision" },
    [`${topKMetric === "recall" ? "Recall" : "Precision"} at ${k}`]: { metric: topKMetric, k },
  };
  const findMetric = (method, title) => findRow(metricRows, { method, ...criteriaByTitle[title] });
  const titles = Object.keys(criteriaByTitle).filter((title) => findRow(metricRows, criteriaByTitle[title]));
  const rows = getDistinctValues(metricRows, "method").map((method) => ({
    method,
    ...Object.fromEntries(titles.map((title) => [title, findMetric(method, title)?.value ?? null])),
  }));
  rows.sort((left, right) => right.AUC - left.AUC);
  const renderMetric = (row) => [
    formatFixed(row.value, 3),
    createSmallText(formatInterval(row.ci_low, row.ci_high, formatFixed)),
  ];
  const renderMethod = (method) =>
    method === "candidate" ? createElement("b", {}, "candidate (this report's ranking)") : method;
  const columns = [
    { title: "Method", key: "method", render: renderMethod },
    ...titles.map((title) => ({
      title,
      key: title,
      isNumeric: true,
      render: (value, { method }) => value !== null && renderMetric(findMetric(method, title)),
    })),
  ];
  return createDiv("", createSubheading("Every method"), createTable(columns, rows));
}

function renderAblations(ablations) {
  const createGainChart = (metric) => {
    const gains = filterRows(ablations, { metric }).sort((left, right) => right.gain - left.gain);
    const rows = gains.map((row) => ({
      label: row.evidence,
      value: row.gain,
      low: row.ci_low,
      high: row.ci_high,
      annotation: row.verdict,
      color: ABLATION_COLORS[row.verdict] ?? GRAY,
      isHollow: !(row.verdict in ABLATION_COLORS),
    }));
    const title = `Gain in ${metric === "auc" ? "AUC" : `${metric} at ${gains[0].k}`}`;
    return createRowChart(title, rows, { marginLeft: 140, marginRight: 140 });
  };
  return (
    ablations.length > 0 &&
    createDiv(
      "",
      createSubheading("What each kind of evidence is worth"),
      createNote("The ranking with it, minus the ranking without it."),
      getDistinctValues(ablations, "metric").map(createGainChart),
    )
  );
}

async function renderCrossValidation() {
  const rows = TABLES.evaluation.filter(isHeldOut);
  const renderExperiment = (experiment) => {
    const toPoint = (row) => ({ x: row.false_positive_rate, y: row.true_positive_rate });
    const seriesList = buildMethodSeries(filterRows(TABLES.roc, { experiment }), toPoint, false);
    const xTicks = [0, 0.2, 0.4, 0.6, 0.8, 1].map((rate) => [rate, String(rate)]);
    return createDiv(
      "grid",
      createChartSection("ROC curves", seriesList, {
        xTicks,
        xTitle: "False positive rate",
        yTitle: "True positive rate",
        height: 400,
      }),
      renderMetricTable(filterRows(rows, { experiment }), "recall"),
    );
  };
  if (!rows.length) return null;
  const caption = "Each method predicts indications that were hidden from it. Means over folds, with 95% intervals.";
  const dropdown = await createDropdown(
    "Hidden",
    "experiment",
    getDistinctValues(rows, "experiment"),
    renderExperiment,
  );
  return createCard("Cross-validation", caption, dropdown);
}

function renderSourceWeights() {
  const rows = TABLES.weights.map((row) => ({
    label: `${row.entity}: ${row.source.replaceAll("_", " ")}`,
    bars: [{ value: row.weight, color: SKY_BLUE }],
    low: row.min_weight,
    high: row.max_weight,
    annotation: row.status === "used" ? `AUC ${formatFixed(row.held_out_auc) || "unknown"}` : row.status,
    tooltip: formatNumber(row.weight),
  }));
  const caption =
    "A weight says how easily DDR reconstructs a source, and a line its range over folds. The held-out AUC says how well the source predicts alone.";
  return (
    rows.length > 0 && createCard("Source weights", caption, createRowChart("Weight in DDR", rows, { marginRight: 80 }))
  );
}

function renderControlOutcomes() {
  const hasData = TABLES.controls.some(
    (row) => row.n_right + row.n_missed + row.n_wrong + row.n_inconclusive + row.n_withheld > 0,
  );
  const columns = [
    { title: "Method", key: "method" },
    { title: "Controls", key: "controls" },
    ...Object.entries(CONTROL_OUTCOME_KEYS).map(([title, key]) => ({
      title,
      key,
      isNumeric: true,
      render: formatCount,
    })),
  ];
  const caption = "Pairs of a drug and a test whose effect, or lack of one, is taken as known.";
  return hasData && createCard("Drug effects against controls", caption, createTable(columns, TABLES.controls));
}
