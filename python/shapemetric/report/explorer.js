// Fills Bokeh's chart from the data that explorer.py packs into the page.
// Users' text only ever becomes textContent, so it is never read as HTML.
"use strict";

const explorer = { point() {}, select() {} };

(async () => {
  const GAP = 255;
  const byId = (name) => document.getElementById(`explore-${name}`);
  if (!byId("data")) return;

  const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const packed = new Blob([bytesOf(byId("data").value)]).stream();
  const data = await new Response(packed.pipeThrough(new DecompressionStream("gzip"))).json();
  const { columns, drawings, links } = data;

  await Bokeh.embed.embed_item(data.plot, "explore-plot");
  const [plot, source] = ["plot", "shapes"].map((name) => Bokeh.documents[0].get_model_by_name(name));
  const menus = ["x", "y", "colour"].map(byId);

  function element(name, text, style = {}) {
    const made = document.createElement(name);
    made.textContent = text;
    Object.assign(made.style, style);
    return made;
  }

  function draw() {
    const [x, y, colouring] = menus.map((menu) => columns[menu.value]);
    const numbers = (column) => Float64Array.from(column.cells, (cell) => parseFloat(cell));
    const styles = colouring.codes.map((code) => colouring.styles[code]);
    // Scores are distances, so two of them share one scale.
    plot.match_aspect = [x, y].every((axis) => data.scores.includes(columns.indexOf(axis)));
    source.data = {
      x: numbers(x),
      y: numbers(y),
      colour: styles.map((style) => style[0]),
      marker: styles.map((style) => style[1]),
    };
    // A zero-width space keeps Bokeh from reading a name as TeX.
    plot.below[0].axis_label = x.name.replace(/[$\\]/g, "$&\u200b");
    plot.left[0].axis_label = y.name.replace(/[$\\]/g, "$&\u200b");
    byId("key").replaceChildren(...keyOf(colouring));
  }

  function keyOf({ range, styles }) {
    if (range) {
      const shades = styles.slice(0, -1).map((style) => style[0]);
      const bar = element("i", "", { background: `linear-gradient(to right, ${shades})` });
      return [element("span", range[0]), bar, element("span", range[1])];
    }
    return styles.map(([color, , sign, name]) => {
      const entry = element("span", ` ${name}`);
      entry.prepend(element("b", sign, { color }));
      return entry;
    });
  }

  function show(row) {
    const bytes = bytesOf(drawings[row]);
    const points = Array.from({ length: bytes.length / 2 }, (_, i) =>
      bytes[2 * i] === GAP ? null : `${bytes[2 * i]} ${bytes[2 * i + 1]}`,
    );
    const panel = byId("shape");
    const [strokes, dots] = panel.querySelectorAll("path");
    const steps = links
      ? links.map(([from, to]) => `M${points[from]}L${points[to]}`)
      : points.map((point, i) => (point ? (points[i - 1] ? "L" : "M") + point : ""));
    strokes.setAttribute("d", steps.join(""));
    if (links) {
      dots.setAttribute("d", points.map((point) => `M${point}h0`).join(""));
      dots.setAttribute("stroke-width", points.length > 100 ? 3 : 7);
    }
    panel.querySelector("b").textContent = columns[0].cells[row];
    const facts = columns.slice(1).filter((column) => column.cells[row] !== "");
    panel
      .querySelector("dl")
      .replaceChildren(
        ...facts.flatMap(({ name, cells }) => [element("dt", name), element("dd", short(cells[row]))]),
      );
  }

  // Long fractions are rounded on the page, and whole in the saved table.
  const short = (cell) => (/^-?\d+\.\d{7,}$/.test(cell) ? String(+(+cell).toPrecision(6)) : cell);

  function save() {
    const safe = new Map(columns.flatMap((column) => column.protected));
    const quoted = (text) => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    const line = (cells) => `${cells.map((cell) => quoted(safe.get(cell) ?? cell))}\n`;
    const selected = Array.from(source.selected.indices).sort((a, b) => a - b);
    const rows = selected.length ? selected : [...drawings.keys()];
    const lines = [
      line(columns.map((column) => column.name)),
      ...rows.map((row) => line(columns.map((column) => column.cells[row]))),
    ];
    const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "shapes.csv" }).click();
  }

  explorer.point = ({ index, geometry }) => {
    const [across, up] = [plot.x_range, plot.y_range].map((range) => range.end - range.start);
    const away = (row) =>
      Math.hypot((source.data.x[row] - geometry.x) / across, (source.data.y[row] - geometry.y) / up);
    const under = Array.from(index.indices);
    if (under.length) show(under.reduce((best, row) => (away(row) < away(best) ? row : best)));
  };
  explorer.select = () => {
    const count = source.selected.indices.length;
    const which = count ? `${count.toLocaleString("en")} selected` : "all";
    byId("save").textContent = `Save ${which} as CSV`;
  };

  menus.forEach((menu, place) => {
    columns.forEach((column, i) => {
      if (column.range || menu === byId("colour") || i === data.chosen[place]) {
        menu.add(new Option(column.name, i, false, i === data.chosen[place]));
      }
    });
    menu.addEventListener("change", () => {
      // A zoom on other axes would show nothing.
      if (menu !== byId("colour")) [plot.x_range, plot.y_range].forEach((range) => range.reset());
      draw();
    });
  });
  byId("save").addEventListener("click", save);
  draw();
  show(0);
  explorer.select();
})();
