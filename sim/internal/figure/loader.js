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
  for (const card of cards) {
    const still = card.querySelector("img");
    if (card.classList.contains("lanebook-live") || !still) continue;
    const option = JSON.parse(card.dataset.option);
    option.tooltip.confine = true;
    for (const series of option.series) {
      /** @param {{name: string}} item */
      const name = item => item.name;
      if (series.label?.formatter === "{b}") series.label.formatter = name;
    }
    const width = +still.getAttribute("width"), height = +still.getAttribute("height");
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
