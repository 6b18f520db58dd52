// What is typed in Search. It is kept out of the address, which the browser's history would keep.

export const NO_FILTERS = { status: "", kind: "", space: "", author: "", tags: "", since: "", until: "" };
export const asked = { query: "", offset: 0, filtering: false, filters: { ...NO_FILTERS } };

/** After an erasure, since these may be the erased words. */
export function clearTypedWords() {
  asked.query = asked.filters.tags = "";
}
