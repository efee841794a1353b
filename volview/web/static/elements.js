// Making elements. Text from the server is only ever set as text, never as HTML.

/** Return a new element with a class, at the end of `parent` if there is one. */
export function element(tag, className, parent, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  if (className) made.className = className;
  parent?.append(made);
  return made;
}
