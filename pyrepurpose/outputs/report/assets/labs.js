// The Laboratory tests tab: drug effects with their event studies, disease signs, and sign counts.

import {
  BLUE,
  createLegend,
  createLine,
  createLineChart,
  createMarker,
  createRowChart,
  GRAY,
  getSignColor,
  SERIES_STYLES,
  VERMILION,
} from "./charts.js";
import {
  filterRows,
  findRow,
  getDistinctValues,
  getLabName,
  getLabUnit,
  hasPartition,
  loadPartition,
  matchesQuery,
  TABLES,
} from "./data.js";
import {
  createBadge,
  createCard,
  createDiv,
  createDropdown,
  createElement,
  createEmptyState,
  createNote,
  createSearchInput,
  createSvgElement,
  setChildren,
} from "./dom.js";
import { formatCount, formatFixed, formatInterval, formatNumber, formatSigned } from "./format.js";
import { readSelection, saveSelection } from "./selection.js";
import { createTable, dropEmptyColumns } from "./table.js";

export async function renderLabsView() {
  if (!TABLES.sign_counts.length) {
    return createCard(
      "Laboratory tests",
      null,
      createEmptyState("There are no signs yet. They need NHANES, health records or loaded effects."),
    );
  }
  return createDiv("grid", await renderDrugEffects(), await renderDiseaseSigns(), await renderSignCounts());
}

async function renderDrugEffects() {
  const labs = getDistinctValues(filterRows(TABLES.sign_counts, { entity: "drug" }), "lab").filter((lab) =>
    hasPartition("lab", lab),
  );
  if (!labs.length) return null;
  const eventStudyPanel = createElement("section", { class: "card", id: "event-study" });
  const dropdown = await createDropdown(
    "Test",
    "lab",
    labs,
    (lab) => renderEffectTable(lab, eventStudyPanel),
    getLabName,
  );
  const caption = "The change while on the drug, with its 95% interval. A hollow mark has no sign.";
  return [createCard("What drugs do to a test", caption, dropdown), eventStudyPanel];
}

/** Return an axis limit that covers every signed effect and 75% of the intervals, so that outliers are clipped. */
function computeAxisLimit(effects) {
  const extents = effects
    .map((row) => Math.max(...[row.effect, row.ci_low, row.ci_high].map(Math.abs)))
    .sort((left, right) => left - right);
  const signedExtent = Math.max(0, ...effects.filter((row) => row.sign).map((row) => 1.15 * Math.abs(row.effect)));
  return Math.max(signedExtent, extents[Math.floor(0.75 * extents.length)]) || 1;
}

function createErrorBar(estimate, axisLimit) {
  const scaleX = (value) => 70 + 66 * Math.max(-1, Math.min(1, value / axisLimit));
  const color = getSignColor(estimate.sign);
  return createSvgElement(
    "svg",
    { viewBox: "0 0 140 16", style: "width:140px" },
    createLine(70, 0, 70, 16, GRAY),
    estimate.ci_low !== null && createLine(scaleX(estimate.ci_low), 8, scaleX(estimate.ci_high), 8, color, 1.5),
    createMarker(scaleX(estimate.effect), 8, color, !estimate.sign),
  );
}

function buildEffectColumns(lab, effects) {
  const axisLimit = computeAxisLimit(effects);
  const renderDrug = (drug, row) => [
    drug,
    row.status !== "ok" && createBadge(row.status, isWithheld(row) ? "caution" : ""),
  ];
  const formatQValue = (value) => (value !== null && value < 0.001 ? "<0.001" : formatFixed(value, 3));
  const columns = [
    { title: "Drug", key: "drug", render: renderDrug },
    {
      title: "Lowers · raises",
      key: "sign",
      render: (_, row) => row.effect !== null && createErrorBar(row, axisLimit),
    },
    {
      title: `Effect, ${getLabUnit(lab)}`,
      key: "effect",
      isNumeric: true,
      render: (effect) => formatSigned(effect, formatNumber),
    },
    { title: "q", key: "q_value", isNumeric: true, sortsAscendingFirst: true, render: formatQValue },
    { title: "Patients", key: "n_patients", isNumeric: true, render: formatCount },
  ];
  return dropEmptyColumns(columns, effects);
}

async function renderEffectTable(lab, eventStudyPanel) {
  const { effects, courses: windows = [] } = await loadPartition("lab", lab);
  let selectedRow = findRow(effects, { drug: readSelection("drug") }) ?? effects[0];

  function showEventStudy(row) {
    selectedRow = row;
    setChildren(eventStudyPanel, renderEventStudy(lab, row, filterRows(windows, { drug: row.drug })));
  }

  const onSelect = (row) => {
    saveSelection({ lab, drug: row.drug });
    showEventStudy(row);
  };
  const table = createTable(buildEffectColumns(lab, effects), effects, {
    onSelect,
    isSelected: (row) => row === selectedRow,
  });
  table.style.maxHeight = "330px";
  const searchInput = createSearchInput("Find a drug", () =>
    table.setRows(effects.filter((row) => matchesQuery(row.drug, searchInput.value))),
  );
  showEventStudy(selectedRow);
  return [createDiv("controls", searchInput), table];
}

function isWithheld(estimate) {
  return !["ok", "inconclusive"].includes(estimate.status);
}

function describeEffect(estimate) {
  if (isWithheld(estimate)) return `The sign is withheld: ${estimate.status}.`;
  if (estimate.status === "inconclusive")
    return "Inconclusive: the data neither show nor exclude an effect that matters.";
  return ["It lowers the test.", "The interval excludes an effect that matters.", "It raises the test."][
    estimate.sign + 1
  ];
}

/**
 * @param {string} lab
 * @param {object} estimate A drug's effect on `lab`.
 * @param {object[]} windows The drug's rows of `results.drug_effect_course`, one per time window.
 */
function renderEventStudy(lab, estimate, windows) {
  const interval = formatInterval(estimate.ci_low, estimate.ci_high);
  const header = [
    createElement("h2", {}, `${estimate.drug} and ${getLabName(lab)}`),
    createElement(
      "p",
      {},
      describeEffect(estimate),
      estimate.effect !== null &&
        ` The estimate is ${formatSigned(estimate.effect, formatNumber)} ${getLabUnit(lab)}${interval && ` (${interval})`}.`,
    ),
  ];
  if (!windows.length) {
    return [
      header,
      createEmptyState(
        "No course around the start is shown. It needs enough patients' records, and the page has room for the clearest effects only.",
      ),
    ];
  }
  const edges = [...new Set([0, ...windows.flatMap((row) => [row.after_day, row.through_day ?? Infinity])])].sort(
    (left, right) => left - right,
  );
  const toPoint = (row) => ({
    x: edges.indexOf(row.after_day) + 0.5,
    y: row.level,
    low: row.ci_low,
    high: row.ci_high,
    tooltip: `${formatCount(row.n_patients)} patients`,
  });
  const isStopped = (row) => row.period === "stopped";
  const seriesList = [
    {
      name: "Before and on the drug",
      style: SERIES_STYLES[0],
      points: windows.filter((row) => !isStopped(row)).map(toPoint),
    },
    { name: "Already stopped", style: SERIES_STYLES[1], points: windows.filter(isStopped).map(toPoint) },
  ].filter((series) => series.points.length);
  return [
    header,
    createNote(
      "The course around the start. A drug's own effect is flat before day 0, steps there and fades once the drug is stopped. A change before day 0 belongs to the illness.",
    ),
    createLineChart(seriesList, {
      xTicks: edges.map((day, index) => [index, day === Infinity ? "end" : formatNumber(day)]),
      xTitle: "Days from the start of the drug (windows differ in length)",
      yTitle: `Difference from baseline, ${getLabUnit(lab)}`,
      exposureStart: edges.indexOf(0),
      height: 340,
    }),
    seriesList.length > 1 && createLegend(seriesList),
  ];
}

function createDiseaseSignChart(signs) {
  const rows = signs.map((row) => ({
    label: getLabName(row.lab),
    value: row.effect,
    low: row.ci_low,
    high: row.ci_high,
    color: getSignColor(row.sign),
    isHollow: !row.sign,
    annotation: row.status === "ok" ? formatSigned(row.effect) : row.status,
    tooltip:
      row.effect === null
        ? row.status
        : `${formatInterval(row.ci_low, row.ci_high)}; ${formatCount(row.n_cases)} cases`,
  }));
  const marginRight = signs.some((row) => row.status !== "ok") ? 140 : 50;
  return createRowChart("Cases minus controls, in standard deviations", rows, { marginRight });
}

async function renderDiseaseSigns() {
  if (!TABLES.signs.length) return null;
  const renderDisease = (disease) => {
    const rows = filterRows(TABLES.signs, { disease }).sort(
      (left, right) => (left.effect === null) - (right.effect === null) || right.effect - left.effect,
    );
    const signedRows = rows.filter((row) => row.sign);
    const unsignedRows = rows.filter((row) => !row.sign);
    const summary = createElement("summary", {}, `Tests without a sign (${unsignedRows.length})`);
    return [
      signedRows.length > 0 && createDiseaseSignChart(signedRows),
      unsignedRows.length > 0 &&
        createElement("details", { open: !signedRows.length }, summary, createDiseaseSignChart(unsignedRows)),
    ];
  };
  const caption = "From the survey, adjusted and corrected for treatment, with 95% intervals.";
  const dropdown = await createDropdown(
    "Disease",
    "disease",
    getDistinctValues(TABLES.signs, "disease"),
    renderDisease,
  );
  return createCard("What a disease does to the tests", caption, dropdown);
}

function createSignCountChart(counts) {
  const rows = counts.map((row) => ({
    label: getLabName(row.lab),
    bars: [
      { value: -row.n_down, color: BLUE },
      { value: row.n_up, color: VERMILION },
    ],
    annotation: `▼ ${row.n_down}  ▲ ${row.n_up}`,
  }));
  const formatTick = (tick) => formatCount(Math.abs(tick));
  return createRowChart("← lower it · raise it →", rows, { marginRight: 80, formatTick, minTickStep: 1 });
}

async function renderSignCounts() {
  const getGroupLabel = (row) => `${row.entity}s, by the ${row.method === "paper" ? "published" : "default"} method`;
  const groupLabels = [...new Set(TABLES.sign_counts.map(getGroupLabel))];
  const renderGroup = (label) => {
    const rows = TABLES.sign_counts.filter((row) => getGroupLabel(row) === label);
    const zeroRows = filterRows(rows, { n_up: 0, n_down: 0 });
    return [
      zeroRows.length < rows.length && createSignCountChart(rows.filter((row) => !zeroRows.includes(row))),
      zeroRows.length > 0 &&
        createNote(`None has a sign on: ${zeroRows.map((row) => getLabName(row.lab)).join(", ")}.`),
    ];
  };
  const dropdown = await createDropdown("Count", "counts", groupLabels, renderGroup);
  return createCard("Up and down counts per test", "How many have a sign on each test.", dropdown);
}
