// The panel with one candidate's evidence.

import { BLUE, createRowChart, VERMILION } from "./charts.js";
import { filterRows, findRow, getLabName, getLabUnit, loadPartition, TABLES } from "./data.js";
import {
  createBadge,
  createDiv,
  createElement,
  createNote,
  createSmallText,
  createSubheading,
  createWarning,
} from "./dom.js";
import { formatCount, formatFixed, formatInterval, formatNumber, formatSigned } from "./format.js";
import { buildFragment } from "./selection.js";
import { createTable } from "./table.js";

const CONTRIBUTION_PREFIX = "from_";
const CONTRIBUTION_LABELS = {
  from_similar_drugs: "Similar drugs",
  from_similar_diseases: "Similar diseases",
  from_both_similar: "Similar pairs",
  from_shared_indications: "Shared indications",
  from_ddr: "DDR's groups",
  from_laboratory: "Laboratory tests",
  from_popularity: "Number of indications",
};
const BASIS_WARNINGS = {
  drug: "The disease has no other known treatment to learn from.",
  disease: "The drug has no other known indication to learn from.",
  neither: "Neither the drug nor the disease has another known indication to learn from.",
  laboratory: "No indications are loaded, so this is the laboratory score alone.",
};

/** Return whether the score of `candidate` comes from the trained ranking model. */
export const hasModelScore = (candidate) => candidate.basis !== null && candidate.basis !== "laboratory";

export function formatRankRange({ rank_best: best, rank_worst: worst }) {
  return best === worst ? formatCount(best) : `${formatCount(best)}–${formatCount(worst)}`;
}

/**
 * @param {string} disease
 * @param {object} candidate A row of `partition.candidates`.
 * @param {Object<string, object[]>} partition The tables of `disease`.
 */
export async function renderEvidence(disease, candidate, partition) {
  const { drug } = candidate;
  const warnings = [
    candidate.listed_side_effect && "The drug's label lists this disease as a side effect.",
    candidate.tops_most_lists && "This drug is near the top for most diseases, so its place here says little.",
    BASIS_WARNINGS[candidate.basis],
  ];
  const renderStatistic = (value, label) =>
    value !== "" && createElement("span", {}, createElement("b", {}, value), label);
  const neighbors = filterRows(partition.support ?? [], { drug });
  const isModeled = hasModelScore(candidate);
  return [
    createElement("h2", {}, `${drug} for ${disease}`, candidate.known && createBadge("known indication")),
    createDiv(
      "statistics",
      renderStatistic(formatCount(candidate.rank), "rank"),
      isModeled && [
        renderStatistic(formatRankRange(candidate), "over resamples"),
        renderStatistic(formatNumber(candidate.score), "score"),
      ],
      renderStatistic(formatFixed(candidate.lab_score), "laboratory score"),
    ),
    warnings.filter(Boolean).map(createWarning),
    isModeled && renderContributions(candidate),
    await renderLabEvidence(disease, candidate, filterRows(partition.terms ?? [], { drug })),
    renderNeighbors(`Similar drugs known to treat ${disease}`, "Drug", filterRows(neighbors, { entity: "drug" })),
    renderNeighbors(`Similar diseases that ${drug} treats`, "Disease", filterRows(neighbors, { entity: "disease" })),
    isModeled &&
      !neighbors.length && [
        createSubheading("Similar drugs and diseases"),
        createNote("No near neighbour links this pair to a known indication."),
      ],
    candidate.paper_score !== null && renderPaperEvidence(candidate),
  ];
}

function renderContributions(candidate) {
  const rows = Object.keys(candidate)
    .filter((key) => key.startsWith(CONTRIBUTION_PREFIX))
    .sort((left, right) => candidate[right] - candidate[left])
    .map((key) => ({
      label: CONTRIBUTION_LABELS[key] ?? key.slice(CONTRIBUTION_PREFIX.length).replaceAll("_", " "),
      bars: [{ value: candidate[key], color: candidate[key] > 0 ? BLUE : VERMILION }],
      annotation: formatSigned(candidate[key]),
    }));
  const title = `Log-odds added to a typical pair's ${formatFixed(candidate.baseline)}`;
  return [
    createSubheading("What each kind of evidence added"),
    createRowChart(title, rows, { marginLeft: 150, marginRight: 40, width: 480 }),
  ];
}

function renderEstimate({ sign, effect, ci_low: low, ci_high: high }, unit) {
  const magnitude = effect === null ? "" : `${formatSigned(effect, formatNumber)} ${unit}`;
  return [`${sign > 0 ? "▲" : "▼"} ${magnitude}`, createSmallText(formatInterval(low, high))];
}

async function renderLabEvidence(disease, candidate, terms) {
  if (candidate.lab_score === null) return null;
  const { drug } = candidate;
  const subheading = createSubheading("Laboratory tests");
  if (!terms.length) return [subheading, createNote("The drug has no sign on any test that the disease moves.")];
  const rows = await Promise.all(
    terms.map(async (term) => ({
      ...term,
      diseaseSign: findRow(TABLES.signs, { disease, lab: term.lab }),
      drugEffect: findRow((await loadPartition("lab", term.lab)).effects, { drug }),
    })),
  );
  const renderLink = (lab) =>
    createElement("a", { href: buildFragment({ tab: "tests", lab, drug, disease }) }, getLabName(lab));
  const renderContribution = (value) => [formatSigned(value), createSmallText(value > 0 ? "opposes" : "worsens")];
  const columns = [
    { title: "Test", key: "lab", render: renderLink },
    { title: "Disease", key: "diseaseSign", isNumeric: true, render: (sign) => renderEstimate(sign, "SD") },
    {
      title: "Drug",
      key: "drugEffect",
      isNumeric: true,
      render: (effect, { lab }) => renderEstimate(effect, getLabUnit(lab)),
    },
    { title: "Adds", key: "contribution", isNumeric: true, render: renderContribution },
  ];
  const interval = formatInterval(candidate.lab_low, candidate.lab_high, formatFixed);
  return [
    subheading,
    createNote(`With 95% intervals.${interval && ` That of the laboratory score is ${interval}.`}`),
    createTable(columns, rows, { isSortable: false }),
  ];
}

function renderNeighbors(title, entityTitle, rows) {
  const formatSource = (source, row) =>
    source.replaceAll("_", " ") + (row.n_sources > 1 ? ` and ${row.n_sources - 1} more` : "");
  const columns = [
    { title: entityTitle, key: "neighbour" },
    { title: "Through", key: "source", render: formatSource },
    { title: "Similarity", key: "similarity", isNumeric: true, render: (value) => formatFixed(value) },
  ];
  return rows.length > 0 && [createSubheading(title), createTable(columns, rows, { isSortable: false })];
}

function renderPaperEvidence(candidate) {
  const formatLabs = (label, labs) => labs && ` ${label}: ${labs.split(", ").map(getLabName).join(", ")}.`;
  return [
    createSubheading(`The published method's score: ${formatSigned(candidate.paper_score, formatNumber)}`),
    createNote(
      "A point for each test opposed, less one for each worsened.",
      formatLabs("Opposes", candidate.paper_opposes),
      formatLabs("Worsens", candidate.paper_worsens),
    ),
  ];
}
