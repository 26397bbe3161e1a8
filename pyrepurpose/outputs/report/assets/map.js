// The Score map tab: the biclustered heat map of each method's scores.

import { BLUE, GRAY, TEXT_COLOR, VERMILION } from "./charts.js";
import { filterRows, hasPartition, loadPartition, TABLES } from "./data.js";
import {
  createCard,
  createDiv,
  createDropdown,
  createElement,
  createEmptyState,
  createSubheading,
  setChildren,
} from "./dom.js";
import { formatCount, formatNumber } from "./format.js";
import { buildFragment } from "./selection.js";
import { createTable } from "./table.js";

const METHOD_LABELS = { candidate: "Combined ranking", laboratory: "Laboratory score", paper: "Published method" };
const SATURATION_QUANTILE = 0.99;
const MAX_LABELED_ROWS = 36;
const MAX_BLOCK_COUNT = 8;

export async function renderMapView() {
  const methods = Object.keys(METHOD_LABELS).filter((method) => hasPartition("map", method));
  if (!methods.length) return createCard("Score map", null, createEmptyState("There are no scores yet."));
  const caption =
    "Drugs that score high for the same diseases stand side by side, and so do such diseases. Lines divide the clusters.";
  return createCard(
    "Score map",
    caption,
    await createDropdown("Scores", "scores", methods, renderHeatMap, (method) => METHOD_LABELS[method]),
  );
}

function groupByBin(entities) {
  const bins = [];
  for (const entity of entities) {
    bins[entity.bin] ??= [];
    bins[entity.bin].push(entity);
  }
  return bins;
}

/** Return the index of the bin at `fraction`, in [0, 1], of the axis. */
const getBinIndex = (bins, fraction) => Math.max(0, Math.min(bins.length - 1, Math.floor(fraction * bins.length)));

async function renderHeatMap(method) {
  const scores = (await loadPartition("map", method)).map_cells.map((cell) => cell.score);
  const drugs = filterRows(TABLES.bins, { method, entity: "drug" });
  const diseases = filterRows(TABLES.bins, { method, entity: "disease" });
  const [columns, rows] = [groupByBin(drugs), groupByBin(diseases)];
  const magnitudes = Float64Array.from(scores.filter(Boolean), Math.abs).sort();
  const saturationScore = magnitudes[Math.floor(SATURATION_QUANTILE * magnitudes.length)] || 1;

  const height = Math.min(600, 30 * rows.length);
  const canvas = createElement("canvas", {
    width: 2700,
    height: 2 * height,
    style: `height:${height}px`,
    role: "img",
    "aria-label": "Heat map of scores",
  });
  drawHeatMap(canvas, scores, columns, rows, saturationScore);

  const readout = createElement(
    "p",
    { class: "readout" },
    "Point at a cell to read it, and click to open its disease.",
  );
  const getCellIndices = (event) => [
    getBinIndex(columns, event.offsetX / canvas.clientWidth),
    getBinIndex(rows, event.offsetY / canvas.clientHeight),
  ];
  canvas.addEventListener("mousemove", (event) => {
    const [column, row] = getCellIndices(event);
    const score = formatNumber(scores[row * columns.length + column]) || "No score";
    setChildren(
      readout,
      createElement("b", {}, score),
      ` ${formatNames(columns[column], 8)} × ${formatNames(rows[row], 8)}`,
    );
  });
  canvas.addEventListener("click", (event) => {
    const [column, row] = getCellIndices(event);
    location.hash = buildFragment({ tab: "candidates", disease: rows[row][0].name, drug: columns[column][0].name });
  });

  const isBinned = drugs.length > columns.length || diseases.length > rows.length;
  const rowLabels =
    rows.length <= MAX_LABELED_ROWS
      ? rows.map(([{ name }]) => createElement("span", {}, name))
      : `${formatCount(diseases.length)} diseases`;
  const legend = createDiv(
    "legend",
    createElement(
      "span",
      {},
      `${formatCount(drugs.length)} drugs across.${isBinned ? " A cell is the mean of a few neighbours." : ""}`,
    ),
    createColorBar(
      saturationScore,
      scores.some((score) => score < 0),
    ),
    scores.includes(null) && createElement("span", {}, "Grey: no score."),
  );
  return [
    createDiv("heat-map", createDiv("row-labels", rowLabels), canvas, createDiv(""), createDiv("", legend, readout)),
    createSubheading("The blocks with the highest mean score"),
    createBlockTable(method, drugs, diseases),
  ];
}

function createColorBar(saturationScore, isDiverging) {
  const style = `background:linear-gradient(90deg,${isDiverging ? `${VERMILION},` : ""}#fff,${BLUE})`;
  return createElement(
    "span",
    {},
    isDiverging ? `worsens, ${formatNumber(-saturationScore)}` : "0",
    createElement("i", { class: "color-bar", style }),
    `${formatNumber(saturationScore)}${isDiverging ? ", opposes" : " or more"}`,
  );
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {(number | null)[]} scores One per cell, in row-major order.
 * @param {object[][]} columns The drugs of each column.
 * @param {object[][]} rows The diseases of each row.
 * @param {number} saturationScore The magnitude from which a cell is opaque.
 */
function drawHeatMap(canvas, scores, columns, rows, saturationScore) {
  const context = canvas.getContext("2d");
  const getX = (column) => Math.round((column * canvas.width) / columns.length);
  const getY = (row) => Math.round((row * canvas.height) / rows.length);
  scores.forEach((score, index) => {
    const [column, row] = [index % columns.length, Math.floor(index / columns.length)];
    context.globalAlpha = score === null ? 0.35 : Math.min(1, Math.abs(score) / saturationScore);
    context.fillStyle = score === null ? GRAY : score > 0 ? BLUE : VERMILION;
    context.fillRect(getX(column), getY(row), getX(column + 1) - getX(column), getY(row + 1) - getY(row));
  });
  Object.assign(context, { globalAlpha: 0.5, fillStyle: TEXT_COLOR, strokeStyle: TEXT_COLOR, lineWidth: 3 });
  for (const column of findClusterBoundaries(columns)) context.fillRect(getX(column) - 1, 0, 2, canvas.height);
  for (const row of findClusterBoundaries(rows)) context.fillRect(0, getY(row) - 1, canvas.width, 2);
  context.strokeRect(0, 0, canvas.width, canvas.height);
}

/** Return the indices of the `bins` whose cluster differs from the preceding bin's. */
function findClusterBoundaries(bins) {
  return [...bins.keys()].filter((index) => index > 0 && bins[index][0].cluster !== bins[index - 1][0].cluster);
}

function formatNames(entities, maxCount) {
  const omittedCount = entities.length - maxCount;
  const names = entities.slice(0, maxCount).map((entity) => entity.name);
  return names.join("; ") + (omittedCount > 0 ? ` and ${formatCount(omittedCount)} more` : "");
}

function createBlockTable(method, drugs, diseases) {
  const blocks = filterRows(TABLES.blocks, { method })
    .sort((left, right) => right.mean_score - left.mean_score)
    .slice(0, MAX_BLOCK_COUNT);
  const formatMembers = (entities, cluster) => formatNames(filterRows(entities, { cluster }), 6);
  const columns = [
    { title: "Mean score", key: "mean_score", isNumeric: true, render: formatNumber },
    { title: "Diseases", key: "disease_cluster", render: (cluster) => formatMembers(diseases, cluster) },
    { title: "Drugs", key: "drug_cluster", render: (cluster) => formatMembers(drugs, cluster) },
  ];
  return createTable(columns, blocks, { isSortable: false });
}
