// Replaces each still chart on the page with a live one. Without ECharts the still ones stay.
// HTML drops these comments and joins the lines, so each statement ends with a semicolon.
(async () => {
  /** @type {Window & {echarts?: typeof import("echarts"), lanebookECharts?: Promise<Event | string>}} */
  const page = window;
  if (!page.echarts) {
    const config = document.getElementById("jupyter-config-data");
    if (!config) return;
    page.lanebookECharts ??= new Promise(done => {
      const script = document.createElement("script");
      const base = JSON.parse(config.textContent).baseUrl || "/";
      script.src = base.replace(/\/?$/, "/") + "kernelspecs/lanebook/echarts.min.js";
      script.onload = script.onerror = done;
      document.head.append(script);
    });
  }
  // Find the charts before waiting: JupyterLab may take an output off the page as it scrolls.
  const cards = document.querySelectorAll(".lanebook-chart[data-option]");
  if (!page.echarts) await page.lanebookECharts;
  if (!page.echarts) return;
  // How to draw a row of each of a scene's custom series.
  /** @type {Map<string, (...row: (number | string)[]) => object>} */
  const shapes = new Map([
    ["boxes", (x, y, width, height, fill, name) => ({type: "rect", silent: !name, shape: {x, y, width, height}, style: {fill}})],
    ["labels", (x, y, size, fill, flags, text) => ({type: "text", silent: true, style: {x, y, text, fill, verticalAlign: "middle",
      font: `${flags & 1 ? "bold " : ""}${size}px ${flags & 2 ? "Liberation Mono,Menlo,Courier New,monospace" : "Liberation Sans,Arial,Helvetica,sans-serif"}`}})],
  ]);
  // A tip is an element, so that a name is never read as HTML.
  /** @param {{name: string, seriesName: string, seriesType: string, value: number[]}} item */
  const tip = item => Object.assign(document.createElement("span"), {textContent:
    item.seriesType === "custom" ? item.name : item.seriesType === "heatmap" ? item.value[3] : `${item.name || item.seriesName.trim()} (${item.value.join(", ")})`});
  for (const card of cards) {
    const still = card.querySelector("img");
    if (card.classList.contains("lanebook-live") || !still) continue;
    const option = JSON.parse(card.dataset.option);
    option.tooltip.confine = true;
    if (option.tooltip.formatter === "{b}" && !option.lanebookHeight) option.tooltip.formatter = tip;
    for (const series of option.series ?? []) {
      /** @param {{name: string}} item */
      const name = item => item.name;
      if (series.label?.formatter === "{b}") series.label.formatter = name;
      if (series.type === "scatter") series.z ??= 4;
      if (shapes.has(series.id) && !option.lanebookHeight) {
        const rows = series.data, shape = shapes.get(series.id);
        /** @param {{dataIndex: number}} item */
        series.renderItem = item => shape(...rows[item.dataIndex]);
        Object.assign(series, {coordinateSystem: "none", progressive: 0, z: series.id === "boxes" ? 1 : 9});
        series.data = rows.map((/** @type {string[]} */ row) => ({name: row[5], value: 0}));
      }
    }
    const width = +still.getAttribute("width"), height = option.lanebookHeight ?? +still.getAttribute("height");
    const live = document.createElement("div");
    live.style.cssText = `width:${width}px;height:${height}px;transform-origin:0 0`;
    live.setAttribute("role", "img");
    live.setAttribute("aria-label", still.alt);
    page.echarts.init(live, null, {renderer: "svg", width, height}).setOption(option);
    still.replaceWith(live);
    // Shrink with a narrow page, as the still picture does.
    new ResizeObserver(() => {
      const scale = Math.min(1, card.clientWidth / width) || 1;
      live.style.transform = `scale(${scale})`;
      requestAnimationFrame(() => { live.style.marginBottom = `${(scale - 1) * height}px`; });
    }).observe(card);
    card.classList.add("lanebook-live");
  }
})();
