// The Candidates tab: a disease picker, the disease's candidates, and the selected candidate's evidence.

import { filterRows, findRow, loadPartition, matchesQuery, TABLES } from "./data.js";
import {
  createBadge,
  createCard,
  createDiv,
  createElement,
  createEmptyState,
  createNote,
  createSearchInput,
  createWarning,
  markCurrent,
  setChildren,
} from "./dom.js";
import { formatRankRange, hasModelScore, renderEvidence } from "./evidence.js";
import { formatCount, formatFixed, formatNumber } from "./format.js";
import { buildFragment, readSelection, saveSelection } from "./selection.js";
import { createTable, dropEmptyColumns } from "./table.js";

let includesKnownIndications = false;

export async function renderCandidatesView() {
  const { diseases } = TABLES;
  if (!diseases.length) {
    return createCard(
      "Candidates",
      null,
      createEmptyState("There is no ranking yet. It needs indications, or both disease signs and drug effects."),
    );
  }
  const listPanel = createElement("section", { class: "card", id: "candidates" });
  const evidencePanel = createElement("section", { class: "card evidence", id: "evidence", "aria-live": "polite" });
  let selectedDisease = findRow(diseases, { disease: readSelection("disease") }) ?? getDefaultDisease(diseases);

  async function selectDisease(diseaseRow, drug) {
    selectedDisease = diseaseRow;
    const partition = await loadPartition("disease", diseaseRow.disease);
    if (selectedDisease === diseaseRow) await showCandidates(diseaseRow, drug, partition, listPanel, evidencePanel);
  }

  await selectDisease(selectedDisease, readSelection("drug"));
  const picker = createDiseasePicker(diseases, (row) => row === selectedDisease, selectDisease);
  return createDiv("candidates-layout", picker, listPanel, evidencePanel);
}

/** Prefer a disease with laboratory scores, then the one with the most known indications. */
function getDefaultDisease(diseases) {
  return diseases.reduce((best, row) =>
    (row.has_tests - best.has_tests || row.n_known - best.n_known) > 0 ? row : best,
  );
}

function createDiseasePicker(diseases, isSelected, onSelect) {
  const linkList = createDiv("link-list");
  const searchInput = createSearchInput("Find a disease", renderLinks);

  function createLink(row) {
    const href = buildFragment({ tab: "candidates", disease: row.disease });
    const onclick = (event) => {
      event.preventDefault();
      history.pushState(null, "", href);
      markCurrent(linkList, event.target);
      onSelect(row, null);
    };
    return createElement("a", { href, onclick, "aria-current": isSelected(row) }, row.disease);
  }

  function renderLinks() {
    const matches = diseases.filter((row) =>
      [row.disease, ...(row.other_names ?? [])].some((name) => matchesQuery(name, searchInput.value)),
    );
    const labLinks = filterRows(matches, { has_tests: true }).map(createLink);
    const otherLinks = filterRows(matches, { has_tests: false }).map(createLink);
    const hasBothGroups = labLinks.length > 0 && otherLinks.length > 0;
    setChildren(
      linkList,
      hasBothGroups && createNote("With laboratory signs"),
      labLinks,
      hasBothGroups && createNote("Others"),
      otherLinks,
      !matches.length && createEmptyState("No disease matches."),
    );
  }

  function findBestMatch() {
    const links = [...linkList.querySelectorAll("a")];
    return links.find((link) => link.text === searchInput.value.trim().toLowerCase()) ?? links[0];
  }

  searchInput.addEventListener("keydown", (event) => {
    if (event.key === "Enter") findBestMatch()?.click();
  });
  renderLinks();
  requestAnimationFrame(() => {
    linkList.scrollTop = (linkList.querySelector("[aria-current]")?.offsetTop ?? 0) - linkList.clientHeight / 2;
  });
  return createElement("section", { class: "card picker" }, createElement("h2", {}, "Diseases"), searchInput, linkList);
}

/**
 * Fill `listPanel` with a disease's candidates, and `evidencePanel` with the selected one's evidence.
 * @param {object} diseaseRow A row of `TABLES.diseases`.
 * @param {?string} drug The drug to select. Defaults to the first visible one.
 * @param {Object<string, object[]>} partition The disease's tables.
 * @param {HTMLElement} listPanel
 * @param {HTMLElement} evidencePanel
 */
async function showCandidates(diseaseRow, drug, partition, listPanel, evidencePanel) {
  const { disease, n_drugs: drugCount, n_known: knownCount } = diseaseRow;
  const { candidates } = partition;
  const isModeled = candidates.some(hasModelScore);
  const isVisible = (row) => includesKnownIndications || !row.known;
  let selectedRow = findRow(candidates, { drug }) ?? candidates.find(isVisible) ?? candidates[0];
  includesKnownIndications ||= Boolean(selectedRow.known);

  async function showEvidence(row) {
    selectedRow = row;
    const children = await renderEvidence(disease, row, partition);
    if (selectedRow === row) setChildren(evidencePanel, children);
  }

  function applyFilters() {
    const matches = candidates.filter((row) => matchesQuery(row.drug, searchInput.value));
    const visibleRows = matches.filter(isVisible);
    table.setRows(visibleRows);
    setChildren(
      footer,
      `${formatCount(visibleRows.length)} shown.`,
      matches.length > visibleRows.length &&
        ` Known indications hidden: ${formatCount(matches.length - visibleRows.length)}.`,
      candidates.length < drugCount &&
        ` This page has room for ${formatCount(candidates.length)} of ${formatCount(drugCount)} drugs: the head of each list, and known indications. “pyrepurpose top” shows the rest.`,
    );
  }

  const onSelect = (row) => {
    saveSelection({ disease, drug: row.drug });
    return showEvidence(row);
  };
  const onchange = (event) => {
    includesKnownIndications = event.target.checked;
    applyFilters();
  };
  const table = createTable(buildCandidateColumns(candidates, isModeled), [], {
    onSelect,
    isSelected: (row) => row === selectedRow,
  });
  const footer = createNote();
  const searchInput = createSearchInput("Find a drug", applyFilters);
  const checkbox = createElement("input", { type: "checkbox", checked: includesKnownIndications, onchange });
  applyFilters();
  setChildren(
    listPanel,
    createElement("h2", {}, disease),
    createNote(
      isModeled
        ? "The score says how much a pair looks like a recorded indication. It is not the chance that the drug works."
        : "A positive score means that the drug moves the disease's tests back towards health.",
    ),
    renderListWarning(candidates, isModeled && !partition.support),
    createDiv(
      "controls",
      searchInput,
      knownCount > 0 && createElement("label", {}, checkbox, ` Show known indications (${knownCount})`),
    ),
    table,
    footer,
  );
  await showEvidence(selectedRow);
}

function renderListWarning(candidates, lacksNeighbors) {
  if (candidates.length > 1 && candidates.every((row) => row.rank === 1)) {
    return createWarning(
      "Every drug ties, so the order means nothing: the loaded data cannot rank drugs for this disease.",
    );
  }
  return (
    lacksNeighbors &&
    createWarning("No similarity links these pairs to a known indication, so this list is weak evidence.")
  );
}

function buildCandidateColumns(candidates, isModeled) {
  const renderDrug = (drug, row) => [
    drug,
    row.known && createBadge("known"),
    row.listed_side_effect && createBadge("side effect", "caution"),
    row.tops_most_lists && createBadge("tops most lists", "caution"),
  ];
  const renderScore = (score) =>
    score !== null && [
      formatFixed(score, 3),
      createElement("span", { class: "meter" }, createElement("i", { style: `width:${100 * score}%` })),
    ];
  const modelColumns = [
    { title: "Score", key: "score", isNumeric: true, render: renderScore },
    {
      title: "Rank range",
      key: "rank_worst",
      isNumeric: true,
      sortsAscendingFirst: true,
      render: (worstRank, row) => worstRank !== null && formatRankRange(row),
      tooltip: "Best and worst rank among models trained on resamples",
    },
  ];
  const columns = [
    {
      title: "Rank",
      key: "rank",
      isNumeric: true,
      sortsAscendingFirst: true,
      render: formatCount,
      tooltip: "Among all drugs, known ones included",
    },
    { title: "Drug", key: "drug", render: renderDrug },
    ...(isModeled ? modelColumns : []),
    {
      title: "Lab",
      key: "lab_score",
      isNumeric: true,
      render: (score) => formatFixed(score),
      tooltip: "The laboratory score",
    },
    {
      title: "DDR",
      key: "ddr_score",
      isNumeric: true,
      render: (score) => formatFixed(score),
      tooltip: "Fitted to the known indications, so high for them",
    },
    {
      title: "Paper",
      key: "paper_score",
      isNumeric: true,
      render: formatNumber,
      tooltip: "The published connectivity map's score",
    },
  ];
  return dropEmptyColumns(columns, candidates);
}
