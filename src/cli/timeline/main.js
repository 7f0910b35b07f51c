// Starts the page, and draws each frame.

function start() {
  buildHeader();
  listenToPointer();
  addEventListener("keydown", handleKey);
  setTheme(systemIsDark.matches);
  showFilterInHeader();
  new ResizeObserver(draw).observe(scroller);
  scroller.focus();
}

function draw() {
  isDrawDue = false;
  const [width, height] = [scroller.clientWidth, scroller.clientHeight];
  if (width !== view.width || height !== view.height) {
    Object.assign(view, { width, height, gutter: Math.round(clamp(width / 6, Math.min(190, width / 3), 260)) });
    scroller.style.setProperty("--gutter", `${view.gutter}px`);
    scroller.style.setProperty("--head", `${HEAD_HEIGHT}px`);
    fitExtent();
  }
  view.scroll = scroller.scrollTop;
  const pixels = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const pen = penOf(canvas);
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  drawScene({ pen, trace, layout, view, theme }, focused, stretch);
  byId("range").textContent = `${seconds(view.start)} to ${seconds(view.end)} s`;
  showLabels();
  placeDetails();
}

start();
