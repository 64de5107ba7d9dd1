// Making elements. Text goes in as text and never as markup.

function fill(node, properties, children) {
  for (const [key, value] of Object.entries(properties)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else if (value !== false && value !== undefined) node.setAttribute(key, value);
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

/** A property that is a function listens for the event of that name. */
export function html(tag, properties = {}, ...children) {
  return fill(document.createElement(tag), properties, children);
}

export function svg(tag, properties = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

export function note(...text) {
  return html("p", { class: "note" }, ...text);
}

export function tile(value, label, tone = "") {
  return html("div", { class: "tile" }, html("b", { class: tone }, value), html("span", {}, label));
}

/** Calls `draw(width)` for the content once the width is known, and again when it changes. */
export function responsive(draw) {
  const holder = html("div");
  let drawnWidth = 0;
  const observer = new ResizeObserver(() => {
    const width = holder.clientWidth;
    if (!holder.isConnected) observer.disconnect();
    if (width === 0 || width === drawnWidth) return;
    drawnWidth = width;
    requestAnimationFrame(() => holder.replaceChildren(...[draw(width)].flat()));
  });
  observer.observe(holder);
  return holder;
}

export function figure(title, hint, draw, kind) {
  const caption = html("figcaption", {}, title, hint && html("span", {}, hint));
  return html("figure", { class: kind }, caption, responsive(draw));
}
