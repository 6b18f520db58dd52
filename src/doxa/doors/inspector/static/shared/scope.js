// The project and the time that every page looks at. They last as long as the tab.

const SCOPE = "doxa.scope";

/** The persona, the caller, and the service's vocabularies. */
export const about = {};
export const scope = { project: null, all_projects: true, day: "", time: "" };

/** A launch link opens where `doxa ui` was told to, whatever this tab looked at before. */
export function startIn(told, launched) {
  if (launched) sessionStorage.removeItem(SCOPE);
  Object.assign(about, told);
  const { project, all_projects } = told;
  Object.assign(scope, { project, all_projects }, JSON.parse(sessionStorage.getItem(SCOPE)));
}

export function changeScope(changes) {
  sessionStorage.setItem(SCOPE, JSON.stringify(Object.assign(scope, changes)));
}

/** The end of the chosen day or minute, or null in the present. */
export function asOf() {
  return scope.day ? new Date(`${scope.day}T${scope.time || "23:59"}:59.999`) : null;
}

/** The first or the last moment of a day, in this browser's time zone. */
export const startOf = (day) => new Date(`${day}T00:00`).toISOString();
export const endOf = (day) => new Date(`${day}T23:59:59.999`).toISOString();

export function when() {
  return { believed_at: asOf()?.toISOString() ?? null };
}

export function where() {
  return { project: scope.project, all_projects: scope.all_projects, ...when() };
}
