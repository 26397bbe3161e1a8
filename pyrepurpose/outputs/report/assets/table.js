// A sortable, paginated table with selectable rows.

import { createDiv, createElement, markCurrent, setChildren } from "./dom.js";
import { formatCount } from "./format.js";

const INITIAL_ROW_LIMIT = 200;
const ROW_LIMIT_INCREMENT = 1000;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} key The row property to display and sort by.
 * @property {(value: any, row: object) => any} [render] Returns the cell's children.
 * @property {boolean} [isNumeric] Aligns right, and sorts descending first.
 * @property {boolean} [sortsAscendingFirst] Overrides the first direction of a numeric column.
 * @property {string} [tooltip]
 */

/** Return the `columns` that have a value in at least one of `rows`. */
export const dropEmptyColumns = (columns, rows) => columns.filter(({ key }) => rows.some((row) => row[key] !== null));

/**
 * @param {Column[]} columns
 * @param {object[]} initialRows
 * @param {object} [options]
 * @param {(row: object) => void} [options.onSelect] Makes rows selectable by mouse and keyboard.
 * @param {(row: object) => boolean} [options.isSelected] Required with `onSelect`.
 * @param {boolean} [options.isSortable]
 * @returns {HTMLElement} Its method `setRows` replaces the rows.
 */
export function createTable(columns, initialRows, { onSelect, isSelected, isSortable = true } = {}) {
  let rows = initialRows;
  let sortOrder = null;
  let rowLimit = INITIAL_ROW_LIMIT;
  const body = createElement("tbody");
  const moreButton = createElement("button", { class: "show-more", onclick: showMoreRows });
  const headers = columns.map((column) =>
    createElement(
      "th",
      { class: column.isNumeric && "numeric", title: column.tooltip, scope: "col" },
      isSortable ? createElement("button", { onclick: () => sortByColumn(column) }, column.title) : column.title,
    ),
  );

  function showMoreRows() {
    rowLimit += ROW_LIMIT_INCREMENT;
    renderRows();
  }

  function sortByColumn(column) {
    const firstDirection = column.isNumeric && !column.sortsAscendingFirst ? -1 : 1;
    const direction = sortOrder?.key === column.key ? -sortOrder.direction : firstDirection;
    sortOrder = { key: column.key, direction };
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[columns.indexOf(column)].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    renderRows();
  }

  /** Nulls sort last in both directions. */
  function compareRows(leftRow, rightRow) {
    const [left, right] = [leftRow[sortOrder.key], rightRow[sortOrder.key]];
    if (left === null || right === null) return (left === null) - (right === null);
    return sortOrder.direction * (typeof left === "string" ? left.localeCompare(right) : left - right);
  }

  function createRow(row) {
    const cells = columns.map(({ key, render, isNumeric }) =>
      createElement("td", { class: isNumeric && "numeric" }, render ? render(row[key], row) : row[key]),
    );
    if (!onSelect) return createElement("tr", {}, cells);
    const onclick = (event) => {
      markCurrent(body, event.currentTarget);
      onSelect(row);
    };
    return createElement(
      "tr",
      { tabindex: 0, "aria-current": isSelected(row), onclick, onkeydown: handleRowKey },
      cells,
    );
  }

  function renderRows() {
    setChildren(body, (sortOrder ? [...rows].sort(compareRows) : rows).slice(0, rowLimit).map(createRow));
    moreButton.hidden = rows.length <= rowLimit;
    setChildren(moreButton, `Show more (${formatCount(rows.length - rowLimit)} left)`);
  }

  const head = createElement("thead", {}, createElement("tr", {}, headers));
  const container = createDiv("table-container", createElement("table", {}, head, body), moreButton);
  container.setRows = (newRows) => {
    rows = newRows;
    renderRows();
  };
  renderRows();
  return container;
}

function handleRowKey(event) {
  const row = event.currentTarget;
  const targetRow = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling, Enter: row }[event.key];
  if (!targetRow) return;
  event.preventDefault();
  targetRow.focus();
  targetRow.click();
}
