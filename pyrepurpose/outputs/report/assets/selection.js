// The selection is stored in the URL fragment, so that a view can be bookmarked or shared.

const parseFragment = () => new URLSearchParams(location.hash.slice(1));

export const readSelection = (key) => parseFragment().get(key);
export const buildFragment = (selection) => `#${new URLSearchParams(selection)}`;

/** Merge the entries of `changes` into the URL fragment, without adding a history entry. */
export function saveSelection(changes) {
  const selection = parseFragment();
  for (const [key, value] of Object.entries(changes)) selection.set(key, value);
  history.replaceState(null, "", buildFragment(selection));
}
