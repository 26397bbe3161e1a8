// The entry point: routes the URL fragment to a tab.

import { renderCandidatesView } from "./candidates.js";
import { TABLES } from "./data.js";
import { createElement, setChildren } from "./dom.js";
import { renderEvaluationView } from "./evaluation.js";
import { formatCount } from "./format.js";
import { renderLabsView } from "./labs.js";
import { renderMapView } from "./map.js";
import { renderRunView } from "./run.js";
import { buildFragment, readSelection } from "./selection.js";

const TABS = new Map([
  ["candidates", { title: "Candidates", render: renderCandidatesView }],
  ["map", { title: "Score map", render: renderMapView }],
  ["tests", { title: "Laboratory tests", render: renderLabsView }],
  ["evaluation", { title: "Evaluation", render: renderEvaluationView }],
  ["run", { title: "Run and data", render: renderRunView }],
]);
let latestRequestId = 0;

function createTabLink(tab, title, isCurrent) {
  const onclick = (event) => {
    const disease = readSelection("disease"); // the selected disease persists across tabs
    event.target.href = buildFragment({ tab, ...(disease && { disease }) });
  };
  return createElement(
    "a",
    { href: buildFragment({ tab }), onclick, "data-tab": tab, "aria-current": isCurrent && "page" },
    title,
  );
}

async function showSelectedTab() {
  const requestId = ++latestRequestId;
  const defaultTab = TABLES.diseases.length || !TABLES.sign_counts.length ? "candidates" : "tests";
  const selectedTab = TABS.has(readSelection("tab")) ? readSelection("tab") : defaultTab;
  const children = await TABS.get(selectedTab).render();
  if (requestId !== latestRequestId) return;
  const links = [...TABS].map(([tab, { title }]) => createTabLink(tab, title, tab === selectedTab));
  setChildren(document.getElementById("tabs"), links);
  const view = document.getElementById("view");
  setChildren(view, children);
  view.dataset.tab = selectedTab;
}

function showSummary() {
  const [publication] = TABLES.publication;
  const drugCount = TABLES.diseases.reduce((maximum, disease) => Math.max(maximum, disease.n_drugs), 0);
  setChildren(
    document.getElementById("summary"),
    drugCount > 0 && `${formatCount(drugCount)} drugs · ${formatCount(TABLES.diseases.length)} diseases · `,
    `run ${publication.run_id}, ${publication.run_started_at} · pyrepurpose ${publication.pyrepurpose_version}`,
  );
}

window.addEventListener("hashchange", showSelectedTab);
showSummary();
showSelectedTab();
